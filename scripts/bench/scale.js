// Large repositories, long logs and long chains. Their records are made by the program's own record code.
import { randomBytes } from 'node:crypto';
import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { filler } from '../../test/support/world.js';
import { loadSource } from '../source.js';
import {
  bareNode,
  inWorld,
  limitRow,
  mb,
  measure,
  measureMemory,
  ms,
  race,
  ratioRow,
  runScenarios,
} from './measure.js';

const { changeKey, createAnchor, createRecord, emptyRecord, toResult } = await loadSource(
  'findings/anchor',
  'git/entries',
  'log/create',
  'log/expand',
  'schema/evidence',
);

const pathOf = (index) => `src/d${index % 200}/file${index}.js`;
const status = (world, args = []) => measure(world, () => world.cli(['status', ...args]));

// One record in five also reports a P3, on lines of its first file that no later version has.
function recordLike(real, id, entries, baseTree, tree) {
  const reports = id % 5 === 0 ? [reportLike(real, id, entries[0])] : [];
  const result = {
    ...toResult(real),
    id: id.toString(16).padStart(12, '0'),
    change: { ...real.review.change, base_tree: baseTree, tree },
    findings: reports.map(({ finding }) => finding),
  };
  const { question, stands_for, branch } = real.review;
  const review = { ...emptyRecord, branch, changeKey: changeKey(entries), covered: true, entries, reports };
  const checkout = { head: null, dirty: false, completed: true, endTree: tree, startedAt: new Date().toISOString() };
  return `${JSON.stringify(createRecord(result, { review, details: { question, stands_for }, ...checkout }))}\n`;
}

function reportLike(real, number, { path, to }) {
  const id = `f${number.toString(16).padStart(10, '0')}`;
  const finding = { ...real.review.findings[0], id, path, line_start: 1, line_end: 1 };
  const anchor = createAnchor([`export const n = revision${number};`], finding);
  return { id, version: to, anchor, blame: 'lines', added: [anchor.fingerprint], before: [], finding };
}

async function fill(world, fileCount, recordCount) {
  world.git('checkout', '-q', 'main');
  world.commit(
    Object.fromEntries(
      Array.from({ length: fileCount }, (_, index) => [pathOf(index), `export const n = ${index};\n`]),
    ),
  );
  world.git('checkout', '-qB', 'feature');
  world.commit({ [pathOf(1)]: 'export const n = -1;\n' });
  world.write({ [pathOf(2)]: 'export const n = compute(BUG_advice_P3);\n' });
  await world.review();
  const [real] = world.records();
  const hash = (number) => number.toString(16).padStart(40, 'a');
  const entriesOf = (index) =>
    [0, 1, 2].map((offset) => ({
      path: pathOf((index * 3 + offset) % fileCount),
      from: `100644:${hash(index)}`,
      to: `100644:${hash(index + 1)}`,
    }));
  const lines = Array.from({ length: recordCount }, (_, index) =>
    recordLike(real, index, entriesOf(index), hash(index), hash(index + 1)),
  );
  appendFileSync(world.logFiles()[0], lines.join(''));
  // Git rereads the files of the index's last second on every call, until the index is written again.
  await new Promise((resolve) => setTimeout(resolve, 1100));
  world.git('status');
}

async function bigRepository(world) {
  await fill(world, 20_000, 20_000);
  const cold = await measureMemory(world, ['status'], 0);
  const [ours, git, node, tenth] = await inWorld({}, async (small) => {
    await fill(small, 2000, 2000);
    return race(9, [
      () => status(world),
      () => measure(world, () => world.exec('git', ['status'])),
      () => bareNode(world),
      () => status(small),
    ]);
  });
  const name = '`status`, 20,000 files and 20,000 records';
  return [
    ratioRow(name, 'time against `git status` plus `node -e 0`', ours, git + node, ms, 3),
    limitRow(name, 'peak memory', (await measureMemory(world, ['status'], 0)).mb, mb, 150),
    ratioRow('The same, once, while the catalog is built', 'time against later calls', cold.ms, ours, ms),
    limitRow('The same, once, while the catalog is built', 'peak memory', cold.mb, mb, 150),
    ratioRow('Ten times the files and records', 'time of `status`', ours, tenth, ms, 12),
  ];
}

async function importCommits(world, length, start) {
  const commit = (index) => {
    const edits = [index % 50, 50 + (index % 37)].map(
      (file) =>
        `M 644 inline ${pathOf(file)}\ndata <<END\nexport const n = revision${index};${index === length - 1 ? ' BUG_advice_P3' : ''}\nEND\n`,
    );
    return `commit refs/heads/feature\ncommitter T <t@example.com> ${1.7e9 + index} +0000\ndata 4\nWork\n${index === 0 ? `from ${start}\n` : ''}${edits.join('')}\n`;
  };
  await world.exec('git', ['fast-import', '--quiet'], {
    input: Array.from({ length }, (_, index) => commit(index)).join(''),
  });
  world.git('reset', '-q', '--hard');
}

async function buildChain(world, length) {
  world.git('tag', 'v1');
  await importCommits(world, length, 'v1');
  await world.review('--commit', 'HEAD');
  const [real] = world.records();
  let baseTree = world.git('rev-parse', 'v1^{tree}');
  const history = world
    .git('log', '--reverse', '--raw', '--no-abbrev', '--format=@%T', 'v1..HEAD^')
    .split('@')
    .slice(1);
  const lines = history.map((text, index) => {
    const side = (mode, blob) => (mode === '000000' ? '' : `${mode}:${blob}`);
    const entries = [...text.matchAll(/^:(\d+) (\d+) (\w+) (\w+) \w\t(.*)/gm)].map(([, a, b, from, to, path]) => ({
      path,
      from: side(a, from),
      to: side(b, to),
    }));
    const line = recordLike(real, index, entries, baseTree, text.slice(0, 40));
    baseTree = text.slice(0, 40);
    return line;
  });
  appendFileSync(world.logFiles()[0], lines.join(''));
  if ((await world.status('--base', 'v1')).chain.length !== length)
    throw new Error('The chain is not as long as it should be.');
}

async function longChain(world) {
  await buildChain(world, 1000);
  const [chain, single, tenth] = await inWorld({}, async (small) => {
    await buildChain(small, 100);
    return race(7, [
      () => status(world, ['--base', 'v1']),
      () => status(world, ['--base', 'HEAD^']),
      () => status(small, ['--base', 'v1']),
    ]);
  });
  return [
    ratioRow('`status --base TAG` over a chain of 1,000 reviews', 'time against a single step', chain, single, ms, 10),
    ratioRow('Ten times the chain', 'time of `status --base TAG`', chain, tenth, ms, 12),
  ];
}

async function growingDiff(world) {
  const reviewing = (place, count) => {
    place.commit(
      Object.fromEntries(Array.from({ length: count }, (_, index) => [pathOf(index), filler(20_000, index)])),
    );
    return () => measureMemory(place, ['review', '--full'], 0);
  };
  const atTheLimit = reviewing(world, 200);
  const [whole, tenth] = await inWorld({}, (small) => race(3, [atTheLimit, reviewing(small, 20)]));
  return [
    ratioRow('Ten times the diff (0.4 MB to 4 MB)', 'time of `review`, instant model', whole, tenth, ms, 12),
    limitRow('A change at the 4 MB limit', 'peak memory', (await atTheLimit()).mb, mb, 250),
  ];
}

async function hugeFile(world) {
  writeFileSync(join(world.root, 'dump.sql'), filler(60 * 1024 ** 2));
  const measured = await measureMemory(world, ['review'], 3);
  const { reason, message } = world.records()[0].review;
  if (reason !== 'too_large' || !message.includes('dump.sql')) throw new Error(message);
  const name = 'A 60 MB text file, refused by name';
  return [limitRow(name, 'time', measured.ms, ms, 5000), limitRow(name, 'peak memory', measured.mb, mb, 250)];
}

// Times `status` after `build` with a size and with ten times that size, each with findings in the log.
const growing =
  (name, size, build, args = [], exitCode = 0) =>
  async (world) => {
    await build(world, 10 * size);
    const run = (place) => () => measureMemory(place, ['status', ...args], exitCode);
    const [whole, tenth] = await inWorld({}, async (small) => {
      await build(small, size);
      return race(3, [run(world), run(small)]);
    });
    return [
      ratioRow(name, 'time of `status` against a tenth of that', whole, tenth, ms, 12),
      limitRow(name, 'peak memory', (await run(world)()).mb, mb, 200),
    ];
  };

async function addImages(world, megabytes) {
  const images = Array.from({ length: megabytes }, (_, index) => [`images/photo${index}.png`, randomBytes(1024 ** 2)]);
  world.commit({ ...Object.fromEntries(images), 'new.js': 'compute(BUG_advice_P3);\n' });
  await measure(world, () => world.cli(['review']));
}

async function addFindings(world, count) {
  const lines = Array.from({ length: count }, (_, index) => `${filler(150, index)}compute(BUG_number${index}_P3);\n`);
  world.commit({ 'new.js': lines.join('') });
  await measure(world, () => world.cli(['review']));
  // After an edit, each finding has to be looked for again.
  world.commit({ 'new.js': `// A header\n${lines.join('')}` });
}

async function addCommits(world, count) {
  world.git('tag', 'v1');
  world.commit({ 'new.js': 'compute(BUG_advice_P3);\n' });
  await measure(world, () => world.cli(['review']));
  await importCommits(world, count, world.git('rev-parse', 'HEAD'));
}

export const scale = () =>
  runScenarios(
    bigRepository,
    longChain,
    growing('A branch with 200 MB of images', 20, addImages),
    growing('5,000 findings in one file', 500, addFindings, [], 3),
    growing('40,000 commits since the tag', 4000, addCommits, ['--base', 'v1'], 3),
    growingDiff,
    hugeFile,
  );
