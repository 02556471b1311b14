// npm run bench [-- life overhead copy scale growth sync month interfaces]
import { availableParallelism, cpus } from 'node:os';
import { copy } from './copy.js';
import { growth } from './growth.js';
import { interfaces } from './interfaces.js';
import { life } from './life.js';
import { gitVersion } from './measure.js';
import { month } from './month.js';
import { overhead } from './overhead.js';
import { scale } from './scale.js';
import { sync } from './sync.js';

const parts = { life, overhead, copy, scale, growth, sync, month, interfaces };
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts);
const unknown = names.find((name) => !Object.hasOwn(parts, name));
if (unknown) throw new Error(`There is no part named ${unknown}. Choose from ${Object.keys(parts).join(', ')}.`);

console.log(
  `Node ${process.version}, ${gitVersion()}, ${process.platform}, ${availableParallelism()} cores of ${cpus()[0]?.model}.`,
);
console.log('Codex is real and the model is scripted.');
for (const name of names) {
  console.log(`\n## ${name}`);
  for (const [head, ...rows] of await parts[name]())
    console.log(`\n${[head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n')}`);
}
