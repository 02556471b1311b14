import { appendFileSync, cpSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { checksumOf } from '../../lib/log/formats/common.js';
import { readLine } from '../../lib/log/line.js';
import { answer, answering, honest } from '../support/reviewer.js';
import { setUp, setUpShared } from '../support/setup.js';
import { projectRoot } from '../support/world.js';

const original = await setUpShared();

// A PASS, then a FAIL on the same content: losing the second line would bring the first back.
beforeAll(async () => {
  original.commit({ 'new.js': 'const value = BUG_late;\n' });
  original.model.script = answering(answer());
  await original.review();
  original.model.script = honest;
  await original.review('--full');
});
afterAll(() => original.close());

/** A world with its own copy of that repository and log. */
async function overruled() {
  const world = await setUp({ files: null });
  cpSync(original.root, world.root, { recursive: true });
  cpSync(join(original.state, 'projects'), join(world.state, 'projects'), { recursive: true });
  const [file] = world.logFiles();
  const [pass, fail] = readFileSync(file, 'utf8').split('\n');
  expect((await world.status()).code).toBe(1);
  return { world, file, pass, fail };
}

test('no kind of damage to a FAIL brings an earlier PASS back, and a new review recovers', async () => {
  const { world, file, pass, fail } = await overruled();
  const kinds = {
    'cut early': fail.slice(0, 9),
    'cut in the middle': fail.slice(0, fail.length / 2),
    'cut at its last byte': fail.slice(0, -1),
    'without its start': fail.slice(400),
    zeroed: '\0'.repeat(fail.length),
    'overwritten with text': 'garbage',
    'given another priority': fail.replaceAll('"priority":1', '"priority":3'),
    'given another state': fail.replaceAll('"state":"open"', '"state":"fixed"'),
    'given another key': fail.replace('"review":', '"reviex":'),
    'given another skill': fail.replace('codex-review', 'other-tool'),
    "glued to another tool's line": `{"skill":"other-tool"}${fail}`,
  };
  for (const [kind, line] of Object.entries(kinds)) {
    writeFileSync(file, `${pass}\n${line}`);
    const { code, notes } = await world.status();
    expect([kind, code, notes.join()]).toEqual([kind, 3, expect.stringContaining('1 damaged line')]);
  }
  world.model.script = answering(answer());
  expect([await world.review(), (await world.status()).code]).toMatchObject([{ code: 0, reused: false }, 0]);
});

test('a record from a later release is no damage, proves nothing, and status says to upgrade', async () => {
  const { world, file, pass, fail } = await overruled();
  for (const newer of [
    fail.replace('"format":3', '"format":4'),
    fail.replace('"schema_version":1', '"schema_version":2'),
  ]) {
    writeFileSync(file, `${pass}\n${newer}\n`);
    const result = await world.status();
    expect(result).toMatchObject({ code: 3, reason: 'newer_record', message: expect.stringContaining('Upgrade') });
    expect([result.notes.join().includes('damaged'), (await world.json(['log'])).damaged_lines]).toEqual([false, []]);
  }
});

test('a field that the gate does not read takes any value', async () => {
  const { world, file, fail } = await overruled();
  const record = { ...JSON.parse(fail), status: 7, added: [] };
  Object.assign(record.review, { reason: 'new_reason', engine: 'new_engine', usage: null, output: {}, added: 1 });
  record.review.checksum = checksumOf(record.review);
  writeFileSync(file, JSON.stringify(record));
  for (const command of ['status', 'review', 'show'])
    expect(await world.cli([command])).toMatchObject({ exitCode: 1, stdout: expect.not.stringContaining('damaged') });
});

test('an error about another file is not blamed on the state folder, and a debug variable prints its stack', async () => {
  const world = await setUp({ diffOnly: true });
  world.write({ 'a.js': '1\n', '.codex-review.toml/x': '' });
  const { stdout, stderr } = await world.cli(['status', '--json'], { env: { CODEX_REVIEW_DEBUG: '1' } });
  expect(JSON.parse(stdout)).toMatchObject({
    reason: 'file_unreadable',
    message: expect.stringContaining('.codex-review.toml'),
  });
  expect([stderr, (await world.cli(['status', '--json'])).stderr]).toEqual([
    expect.stringMatching(/EISDIR.*\n +at /),
    '',
  ]);
});

test('damage in one file voids the earlier coverage in another, also where it is carried', async () => {
  const { world, file, pass, fail } = await overruled();
  writeFileSync(join(dirname(file), 'other-reviews.jsonl'), `${pass}\n`);
  writeFileSync(file, fail.slice(0, -40));
  world.git('checkout', '-q', 'main');
  world.commit({ 'elsewhere.js': '1\n' });
  world.git('rebase', '-q', 'main', 'feature');
  expect((await world.status()).code).toBe(3);
});

test('a changed byte leaves what the gate reads as it was, or is noticed', async () => {
  const { fail } = await overruled();
  await fc.assert(
    fc.property(fc.nat(fail.length - 1), fc.nat(255), (at, byte) => {
      const line = readLine(fail.slice(0, at) + String.fromCharCode(byte) + fail.slice(at + 1));
      expect(
        line.kind === 'damaged' || JSON.stringify(line.record?.review) === JSON.stringify(JSON.parse(fail).review),
      ).toBe(true);
    }),
    { seed: 5, numRuns: 4000 },
  );
});

test("a torn last line loses no later record, and other tools' lines are kept and passed over", async () => {
  const world = await setUp({ diffOnly: true });
  world.write({ 'a.js': '1\n' });
  const { change } = await world.review();
  const [file] = world.logFiles();
  const others = `{"skill":"codex-review","status":"issues_found","gate":"fail","wtree":"${change.tree}"}\n\n{"skill":"design-review","status":"cle\n[1]\n`;
  appendFileSync(file, others);
  expect(await world.status()).toMatchObject({ code: 0, notes: [] });

  appendFileSync(file, '{"skill":"codex-review","timesta');
  world.write({ 'a.js': '2\n' });
  await world.review();
  expect((await world.status()).code).toBe(0);
  expect(readFileSync(file, 'utf8')).toContain(`${others}{"skill":"codex-review","timesta\n{"skill"`);

  world.write({ 'a.js': '3\n' });
  appendFileSync(
    file,
    `{"skill":"codex-review","status":"clean","gate":"pass","completed":true,"wtree":"${(await world.status()).change.tree}"}\n`,
  );
  expect((await world.status()).code).toBe(3);
});

test('a log that was saved again with other line ends, order or key order reads the same, and so does one with a damaged catalog', async () => {
  const { world, file, pass, fail } = await overruled();
  const sorted = [pass, fail]
    .map((line) =>
      JSON.stringify(
        JSON.parse(line, (_, value) =>
          value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort()) : value,
        ),
      ),
    )
    .join('\n');
  for (const text of [`\uFEFF${pass}\r\n\r\n${fail}\r\n`, `${fail}\n${pass}`, sorted]) {
    writeFileSync(file, text);
    expect(await world.status()).toMatchObject({ code: 1, notes: [] });
  }
  const catalog = join(dirname(file), 'catalog.bin');
  writeFileSync(catalog, readFileSync(catalog).fill(0, 150));
  expect((await world.status()).code).toBe(1);
});

test('lines that are longer than a block, and a log that grows, are read whole', async () => {
  const { world, file, pass, fail } = await overruled();
  const other = (bytes) => `{"skill":"other-tool","text":"${'x'.repeat(bytes)}"}\n`;
  writeFileSync(file, `${other(256 * 1024 - 1000)}${pass}\n${other(700_000)}`);
  expect(await world.status()).toMatchObject({ code: 0, notes: [] });
  appendFileSync(file, `${other(300_000)}${fail}\n`);
  expect(await world.status()).toMatchObject({ code: 1, notes: [] });
});

test('a log that cannot be written is found before the model is called', async () => {
  const world = await setUp({ diffOnly: true });
  world.write({ 'a.js': '1\n', [`${world.dir}/file`]: '' });
  expect(await world.json(['review'], { env: { CODEX_REVIEW_HOME: `${world.dir}/file/state` } })).toMatchObject({
    code: 3,
    reason: 'state_unwritable',
  });
  mkdirSync(join(world.state, 'projects/repo/feature-reviews.jsonl'), { recursive: true });
  expect(await world.review()).toMatchObject({ code: 3, reason: 'state_unwritable' });
  expect(world.model.requests).toEqual([]);
});

test.runIf(process.platform === 'linux')(
  'a PASS that a full disk keeps out of the log is not a PASS, and a FAIL is still shown',
  async () => {
    for (const [content, expected] of [
      ['fine\n', { code: 3, reason: 'state_unwritable' }],
      ['BUG_kept\n', { code: 1 }],
    ]) {
      const world = await setUp({ diffOnly: true });
      world.write({ 'a.js': content });
      world.model.script = (request) => {
        const file = join(world.state, 'projects/repo/feature-reviews.jsonl');
        rmSync(file, { force: true });
        symlinkSync('/dev/full', file);
        return honest(request);
      };
      expect(await world.review()).toMatchObject({ ...expected, notes: [expect.stringContaining('ENOSPC')] });
    }
  },
);

test('twelve writers at once lose nothing', async () => {
  const world = await setUp({ diffOnly: true });
  world.write({ 'a.js': '1\n' });
  const results = await Promise.all(Array.from({ length: 12 }, (_, index) => world.review(`focus ${index}`)));
  expect(results.map(({ code }) => code)).toEqual(Array(12).fill(0));
  expect(
    world
      .records()
      .map(({ review }) => review.id)
      .sort(),
  ).toEqual(results.map(({ id }) => id).sort());
});

test('a log of format 1, with its dismissal, opens whole', async () => {
  const world = await setUp();
  world.write({ 'new.js': 'const first = BUG_dismissed;\nconst second = BUG_open;\n' });
  world.write({
    [`${world.state}/projects/repo/feature-reviews.jsonl`]: readFileSync(join(projectRoot, 'test/log/format-1.jsonl')),
  });
  expect(await world.status()).toMatchObject({
    code: 1,
    notes: [],
    chain: [{}],
    findings: [{ state: 'dismissed' }, { state: 'open' }],
  });
});
