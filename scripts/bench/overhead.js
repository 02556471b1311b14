// What we add to bare Codex. The model answers at once, so all of the time is the programs' own.
import { rmSync } from 'node:fs';
import { filler } from '../../test/support/world.js';
import { bareNode, limitRow, measure, ms, race, ratioRow, runScenarios } from './measure.js';

async function smallChange(world) {
  world.commit(Object.fromEntries([0, 1, 2].map((index) => [`src/module${index}.js`, filler(750, index)])));
  const review = (...args) => measure(world, () => world.cli(['review', ...args]));
  const first = (...args) => {
    // Earlier runs would leave an answer to reuse, and a copy.
    rmSync(world.state, { recursive: true, force: true });
    return review(...args);
  };
  const [native, inline, files, bare] = await race(15, [
    () => first(),
    () => first('--engine', 'inline'),
    () => first('--no-shell'),
    () => measure(world, () => world.exec(world.env.CODEX_REVIEW_CODEX, ['exec', 'review', '--base', 'main'])),
  ]);
  const before = world.model.requests.length;
  const [again, node] = await race(15, [() => review(), () => bareNode(world)]);
  return [
    ratioRow('First review of 3 KB', 'time against bare Codex', native, bare, ms, 2),
    ratioRow('The same with `--engine inline`', 'time against bare Codex', inline, bare, ms),
    ratioRow('The same with the file tools', 'time against bare Codex', files, bare, ms, 2),
    limitRow('The same content again', 'requests', world.model.requests.length - before, String, 0),
    ratioRow('The same content again', 'time against `node -e 0`', again, node, ms, 4),
  ];
}

export const overhead = () => runScenarios(smallChange);
