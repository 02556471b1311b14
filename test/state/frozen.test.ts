import { randomBytes } from 'node:crypto';
import { chmodSync, readFileSync, statSync, truncateSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { inflateSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { testWith } from '../support/programs.js';
import { diffIn, honest } from '../support/reviewer.js';
import { policyTest, setUp } from '../support/setup.js';
import { bin, filesUnder, filler } from '../support/world.js';

const looseObjects = (world) =>
  filesUnder(world.state).filter((path) => /[\\/][0-9a-f]{2}[\\/][0-9a-f]{38}$/.test(path));
const storedText = (world) =>
  looseObjects(world)
    .map((path) => inflateSync(readFileSync(path)))
    .join();
const stateBytes = (world) =>
  filesUnder(join(world.state, 'projects')).reduce((total, path) => total + statSync(path).size, 0);

test("a secret file's content is stored neither during a run nor after it, and fix rounds still work", async () => {
  const world = await setUp();
  const seen = [];
  world.model.script = (request) => {
    seen.push(storedText(world));
    return honest(request);
  };
  world.write({ 'a.js': filler(3000), '.env': 'PASSWORD=CANARY-1\n', 'server.key': 'CANARY-2\n' });
  await world.review();
  await world.json(['consult', 'Why?']);
  world.write({ 'a.js': `${filler(3000)}more();\n`, '.env': 'PASSWORD=CANARY-3\n', 'server.key': null });
  await world.status();
  expect(await world.review()).toMatchObject({ code: 0, incremental: true });
  expect(diffIn(world.model.requests.at(-1)).match(/^\+\w.*/gm)).toEqual(['+more();']);
  expect(await world.status()).toMatchObject({ code: 0 });
  expect(storedText(world)).toContain('more();');
  expect([...seen, storedText(world)].join()).not.toContain('CANARY');
});

test('neither status nor a review keeps a copy of a large untracked file', async () => {
  const world = await setUp({ diffOnly: true });
  world.write({ 'a.js': filler(3000) });
  for (const bytes of [9_000_000, 5_000_000]) {
    world.write({ 'data.db': randomBytes(bytes), 'b.js': `const size = ${bytes};\n` });
    expect(await world.status()).toMatchObject({ code: 3 });
    expect(await world.review()).toMatchObject({ code: 0, incremental: bytes === 5_000_000 });
  }
  expect(stateBytes(world)).toBeLessThan(100_000);
});

test('the oldest frozen content is dropped once a project has more than 256 MB', async () => {
  const world = await setUp();
  const files = [1, 2, 3].map((age) => join(world.state, `projects/other/objects/ab/${age}`));
  for (const [index, file] of files.entries()) {
    world.write({ [file]: '', 'a.js': '1\n' });
    truncateSync(file, 100 * 1024 ** 2);
    const time = new Date(Date.now() - index * 3_600_000);
    utimesSync(file, time, time);
  }
  world.write({ [join(world.state, 'projects/.pruned')]: null });
  await world.status();
  expect(filesUnder(join(world.state, 'projects/other')).sort()).toEqual(files.slice(0, 2));
});

test.each([
  ['empty', () => 0],
  ['cut short', (size) => size >> 1],
])('runs recover when a power cut has left the stored objects %s', async (_, sizeAfter) => {
  const world = await setUp();
  const damage = () => {
    for (const path of [...looseObjects(world), ...filesUnder(world.state).filter((name) => name.endsWith('.pack'))]) {
      chmodSync(path, 0o600);
      truncateSync(path, sizeAfter(statSync(path).size));
    }
  };
  world.write({ 'src/a.js': filler(3000), 'b.js': 'call(BUG_real);\n' });
  await world.review();
  damage();
  expect(await world.status()).toMatchObject({ code: 1 });
  expect(await world.review('--full')).toMatchObject({ code: 1, engine: 'inline' });

  damage();
  world.write({ 'b.js': 'call(fine);\n' });
  expect(await world.review()).toMatchObject({ code: 0 });
  world.write({ 'b.js': 'call(fine);\n', 'src/a.js': null, 'c.js': 'more\n' });
  expect(await world.review('--full')).toMatchObject({ code: 0, engine: 'native' });
});

policyTest.each([4, 16, 64])('a state disk of only %i KB is named as full', { tags: ['slow'] }, async (kilobytes) => {
  const world = await setUp({
    firstStart: true,
    files: Object.fromEntries([...Array(99).keys()].map((n) => [`${n}.js`, '1'])),
  });
  world.write({ 'a.js': randomBytes(100_000).toString('hex'), [join(world.state, 'config.toml')]: '' });
  const script = `mount -t tmpfs -o size=${kilobytes}k none "$0" && exec "$@"`;
  const args = ['-Urm', 'sh', '-c', script, world.state, process.execPath, bin, 'status', '--json'];
  expect(JSON.parse((await world.exec('unshare', args)).stdout)).toMatchObject({
    reason: 'state_unwritable',
    message: expect.stringMatching(/^The disk of the state folder is full(?!.*\.git)/),
  });
});

testWith('git-lfs', 'unshare')('with Git LFS, .git may be read-only', { tags: ['slow'] }, async () => {
  const world = await setUp({ diffOnly: true, files: { '.gitattributes': '*.psd filter=lfs -text\n' } });
  world.git('lfs', 'install');
  world.commit({ 'old.psd': randomBytes(5000) });
  world.write({ 'old.psd': randomBytes(5000), 'new.psd': randomBytes(5000), 'a.js': '1\n' });
  const script = 'mount --bind -o ro .git .git && exec "$@"';
  const args = ['-Urm', 'sh', '-c', script, 'sh', process.execPath, bin, 'review', '--json'];
  expect(JSON.parse((await world.exec('unshare', args)).stdout)).toMatchObject({
    verdict: 'pass',
    change: { omitted: [{ reason: 'binary' }, { reason: 'binary' }] },
  });
});

test('a blobless clone fetches the files of a change together', async () => {
  const versions = (text) => Object.fromEntries([...Array(20).keys()].map((n) => [`${n}.js`, `${text}(${n});\n`]));
  const world = await setUp({ diffOnly: true, files: versions('before') });
  world.git('--git-dir', world.addRemote(), 'config', 'uploadpack.allowFilter', 'true');
  world.commit(versions('after'));
  world.git('push', '-q', 'origin', 'feature');
  const clone = world.clone('blobless', '--filter=blob:none', '--branch', 'feature');
  const trace = join(world.dir, 'trace');
  clone.env.GIT_TRACE = trace;
  expect(await clone.review()).toMatchObject({ code: 0, change: { files: 20 } });
  expect(world.read(trace).match(/built-in: git upload-pack/g)).toHaveLength(1);
});

test.each(['results.sarif', 'docs/a [1].html'])(
  'the report %s in the checkout is no part of the change',
  async (name) => {
    const world = await setUp({ diffOnly: true });
    world.write({ 'docs/a.md': 'one\n' });
    const review = () => world.json(['review', '--format', name.split('.').at(-1), '--output', name]);
    await review();
    expect(await review()).toMatchObject({ code: 0, reused: true, change: { files: 1 } });
    expect(await world.status()).toMatchObject({ code: 0 });

    const report = world.read(name);
    world.write({ [name]: 'call(BUG_hidden);\n' });
    expect(await world.status()).toMatchObject({ code: 3 });
    world.write({ [name]: report });
    world.git('add', '-A');
    expect(await world.status()).toMatchObject({ code: 3 });
  },
);
