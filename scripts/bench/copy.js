// The reviewer's frozen copy of a large repository, made by the program's own code.
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { filler } from '../../test/support/world.js';
import { loadSource } from '../source.js';
import { limitRow, measure, ms, race, ratioRow, runScenarios } from './measure.js';

const { fillCopy, initCopy, openCheckout } = await loadSource('git/copy', 'run/checkout');

const fileCount = 20_000;
const pathOf = (index) => `src/d${index % 200}/file${index}.js`;

async function frozenCopy(world) {
  await importFiles(world);
  const edit = (round) => world.commit({ [pathOf(round * 997)]: filler(1000, fileCount + round) });
  edit(0);
  const [folder, clone] = [join(world.dir, 'copy'), join(world.dir, 'clone')];
  const { repository } = await openCheckout(world.context);
  const timeCopy = () => {
    const branches = { base: world.git('rev-parse', 'main'), change: world.git('rev-parse', 'HEAD') };
    return measure(world, async () => {
      await fillCopy(repository, folder, branches, initCopy(repository, folder, 'bench'));
      return { exitCode: 0 };
    });
  };

  const [made, checkout] = await race(5, [
    () => {
      for (const path of [folder, `${folder}.json`]) rmSync(path, { recursive: true, force: true });
      return timeCopy();
    },
    () => {
      rmSync(clone, { recursive: true, force: true });
      world.git('clone', '-q', '--shared', '--no-checkout', world.root, clone);
      return measure(world, () => world.exec('git', ['-C', clone, 'checkout', '-q', 'feature']));
    },
  ]);
  for (const path of [folder, clone])
    if (readdirSync(join(path, 'src/d199')).length !== fileCount / 200) throw new Error(`${path} lacks files.`);

  let round = 0;
  const afterEdit = (work) => () => {
    edit(++round);
    return work();
  };
  const [updated, reviewed] = await race(7, [
    afterEdit(timeCopy),
    afterEdit(() => measure(world, () => world.cli(['review']))),
  ]);
  return [
    ratioRow('Making the copy of 20,000 files', 'time against `git checkout`', made, checkout, ms, 2),
    limitRow('Bringing it up to date after a commit', 'time', updated, ms, 500),
    limitRow('A whole fix round there, instant model', 'time', reviewed, ms),
  ];
}

// Packed, as in a clone. The copy has two commits and no history, so `main` has no parent either.
async function importFiles(world) {
  const files = Array.from(
    { length: fileCount },
    (_, index) => `M 644 inline ${pathOf(index)}\ndata <<END\n${filler(1000, index)}END\n`,
  );
  const input = `commit refs/heads/main\ncommitter T <t@example.com> 1700000000 +0000\ndata 5\nStart\n${files.join('')}\n`;
  await measure(world, () => world.exec('git', ['fast-import', '--quiet', '--force'], { input }));
  world.git('reset', '-q', '--hard', 'main');
}

export const copy = () => runScenarios(frozenCopy);
