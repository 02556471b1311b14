import { cpSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { run, stall } from '../support/model.js';
import { breakSandbox, sandboxTest, setUp, wrapCodex } from '../support/setup.js';
import { codexVersions, filesUnder, processesOf } from '../support/world.js';

async function changed() {
  const world = await setUp({ commandOnly: true });
  world.write({ 'app.js': 'changed\n' });
  return world;
}

async function expectNothingLeft(world) {
  await expect.poll(() => processesOf(world), { timeout: 5000 }).toEqual([]);
  expect(readdirSync(join(world.state, 'tmp'))).toEqual([]);
  expect(filesUnder(world.env.TMPDIR).filter((path) => !path.includes('codex-bwrap'))).toEqual([]);
}

test('a stall exits 124 at the deadline, leaves nothing and is logged', async () => {
  const world = await changed();
  world.model.script = stall;
  expect(await world.review('--timeout', '3')).toMatchObject({ code: 124, reason: 'timeout' });
  await expectNothingLeft(world);
  expect(world.records()).toMatchObject([{ gate: 'fail', review: { reason: 'timeout' } }]);
  expect((await world.json(['consult', '--timeout', '3', 'Why?'])).code).toBe(124);
});

test.each([
  ['SIGINT', 130],
  ['SIGTERM', 143],
])('%s exits %i, ends the running command and is logged', async (signal, code) => {
  const world = await changed();
  world.model.script = ({ outputs }) => (outputs.length === 0 ? run('sleep 987') : stall());
  const running = world.cli(['review', '--json']);
  await expect.poll(() => world.model.calls, { timeout: 30_000 }).toBeGreaterThan(0);
  running.kill(signal);
  const { exitCode, stdout } = await running;
  expect([exitCode, JSON.parse(stdout).reason]).toEqual([code, 'interrupted']);
  await expectNothingLeft(world);
  expect(world.records()).toMatchObject([{ review: { reason: 'interrupted' } }]);
});

test('Codex does not outlive a KILL of our process', async () => {
  const world = await changed();
  world.model.script = stall;
  const running = world.cli(['review']);
  await expect.poll(() => world.model.calls, { timeout: 30_000 }).toBe(1);
  expect(processesOf(world).some(({ command }) => command.includes(' exec '))).toBe(true);
  running.kill('SIGKILL');
  await expect.poll(() => processesOf(world), { timeout: 10_000 }).toEqual([]);
});

test('a Codex that ignores TERM is killed', { tags: ['slow'] }, async () => {
  const world = await changed();
  wrapCodex(world, `[ "$1" = exec ] || exec "$real" "$@"\ntrap '' TERM\nwhile :; do sleep 1; done`);
  expect((await world.review('--timeout', '3')).code).toBe(124);
  await expectNothingLeft(world);
});

test('a descendant that holds the pipes open does not hold up the verdict', async () => {
  const world = await changed();
  wrapCodex(world, '[ "$1" = exec ] && { setsid sleep 20 & }\nexec "$real" "$@"');
  expect((await world.review('--timeout', '15')).code).toBe(0);
  const holders = processesOf(world);
  expect(holders.map(({ command }) => command.trim())).toEqual(['sleep 20']);
  process.kill(holders[0].pid);
});

test.each([
  ['exits non-zero after a clean turn', '"$real" "$@"; [ "$1" != exec ]'],
  ['ends without turn.completed', '"$real" "$@" | grep --line-buffered -v turn.completed'],
])('a Codex that %s is unverified', async (_, body) => {
  const world = await changed();
  wrapCodex(world, body);
  expect(await world.review()).toMatchObject({ code: 3, reason: 'codex_failed' });
});

test("a wrapper that holds Codex's output back delays the verdict, and does not change it", {
  tags: ['slow'],
}, async () => {
  const world = await changed();
  wrapCodex(world, '"$real" "$@" | grep -v turn.completed');
  expect(await world.review()).toMatchObject({ code: 3, reason: 'codex_failed' });
});

test('no Codex', async () => {
  const world = await changed();
  world.env.CODEX_REVIEW_CODEX = join(world.dir, 'nothing');
  expect(await world.review()).toMatchObject({
    code: 3,
    reason: 'codex_missing',
    message: expect.stringContaining('npm install'),
  });
  expect(world.records()).toHaveLength(1);
});

test('a launcher whose binary is missing', async () => {
  const world = await changed();
  const broken = join(world.dir, 'node_modules/@openai/codex');
  cpSync(dirname(dirname(codexVersions.newest)), broken, { recursive: true });
  world.env.CODEX_REVIEW_CODEX = join(broken, 'bin/codex.js');
  expect(await world.review()).toMatchObject({
    code: 3,
    reason: 'codex_missing',
    message: expect.stringContaining('Missing optional dependency'),
  });
});

test('a Codex that is too old is not run', async () => {
  const world = await changed();
  wrapCodex(world, '[ "$1" = --version ] && echo codex-cli 0.99.0 && exit\nexec "$real" "$@"');
  expect(await world.review()).toMatchObject({ code: 3, reason: 'codex_too_old' });
  expect(world.model.requests).toEqual([]);
});

test('a network that is down is shown, and given up well before the deadline', { tags: ['slow'] }, async () => {
  const world = await setUp({ codex: 'newest' });
  world.write({ 'app.js': 'changed\n' });
  world.model.close();
  const { exitCode, stdout, stderr } = await world.cli(['review', '--json', '--timeout', '80']);
  expect([exitCode, JSON.parse(stdout).reason]).toEqual([3, 'network']);
  expect(stderr).toContain('Reconnecting');
});

sandboxTest('doctor passes with one request, and names the fix for each failure', async () => {
  const world = await setUp({ firstStart: true });
  world.write({ 'app.js': 'changed\n' });
  await world.cli(['install', 'git-hook']);
  const healthy = await world.json(['doctor']);
  expect(healthy.checks.map(({ name, ok }) => [name, ok])).toEqual(
    'git,repository,state folder,copy,config,codex,sandbox,login,model,skill,hooks'
      .split(',')
      .map((name) => [name, true]),
  );
  expect(healthy.checks.map(({ detail }) => detail).join('\n')).toMatch(
    /on feature.*^1 file, about.*pre-push is installed.*Stop is not/ms,
  );
  expect([healthy.code, world.model.calls]).toEqual([0, 1]);

  world.model.script = () => ({ status: 401, error: { message: 'Bad key' } });
  breakSandbox(world);
  const { exitCode, stdout } = await world.cli(['doctor']);
  expect(exitCode).toBe(3);
  expect(stdout).toMatch(/ok {4}sandbox: reviews get the file tools.*To get the shell: .*namespaces/);
  expect(stdout).toMatch(/FAIL {2}login.*\n +Fix: .*codex login/);
});
