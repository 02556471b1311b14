// npm run bench [-- baseline scale interfaces]
import { availableParallelism, cpus } from 'node:os';
import { argv } from 'zx';
import { baseline } from './baseline.js';
import { interfaces } from './interfaces.js';
import { gitVersion } from './measure.js';
import { scale } from './scale.js';

function printTable([head, ...rows]) {
  console.log([head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n'));
}

const withLimits = (measureRows) => async () => {
  const rows = await measureRows();
  const verdict = (met) => (met === undefined ? '' : met ? 'met' : '**missed**');
  return [
    ['Case', 'Measure', 'Ours', 'Against', 'Result', 'Goal', ''],
    ...rows.map((row) => [row.name, row.what, row.ours, row.theirs, row.result, row.limit, verdict(row.met)]),
  ];
};

const tables = { baseline: withLimits(baseline), scale: withLimits(scale), interfaces };

console.log(
  `Node ${process.version}, ${gitVersion()}, ${process.platform}, ${availableParallelism()} cores of ${cpus()[0]?.model}.`,
);
console.log(
  'Codex is real and the model is scripted. Where time is simulated, a request takes 1 s plus 1 s for each 100 KB.',
);
for (const name of argv._.length > 0 ? argv._ : Object.keys(tables)) {
  console.log(`\n## ${name}\n`);
  printTable(await tables[name]());
}
