// @module-tag slow
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { toolPath } from '../support/full-suite.js';
import { refuse } from '../support/model.js';
import { testWith } from '../support/programs.js';
import { putOnPath, setUp } from '../support/setup.js';
import { projectRoot } from '../support/world.js';

const template = (name) => readFileSync(join(projectRoot, name), 'utf8');

async function pushing({ diffOnly = true } = {}) {
  const world = await setUp({ diffOnly });
  const remote = world.addRemote();
  putOnPath(world);
  world.commit({ 'good.js': 'fine\n' });
  world.git('checkout', '-qb', 'bad', 'main');
  world.commit({ 'bad.js': 'const value = BUG_pushed;\n' });
  const push = async (...args) => (await world.exec('git', ['push', '-q', 'origin', ...args])).exitCode === 0;
  const pushed = () => world.git('--git-dir', remote, 'branch', '--format=%(refname:short)').split('\n');
  return { world, push, pushed };
}

test('judges the pushed branches and not the checkout, from the log when it can', async () => {
  const { world, push, pushed } = await pushing({ diffOnly: false });
  await world.cli(['install', 'git-hook']);
  world.git('checkout', '-q', 'main');
  world.write({ 'litter.js': 'BUG_litter\n' });
  expect([await push('feature', 'bad'), pushed(), world.model.calls]).toEqual([false, ['main'], 2]);
  expect([await push('bad'), await push('feature'), await push('feature:copy'), await push('main:empty')]).toEqual([
    false,
    true,
    true,
    true,
  ]);
  expect(
    world
      .records()
      .map(({ review }) => review.branch)
      .sort(),
  ).toEqual(['bad', 'feature']);

  world.git('tag', '-a', 'v1', '-m', 'v1', 'bad');
  expect([await push('v1'), await push(':copy'), await push('feature'), (await world.cli(['sync'])).exitCode]).toEqual([
    true,
    true,
    true,
    0,
  ]);
  expect(world.model.calls).toBe(2);
});

test('counts what a local main has that the remote lacks, and stops a push that cannot be verified', async () => {
  const { world, push } = await pushing();
  await world.cli(['install', 'git-hook']);
  world.git('branch', '-f', 'main', 'bad');
  world.commit({ 'top.js': 'fine\n' });
  expect([await push('HEAD:topic'), await push('main'), await push('HEAD:main')]).toEqual([false, false, false]);
  world.model.script = () => refuse(401, { message: 'Bad key' });
  expect(await push('feature')).toBe(false);
});

test('judges what a second remote would hold, whatever origin has', async () => {
  const { world } = await pushing();
  world.git('init', '-q', '--bare', '../production.git');
  world.git('remote', 'add', 'production', '../production.git');
  world.git('push', '-q', 'production', 'main', 'main:live');
  world.git('branch', '-f', 'main', 'bad');
  world.git('push', '-q', 'origin', 'main');
  world.commit({ 'hotfix.js': 'fine\n' });
  await world.cli(['install', 'git-hook']);
  const push = async (...args) => (await world.exec('git', ['push', '-q', ...args])).exitCode === 0;
  const pushes = [
    await push('production', 'main'),
    await push('production', 'main:live'),
    await push('production', 'bad:live'),
  ];
  expect([...pushes, await push('../production.git', 'main'), await push('origin', 'bad')]).toEqual([
    false,
    false,
    false,
    false,
    true,
  ]);
});

test("a push that bypassed the hook to a deployment's main hides nothing from a later push", async () => {
  const { world, push } = await pushing();
  world.git('init', '-q', '--bare', '../staging.git');
  world.git('remote', 'add', 'staging', '../staging.git');
  await world.cli(['install', 'git-hook']);
  world.git('push', '-q', '--no-verify', 'staging', 'bad:main');
  world.commit({ 'more.js': 'fine\n' });
  expect(await push('bad')).toBe(false);
});

test.each([
  ['back to the bug', () => {}],
  ['of other work on top of the bug', (world) => world.commit({ 'other.js': 'fine\n' })],
])('a forced push %s is stopped, once the remote has the fix', async (_, addWork) => {
  const { world, push } = await pushing();
  expect(await world.review()).toMatchObject({ code: 1 });
  world.commit({ 'bad.js': 'const value = 1;\n' });
  await world.cli(['install', 'git-hook']);
  expect(await push('bad:main')).toBe(true);
  world.git('reset', '-q', '--hard', 'HEAD^');
  addWork(world);
  expect(await world.exec('git', ['push', '-f', 'origin', 'bad:main'])).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('BUG_pushed'),
  });
});

test('a forced push that takes a bug away goes through', async () => {
  const { world, push } = await pushing();
  await world.review();
  await push('bad:main');
  await world.cli(['install', 'git-hook']);
  expect(await push('-f', 'main')).toBe(true);
});

test('a local branch named origin/main hides nothing from the hook, and is refused as a base', async () => {
  const { world, push } = await pushing();
  await world.cli(['install', 'git-hook']);
  world.git('branch', 'origin/main', 'bad');
  world.git('tag', 'feature', 'bad');
  expect([await push('bad'), await push('bad:main')]).toEqual([false, false]);
  for (const args of [
    ['--base', 'origin/main'],
    ['--base', 'origin/main~0'],
    ['--base', 'feature'],
    ['--head', 'feature'],
  ]) {
    expect(await world.status(...args)).toMatchObject({
      code: 2,
      message: expect.stringContaining('different commits'),
    });
  }
  expect((await world.status('--base', 'refs/remotes/origin/main')).code).toBe(1);
});

test('the first push of a repository is reviewed whole', async () => {
  const world = await setUp({ diffOnly: true, files: { 'app.js': 'BUG_root\n' } });
  world.git('init', '-q', '--bare', '../empty.git');
  world.git('remote', 'add', 'origin', '../empty.git');
  await world.cli(['install', 'git-hook']);
  for (const branch of ['main', 'feature']) {
    expect(await world.exec('git', ['push', 'origin', branch])).toMatchObject({
      exitCode: 1,
      stdout: expect.stringContaining('BUG_root'),
    });
  }
});

test('the installer respects core.hooksPath, and never touches another hook', async () => {
  const { world, push } = await pushing();
  world.git('config', 'core.hooksPath', '../hooks');
  const hook = join(world.dir, 'hooks/pre-push');
  await world.cli(['install', 'git-hook']);
  expect([(await world.cli(['install', 'git-hook'])).stdout, await push('bad')]).toEqual([
    'The git-hook is already installed.',
    false,
  ]);
  const ours = world.read(hook);
  await world.cli(['uninstall', 'git-hook']);
  expect(existsSync(hook)).toBe(false);
  for (const theirs of ['#!/bin/sh\nmake test\n', ours.replace('node=', 'make test\nnode=')]) {
    world.write({ [hook]: theirs });
    const codes = [
      (await world.cli(['install', 'git-hook'])).exitCode,
      (await world.cli(['uninstall', 'git-hook'])).exitCode,
    ];
    expect([codes.toSorted(), world.read(hook)]).toEqual([[0, 2], theirs]);
  }
});

async function expectGuarded({ world, push }) {
  expect([await push('bad'), await push('feature')]).toEqual([false, true]);
  // From a checkout that has nothing of its own to push.
  world.git('checkout', '-q', 'feature');
  world.git('branch', '-q', '--set-upstream-to', 'origin/feature');
  expect(await push('bad')).toBe(false);
  expect(world.records().map(({ gate }) => gate)).toEqual(['fail', 'pass']);
}

test('works under husky', { tags: ['slow'] }, async () => {
  const setting = await pushing({ diffOnly: false });
  setting.world.write({ '.husky/pre-push': template('templates/hook-manager.sh') });
  await setting.world.exec(toolPath('husky'), []);
  await expectGuarded(setting);
});

testWith('lefthook')('works under lefthook', { tags: ['slow'] }, async () => {
  const setting = await pushing({ diffOnly: false });
  setting.world.write({
    'lefthook.yml': template('templates/lefthook.yml'),
    '.lefthook/pre-push/codex-review.sh': template('templates/hook-manager.sh'),
  });
  await setting.world.exec('lefthook', ['install']);
  await expectGuarded(setting);
});

testWith('pre-commit')('works under the pre-commit framework', { tags: ['slow'] }, async () => {
  const setting = await pushing({ diffOnly: false });
  const { world } = setting;
  const source = world.clone('hooks');
  const rev = source.commit({ '.pre-commit-hooks.yaml': template('.pre-commit-hooks.yaml') });
  world.write({
    '.pre-commit-config.yaml': `repos:\n- repo: ${source.root}\n  rev: ${rev}\n  hooks:\n  - id: codex-review\n`,
  });
  await world.exec('pre-commit', ['install', '--hook-type', 'pre-push']);
  await expectGuarded(setting);
});

test('an orphan branch is reviewed whole, and a long-lived one needs only what the push adds', async () => {
  const { world, push } = await pushing();
  await push('feature');
  await world.cli(['install', 'git-hook']);
  world.git('checkout', '-q', 'feature');
  world.commit({ 'hotfix.js': 'fine\n' });
  await world.review('--commit', 'HEAD');
  const calls = world.model.calls;
  expect([await push('feature'), world.model.calls]).toEqual([true, calls]);
  world.git('checkout', '-q', '--orphan', 'pages');
  world.commit();
  expect([await push('pages'), world.model.calls]).toEqual([true, calls + 1]);
});
