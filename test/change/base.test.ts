import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { useLibrary } from '../support/library.js';
import { setUp } from '../support/setup.js';
import { checkoutAt, filesUnder } from '../support/world.js';

// Which files are in a change is settled before Codex is looked for, so this saves the time of inspecting Codex.
const filesOf = async (checkout, ...args) => {
  const withoutCodex = useLibrary(checkoutAt(checkout.root, { ...checkout.env, CODEX_REVIEW_CODEX: 'none' }));
  const result = await withoutCodex.review('--dry-run', ...args);
  return result.preview?.files ?? result.reason;
};

test('each scope flag takes its own change', async () => {
  const world = await setUp({ diffOnly: true });
  const first = world.commit({ 'first.js': '1\n' });
  world.commit({ 'second.js': '2\n' });
  world.write({ 'staged.js': '3\n' });
  world.git('add', '-A');
  world.write({ 'untracked.js': '4\n' });
  // This dry run can reach Codex, so that the last line shows that it does not call the model.
  const { preview } = await world.review('--dry-run');
  expect(preview.files).toEqual(['first.js', 'second.js', 'staged.js', 'untracked.js']);
  expect(await filesOf(world, '--base', first)).toEqual(['second.js', 'staged.js', 'untracked.js']);
  expect(await filesOf(world, '--head', first)).toEqual(['first.js']);
  expect(await filesOf(world, '--commit', 'HEAD')).toEqual(['second.js']);
  expect(await filesOf(world, '--commit', 'main')).toEqual(['app.js']);
  expect(await filesOf(world, '--uncommitted')).toEqual(['staged.js', 'untracked.js']);
  expect(await filesOf(world, '--staged')).toEqual(['staged.js']);
  expect(await filesOf(world, '--staged', '--uncommitted')).toBe('usage');
  expect([world.model.requests, world.records()]).toEqual([[], []]);
});

test.each([
  [['--base', 'nowhere'], {}, 2, 'bad_ref'],
  [['--base=--output=x'], {}, 2, 'bad_ref'],
  [['--commit', 'HEAD^{tree}'], {}, 2, 'bad_ref'],
  [['--uncommitted'], {}, 4, 'no_changes'],
  [[], { CODEX_THREAD_ID: 'x' }, 4, 'under_codex'],
  [[], { CODEX_SANDBOX: 'x' }, 4, 'under_codex'],
  [['--engine', 'native', 'a focus'], {}, 2, 'usage'],
])('no model is called for %j %j', async (args, env, code, reason) => {
  const world = await setUp({ diffOnly: true });
  world.commit({ 'app.js': 'two\n' });
  expect(await world.json(['review', ...args], { env })).toMatchObject({ code, reason });
  expect(world.model.requests).toEqual([]);
});

test('under Codex, one line is printed, unless the run is forced', async () => {
  const world = await setUp({ diffOnly: true });
  world.commit({ 'app.js': 'two\n' });
  const env = { CODEX_THREAD_ID: 'x' };
  expect((await world.cli(['review'], { env })).stdout).toMatch(/^Skipped: .*--force.*$/);
  expect((await world.json(['review', '--force'], { env })).code).toBe(0);
  expect((await world.json(['review'], { env: { ...env, GSTACK_FORCE_CODEX_REVIEW: '1' } })).code).toBe(0);
});

test('an empty change is exit 4 for status too, and a folder outside git is exit 2', async () => {
  const world = await setUp({ diffOnly: true });
  expect(await world.status()).toMatchObject({ code: 4, message: expect.stringContaining('--commit') });
  expect(await world.json(['review'], { cwd: world.home })).toMatchObject({ code: 2, reason: 'not_a_repository' });
});

test('of the local and the remote base branch, the later merge base wins', async () => {
  const world = await setUp({ diffOnly: true });
  world.addRemote();
  const other = world.clone('other');
  other.commit({ 'theirs.js': '1\n' });
  other.git('push', '-q');
  world.git('pull', '-q', '--rebase', 'origin', 'main');
  world.commit({ 'mine.js': '1\n' });
  expect(await filesOf(world)).toEqual(['mine.js']);
  expect(await filesOf(world, '--base', 'main')).toEqual(['mine.js']);

  world.git('branch', '-f', 'main');
  world.commit({ 'later.js': '1\n' });
  expect(await filesOf(world, '--base', 'main')).toEqual(['later.js']);
  world.git('checkout', '-q', 'main');
  expect(await filesOf(world)).toEqual(['mine.js']);
});

test('commits that only the local base branch has are part of the change, even once a feature branch is pushed', async () => {
  const world = await setUp({ diffOnly: true });
  world.addRemote();
  world.commit({ 'unpushed.js': '1\n' });
  world.git('branch', '-f', 'main');
  world.commit({ 'README.md': 'Words\n' });
  expect(await world.status()).toMatchObject({ change: { base: 'origin/main', files: 2 } });
  world.git('push', '-q', 'origin', 'feature');
  world.write({ [`${world.state}/config.toml`]: 'base = "main"' });
  expect(await filesOf(world)).toEqual(['README.md', 'unpushed.js']);
});

test.each([
  ['the branch tracks it', (world) => world.git('checkout', '-qb', 'work', '--track', 'company/main')],
  [
    'the local main was pulled from it',
    (world) => {
      world.git('branch', '-f', '--no-track', 'main', 'company/main');
      world.git('checkout', '-q', 'main');
      world.commit({ 'mine.js': 'unpushed\n' });
      world.git('checkout', '-qb', 'work');
    },
  ],
])("a second remote's main is the base, and not a stale origin's, if %s", async (_, branchOff) => {
  const world = await setUp({ diffOnly: true });
  world.git('remote', 'add', 'company', world.addRemote());
  const other = world.clone('other');
  other.commit({ 'theirs.js': '1\n' });
  other.git('push', '-q');
  world.git('fetch', '-q', 'company');
  branchOff(world);
  world.commit({ 'mine.js': '1\n' });
  expect(await filesOf(world)).toEqual(['mine.js']);
});

test("the base comes from the flag, then the CI, then the config, then the remote's default branch", async () => {
  const world = await setUp({ diffOnly: true });
  for (const name of ['next', 'ci', 'configured', 'flagged', 'last']) {
    world.commit({ [`${name}.js`]: '1\n' });
    world.git('branch', name);
  }
  world.addRemote();
  world.git('push', '-q', 'origin', 'next');
  world.git('remote', 'set-head', 'origin', 'next');
  const baseOf = async (args, env) => (await world.json(['status', ...args], { env })).change.base;
  expect(await baseOf([])).toBe('next');
  expect(await baseOf([], { GITHUB_BASE_REF: 'ci' })).toBe('ci');
  expect(await baseOf([], { CI_MERGE_REQUEST_DIFF_BASE_SHA: world.git('rev-parse', 'ci') })).toBe(
    world.git('rev-parse', 'ci'),
  );
  world.write({ [`${world.state}/config.toml`]: 'base = "configured"' });
  expect(await baseOf([], { GITHUB_BASE_REF: 'ci' })).toBe('ci');
  expect(await baseOf([])).toBe('configured');
  expect(await baseOf(['--base', 'flagged'])).toBe('flagged');
});

test.each([[[]], [['--object-format=sha256']]])('a first commit is compared with the empty tree %j', async (flags) => {
  const world = await setUp({ diffOnly: true });
  const fresh = checkoutAt(join(world.dir, 'fresh'), world.env);
  mkdirSync(fresh.root);
  fresh.git('init', '-q', ...flags);
  fresh.write({ 'a.js': 'BUG_first\n' });
  expect(await fresh.review()).toMatchObject({ code: 1, change: { merge_base: null } });
  fresh.commit();
  expect(await fresh.review('--commit', 'HEAD')).toMatchObject({ code: 1, reused: true });
});

test('a shallow clone is told the exact fix, and a detached HEAD works', async () => {
  const world = await setUp({ diffOnly: true });
  world.addRemote();
  world.commit({ 'a.js': '1\n' });
  world.commit({ 'b.js': '1\n' });
  world.git('push', '-q', 'origin', 'feature');
  const ci = world.clone('ci', '--depth', '1', '--branch', 'feature');
  ci.git('checkout', '-q', '--detach');
  ci.env.GITHUB_BASE_REF = 'main';
  expect(await filesOf(ci, '--commit', 'HEAD')).toBe('shallow_clone');
  const { code, message } = await ci.review();
  expect(code).toBe(2);
  await ci.exec('sh', ['-c', /`(git fetch .*?)`/.exec(message)[1]]);
  ci.write({ 'build.log': 'BUG_litter\n' });
  expect(await ci.review('--head', 'HEAD')).toMatchObject({ code: 0, change: { files: 2 } });
});

test("a review leaves the user's index, refs, objects and files as they were", async () => {
  const world = await setUp({ diffOnly: true });
  world.git('config', 'core.splitIndex', 'true');
  world.write({ '.git/hooks/post-index-change': '#!/bin/sh\ntouch hooked\n', 'staged.js': '1\n' });
  world.git('add', '-A');
  await world.exec('chmod', ['+x', '.git/hooks/post-index-change']);
  world.write({ 'staged.js': '2\n', 'app.js': 'export const one = 1;\n' });
  const snapshot = () =>
    filesUnder(world.root).map((path) => [path, createHash('sha1').update(readFileSync(path)).digest('hex')]);
  for (const more of [{}, { 'untracked.js': '3\n', 'yarn.lock': '4\n' }]) {
    world.write(more);
    const before = snapshot();
    expect([(await world.review()).code, (await world.review('--staged')).code, (await world.status()).code]).toEqual([
      0, 0, 0,
    ]);
    expect(snapshot()).toEqual(before);
  }
});

test('a sparse checkout, a subfolder, a hook environment and a state folder in the checkout change nothing', async () => {
  const world = await setUp({ commandOnly: true, files: { 'src/app.js': 'one\n', 'far/away.js': 'one\n' } });
  world.git('sparse-checkout', 'set', 'src');
  world.write({ 'src/app.js': 'two\n', 'top.js': '1\n' });
  const expected = { preview: { files: ['src/app.js', 'top.js'] } };
  expect(await world.json(['review', '--dry-run'], { cwd: join(world.root, 'src') })).toMatchObject(expected);
  expect(
    await world.json(['review', '--dry-run'], { env: { GIT_INDEX_FILE: '.git/index', GIT_DIR: '.git' } }),
  ).toMatchObject(expected);
  world.env.CODEX_REVIEW_HOME = join(world.root, '.state');
  expect([(await world.review()).code, (await world.status()).code]).toEqual([0, 0]);
  world.write({ '.git/info/exclude': '.state\n' });
  expect((await world.status()).code).toBe(0);
});

test("a fork's stale main, and a merge of main that is under way, pull in no one else's commits", async () => {
  const world = await setUp({ diffOnly: true });
  world.git('remote', 'add', 'upstream', world.addRemote());
  const other = world.clone('other');
  const advance = (files) => {
    other.commit(files);
    other.git('push', '-q');
    world.git('fetch', '-q', 'upstream');
  };
  advance({ 'theirs.js': '1\n' });
  world.git('reset', '-q', '--hard', 'upstream/main');
  world.commit({ 'app.js': 'mine\n' });
  expect(await filesOf(world)).toEqual(['app.js']);
  advance({ 'app.js': 'theirs\n', 'later.js': '1\n' });
  expect(() => world.git('merge', 'upstream/main')).toThrow();
  expect([await filesOf(world), await filesOf(world, '--staged')]).toEqual(['usage', 'usage']);
  world.git('add', '-A');
  expect(await filesOf(world)).toEqual(['app.js']);
});

test('edits inside a submodule are named as not reviewed', async () => {
  const world = await setUp({ diffOnly: true });
  world.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', world.addRemote(), 'sub');
  world.commit();
  world.write({ 'sub/app.js': 'edited\n' });
  expect(await world.review('--uncommitted')).toMatchObject({
    code: 4,
    notes: [expect.stringContaining('inside sub')],
  });
});
