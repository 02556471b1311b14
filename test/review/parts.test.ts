import { expect, test } from 'vitest';
import { extendDeadline } from '../../lib/review/run.js';
import { refuse, stall } from '../support/model.js';
import { answer, answering, diffIn, earlierFindings, honest } from '../support/reviewer.js';
import { sandboxTest, setUp, titles } from '../support/setup.js';
import { filler } from '../support/world.js';

async function large(count, bytes) {
  const world = await setUp({ diffOnly: true });
  const names = Array.from({ length: count }, (_, index) => `f${String(index).padStart(2, '0')}`);
  world.commit(
    Object.fromEntries(names.map((name, index) => [`src/${name}.js`, `${filler(bytes, index)}BUG_${name}\n`])),
  );
  return { world, names };
}

test('all 60 defects of a 1.5 MB change are reported once, with at most 8 parts at a time', {
  tags: ['slow'],
}, async () => {
  const { world, names } = await large(60, 25_000);
  const { preview } = await world.review('--dry-run');
  let [running, most] = [0, 0];
  world.model.script = async (request) => {
    most = Math.max(most, ++running);
    await new Promise((resolve) => setTimeout(resolve, 500));
    running--;
    return honest(request);
  };
  const { stdout, stderr } = await world.cli(['review', '--json']);
  const result = JSON.parse(stdout);
  expect(titles(result)).toEqual(names.map((name) => `BUG_${name}`));
  expect(world.model.requests.map(({ prompt }) => prompt).sort()).toEqual(
    preview.parts.map(({ prompt }) => prompt).sort(),
  );
  for (const { prompt } of world.model.requests) expect(prompt).toContain(names.map((name) => `+${name}.js`).join(' '));
  expect(stderr).toContain(`${preview.parts.length}/${preview.parts.length} parts done`);
  expect([most > 1, most <= 8, preview.estimated_tokens > 375_000, preview.estimated_cost_usd > 0]).toEqual([
    true,
    true,
    true,
    true,
  ]);
});

test('one failed part leaves the run unverified, and the next run sends only that part', async () => {
  const { world, names } = await large(4, 45_000);
  world.model.script = (request) =>
    diffIn(request).includes('BUG_f02') ? refuse(400, { message: 'Broken' }) : honest(request);
  const first = await world.review();
  expect([first.code, titles(first)]).toEqual([3, ['BUG_f00', 'BUG_f01', 'BUG_f03']]);
  expect((await world.status()).code).toBe(1);

  world.model.script = honest;
  const second = await world.review();
  expect([second.code, titles(second), world.model.calls]).toEqual([1, names.map((name) => `BUG_${name}`), 5]);

  await world.review('--full');
  const told = world.model.requests
    .slice(5)
    .map((request) => [earlierFindings(request).map(({ title }) => title), diffIn(request).match(/BUG_\w+/g)]);
  expect(told.sort()).toEqual(names.map((name) => [[`BUG_${name}`], [`BUG_${name}`]]));
});

sandboxTest("a prompt numbers the new file's lines, and names the base and the last reviewed commit", async () => {
  const world = await setUp({ files: { 'app.js': 'one\ntwo\n' } });
  world.commit({ 'big.js': filler(900) });
  await world.review();
  world.commit({ 'app.js': 'one\nthree\n' });
  await world.review();
  const { prompt, cwd } = world.model.requests.at(-1);
  const commit = (name) => world.git('-C', cwd, 'rev-parse', '--short=12', name);
  expect(prompt).toMatch(new RegExp(`${commit('base')}.*${commit('reviewed')}.*\n1  one\n  -two\n2 \\+three\n`, 's'));
});

test('--full reuses no finished part', async () => {
  const { world } = await large(2, 45_000);
  world.model.script = (request) =>
    diffIn(request).includes('BUG_f01') ? refuse(400, { message: 'Broken' }) : honest(request);
  await world.review();
  world.model.script = honest;
  await world.review('--full');
  expect(world.model.calls).toBe(4);
});

test.each([
  [401, { message: 'Bad key' }, 'auth', 1],
  [429, { type: 'usage_limit_reached' }, 'quota', 1],
  [400, { message: 'Broken' }, 'codex_failed', 3],
])('a status of %i decides whether the other parts still run', async (status, error, reason, threads) => {
  const { world } = await large(3, 45_000);
  world.model.script = () => refuse(status, error);
  expect((await world.review('--jobs', '1')).reason).toBe(reason);
  expect(new Set(world.model.requests.map(({ thread }) => thread)).size).toBe(threads);
});

test('in CI each wave of parts has the default deadline, unless one is given', () => {
  const allowed = (options) => {
    const deadlines = [];
    const context = { setDeadline: (seconds) => deadlines.push(seconds) };
    const review = { context, target: { config: { jobs: 8 } }, request: { options } };
    extendDeadline(review, { plan: { parts: Array(17), reviewers: ['review'] } });
    return deadlines;
  };
  expect([allowed({}), allowed({ jobs: 20 }), allowed({ timeout: 5 })]).toEqual([[990], [330], []]);
});

test("a finished part's finding survives if the run is killed and the content is then edited", async () => {
  const { world } = await large(2, 45_000);
  world.model.script = (request) => (diffIn(request).includes('BUG_f00') ? honest(request) : stall(request));
  const doomed = world.cli(['review']);
  await expect.poll(async () => titles(await world.json(['findings'])), { timeout: 60_000 }).toEqual(['BUG_f00']);
  doomed.kill('SIGKILL');
  await doomed;

  world.commit({ 'src/f01.js': 'fine\n' });
  world.model.script = answering(answer());
  const result = await world.review();
  expect(result).toMatchObject({ reason: 'in_doubt', findings: [{ title: 'BUG_f00', state: 'open' }] });
  await world.cli(['dismiss', result.findings[0].id, '--reason', 'Intended']);
  expect(await world.status()).toMatchObject({ code: 0 });
});

test('a run in parts that is not killed leaves one record', async () => {
  const { world } = await large(2, 45_000);
  await world.review();
  expect((await world.json(['log'])).records).toMatchObject([{ gate: 'fail', findings: 2 }]);
});
