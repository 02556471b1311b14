import { expect, test } from 'vitest';
import { stall } from '../support/model.js';
import { honest } from '../support/reviewer.js';
import { setUp } from '../support/setup.js';
import { processesOf } from '../support/world.js';

async function started(script) {
  const world = await setUp({ diffOnly: true });
  world.write({ 'new.js': 'BUG_background\n' });
  world.model.script = script;
  const result = await world.review('--background', '--engine', 'inline');
  expect(result).toMatchObject({ code: 4, reason: 'background' });
  await expect.poll(() => world.model.calls, { timeout: 30_000 }).toBe(1);
  return { world, id: result.id };
}

test('returns before the model has answered, and wait gives the report and the exit code', async () => {
  let release = () => {};
  const { world, id } = await started(
    (request) =>
      new Promise((resolve) => {
        release = () => resolve(honest(request));
      }),
  );
  const waiting = world.json(['wait']);
  release();
  expect(await waiting).toMatchObject({ id, code: 1 });
  expect((await world.cli(['wait', id])).stdout).toContain('GATE: FAIL');
  expect(world.records()).toMatchObject([{ review: { id } }]);
  await expect.poll(() => processesOf(world)).toEqual([]);
});

test('wait gets the verdict where an existing file cannot be replaced, as on Windows', async () => {
  const world = await setUp({ diffOnly: true });
  const preload = `${world.dir}/no-replace.cjs`;
  world.write({
    'new.js': 'fine\n',
    [preload]: `const fs = require('node:fs');
const { renameSync } = fs;
fs.renameSync = (from, to) => {
  if (fs.existsSync(to)) throw Object.assign(new Error('EPERM: operation not permitted'), { code: 'EPERM' });
  renameSync(from, to);
};`,
  });
  world.env.NODE_OPTIONS = `--require ${preload}`;
  await world.review('--background');
  expect(await world.json(['wait'])).toMatchObject({ code: 0, verdict: 'pass' });
});

test.each([[['--head', 'HEAD']], [[]]])('reviews what was there when it returned (%j)', async (flags) => {
  const world = await setUp({ diffOnly: true });
  world.git('checkout', '-qb', 'other');
  world.commit({ 'other.js': 'fine\n' });
  world.git('checkout', '-q', 'feature');
  world.commit({ 'new.js': 'BUG_frozen\n' });
  // The background process does not start its work until the branch has been switched.
  const switched = `${world.dir}/switched`;
  const wait = `while (process.argv.includes('(worker)') && !require('fs').existsSync('${switched}'));`;
  world.write({ '../wait.cjs': wait });
  const env = { NODE_OPTIONS: `--require ${world.dir}/wait.cjs` };
  const { id } = await world.json(['review', '--background', ...flags], { env });
  world.git('checkout', '-q', 'other');
  world.write({ [switched]: '' });
  expect(await world.json(['wait', id])).toMatchObject({ code: 1, findings: [{ title: 'BUG_frozen' }] });
});

test('wait agrees with status after a dismissal, an edit and its undoing', async () => {
  const { world } = await started(honest);
  const codes = async () => [(await world.json(['wait'])).code, (await world.status()).code];
  expect(await codes()).toEqual([1, 1]);
  await world.json(['dismiss', (await world.status()).findings[0].id, '--reason', 'Fine'], {
    env: { CLAUDECODE: '1' },
  });
  expect(await codes()).toEqual([0, 0]);
  expect((await world.cli(['wait'])).stdout).toContain('dismissed by an agent (Claude Code)');

  world.write({ 'more.js': 'fine\n' });
  await world.review('--background');
  expect(await codes()).toEqual([0, 0]);
  world.write({ 'more.js': 'edited\n' });
  expect(await codes()).toEqual([3, 3]);
});

test('cancel ends it', async () => {
  const { world, id } = await started(stall);
  expect((await world.cli(['cancel'])).stdout).toBe(`Review ${id} is cancelled.`);
  expect(await world.json(['wait'])).toMatchObject({ code: 130, reason: 'interrupted' });
  await expect.poll(() => processesOf(world)).toEqual([]);
});

test('a run that died is reported as dead', async () => {
  const { world } = await started(stall);
  process.kill(processesOf(world).find(({ command }) => command.includes('(worker)')).pid, 'SIGKILL');
  expect(await world.json(['wait'])).toMatchObject({ code: 3, reason: 'run_died' });
});

test('a wrong call is reported at once', async () => {
  const world = await setUp({ diffOnly: true });
  const reasons = [];
  for (const args of [
    ['wait'],
    ['cancel', '../x'],
    ['review', '--background'],
    ['review', '--background', '--base', 'nowhere'],
    ['wait'],
  ]) {
    reasons.push((await world.json(args)).reason);
  }
  expect(reasons).toEqual(['usage', 'usage', 'no_changes', 'bad_ref', 'bad_ref']);
});
