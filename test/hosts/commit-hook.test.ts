// @module-tag slow
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { diffIn, honest } from '../support/reviewer.js';
import { setUp } from '../support/setup.js';
import { filler, processesOf } from '../support/world.js';

async function hooked() {
  const world = await setUp({ diffOnly: true });
  world.addRemote();
  for (const hook of ['commit-hook', 'git-hook']) await world.cli(['install', hook]);
  return world;
}

const settled = (world) => expect.poll(() => processesOf(world), { timeout: 30_000 }).toEqual([]);

test('a commit returns before its review, status and log show that running, and the push pays nothing', async () => {
  const world = await hooked();
  const gate = Promise.withResolvers();
  world.model.script = (request) => gate.promise.then(() => honest(request));
  world.commit({ 'a.js': 'fine\n' });
  const { running, next, code } = await world.status();
  expect([code, running.length, next]).toEqual([3, 1, `codex-review wait ${running[0].id}`]);
  expect((await world.cli(['log'])).stdout).toMatch(new RegExp(`${running[0].id}.* running`));
  world.write({ 'helper.js': 'untracked\n' });
  gate.resolve(null);
  expect((await world.json(['wait'])).code).toBe(0);
  expect([(await world.exec('git', ['push', 'origin', 'feature'])).exitCode, world.model.calls]).toEqual([0, 1]);
  world.git('push', '-q', 'origin', 'feature:main');
  expect((await world.json(['wait'])).code).toBe(0);
  world.env.CODEX_REVIEW_NO_COMMIT_HOOK = '1';
  world.commit({ 'b.js': 'unread\n' });
  expect((await world.json(['wait'])).reason).toBe('content_changed');
});

test('a burst of commits, an amend and a rebase each cause one review', async () => {
  const world = await hooked();
  for (const name of ['a', 'b', 'c', 'd']) world.commit({ [`${name}.js`]: 'fine\n' });
  await settled(world);
  expect([world.model.calls, (await world.status()).code]).toEqual([1, 0]);

  world.write({ 'd.js': 'amended\n' });
  world.git('commit', '-qa', '--amend', '--no-edit');
  await settled(world);
  expect([world.model.calls, diffIn(world.model.requests.at(-1))]).toEqual([2, expect.not.stringContaining('a.js')]);

  const edit = 'sleep 1; echo more >> app.js; git commit -qa --amend --no-edit';
  await world.exec('git', ['rebase', '-X', 'theirs', '--exec', edit, 'main']);
  await settled(world);
  expect([world.model.calls, (await world.status()).code, world.records().at(-1).review.branch]).toEqual([
    3,
    0,
    'feature',
  ]);
});

test("Codex's own commits cause no review, and a large commit meets the default limit", async () => {
  const world = await hooked();
  world.write({ 'a.js': 'fine\n' });
  world.git('add', '-A');
  await world.exec('git', ['commit', '-m', 'By Codex'], { env: { CODEX_THREAD_ID: 't' } });
  expect((await world.json(['wait'])).reason).toBe('usage');
  world.commit({ 'large.js': filler(300_000) });
  expect([(await world.json(['wait'])).reason, world.model.calls]).toEqual(['over_budget', 0]);
});

test("it leaves another's hook and a folder of hooks for all repositories alone, and uninstall removes both files", async () => {
  const world = await hooked();
  const hook = (name) => join(world.root, '.git/hooks', name);
  await world.cli(['uninstall', 'commit-hook']);
  world.write({ [hook('post-rewrite')]: 'theirs' });
  expect([(await world.cli(['install', 'commit-hook'])).exitCode, existsSync(hook('post-commit'))]).toEqual([2, false]);
  world.git('config', '--global', 'core.hooksPath', join(world.home, 'hooks'));
  expect((await world.cli(['install', 'commit-hook'])).stderr).toContain('every repository');
});

test('wait follows a dismissal after a push to the base, and a later commit that was reviewed by hand', async () => {
  const world = await hooked();
  const wait = async () => (await world.json(['wait'])).code;
  world.commit({ 'a.js': 'BUG_a\n' });
  const [{ id }] = (await world.json(['wait'])).findings;
  world.git('push', '-q', '--no-verify', 'origin', 'feature:main');
  expect(await wait()).toBe(1);
  await world.cli(['dismiss', id, '--reason', 'It is meant']);
  expect(await wait()).toBe(0);

  world.commit({ 'b.js': 'BUG_b\n' });
  expect(await wait()).toBe(1);
  world.env.CODEX_REVIEW_NO_COMMIT_HOOK = '1';
  world.commit({ 'b.js': 'fine\n' });
  expect([(await world.review()).code, await wait()]).toEqual([0, 0]);
});
