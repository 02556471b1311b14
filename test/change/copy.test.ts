import { chmodSync, existsSync, mkdirSync, readdirSync, rmSync, statSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { planReadList } from '../../lib/codex/readable.js';
import { replyTogether, run, say } from '../support/model.js';
import { afterReading, answer, finding, honest } from '../support/reviewer.js';
import { breakSandbox, engines, sandboxTest, setUp, titles, token } from '../support/setup.js';
import { checkoutAt, codexVersions, filesUnder } from '../support/world.js';

// These tests run many commands in Codex's sandbox.
const slow = { tags: ['slow'] };

/** Runs a review or a consult in which the model runs the command, and returns what that printed. */
async function look(world, command, args = ['review', '--full'], checkout = world, options = {}) {
  world.model.script = ({ outputs, diffCommand }) =>
    outputs.length === 0 ? [run(diffCommand ?? 'true'), run(command)] : say(answer());
  expect(await checkout.json(args, options)).toMatchObject({ code: 0 });
  return world.model.requests
    .at(-1)
    .outputs.at(-1)
    .replace(/^.*?\nOutput:\n/s, '')
    .trim();
}

sandboxTest('the native reviewer takes every scope, and reads that content and not the dirty one', slow, async () => {
  const world = await setUp({ files: { 'app.js': 'base\n', 'tests/ca.key': 'x' } });
  world.commit({ 'app.js': 'committed\n' }, 'PRIVATE-SUBJECT');
  world.write({ 'app.js': 'staged\n' });
  world.git('add', '-A');
  world.write({ 'app.js': 'dirty\n', 'notes.txt': 'untracked\n' });
  const command =
    'cat app.js notes.txt 2>/dev/null; git show base:app.js; git status --short; git log --all --format=%s';
  for (const [scope, seen] of [
    [['--head', 'HEAD'], 'committed base'],
    [['--staged'], 'staged committed'],
    [[], 'dirty untracked base'],
    [['--commit', 'HEAD'], 'committed base'],
  ]) {
    expect(
      (await look(world, command, ['review', '--full', '--engine', 'native', ...scope])).split('\n').join(' '),
    ).toBe(`${seen} base change`);
  }
});

sandboxTest('the copy is kept and updated by difference, and recovers from whatever was done to it', slow, async () => {
  const world = await setUp({ files: { 'app.js': 'one\n', 'same.js': 'same\n', 'dir/a.js': 'a\n' } });
  world.write({ 'app.js': 'two\n', 'gone.js': 'EARLIER\n' });
  const copy = await look(world, 'pwd');
  const written = () => statSync(join(copy, 'same.js')).ctimeMs;
  const before = written();
  world.write({ 'gone.js': null, dir: null });
  world.write({ dir: 'a file now\n' });
  const survey =
    'cat app.js dir same.js; ls; git cat-file --batch-all-objects --batch | grep -ac EARLIER; git fsck --no-progress';
  const expected = 'two\na file now\nsame\napp.js\ndir\nsame.js\n0';
  expect([await look(world, survey), written()]).toEqual([expected, before]);

  for (const meddle of [
    () =>
      world.write({
        [`${copy}/same.js`]: 'edited\n',
        [`${copy}/stray`]: '',
        [`${copy}/app.js`]: null,
        [`${copy}/.git/index.lock`]: '',
      }),
    () => rmSync(`${copy}.json`),
    () => rmSync(`${copy}/.git/objects`, { recursive: true }),
  ]) {
    meddle();
    expect(await look(world, survey)).toBe(expected);
  }
});

sandboxTest('runs that overlap each read their own content, and spare copies are pruned', async () => {
  const world = await setUp();
  const commits = ['a', 'b', 'c'].map((name) => world.commit({ 'app.js': `BUG_${name}\n` }));
  replyTogether(world.model, 3, honest);
  const results = await Promise.all(commits.map((commit) => world.review('--commit', commit)));
  expect(results.map((result) => [result.engine, ...titles(result)].join())).toEqual([
    'native,BUG_a',
    'native,BUG_b',
    'native,BUG_c',
  ]);

  const copies = join(world.state, 'copies');
  const lastWeek = new Date(Date.now() - 7 * 86_400_000);
  for (const path of [...readdirSync(copies).map((name) => join(copies, name)), join(world.state, 'projects/.pruned')])
    utimesSync(path, lastWeek, lastWeek);
  await world.review('--full');
  expect(readdirSync(copies)).toEqual(['repo-1']);
});

sandboxTest('a run whose copy was taken over does not pass', async () => {
  const world = await setUp();
  world.write({ 'app.js': 'two\n' });
  world.model.script = afterReading(({ cwd }) => {
    world.write({ [`${cwd}/.git/config`]: '' });
    return say(answer());
  });
  expect([(await world.review()).reason, (await world.status()).code]).toEqual(['content_changed', 3]);
});

test('no report names the copy', async () => {
  const world = await setUp();
  world.write({ 'src/new.js': 'two\n' });
  world.model.script = afterReading(({ cwd }) =>
    say(
      answer([finding({ path: `${cwd}/src/new.js`, body: `See ${cwd}/app.js` })], {
        overall_explanation: `I read ${cwd}.`,
      }),
    ),
  );
  const result = await world.review();
  expect(result).toMatchObject({ findings: [{ path: 'src/new.js', body: 'See app.js' }] });
  const consulted = await world.cli(['consult', 'Where?']);
  expect(JSON.stringify(result) + world.logText() + consulted.stdout + consulted.stderr).not.toContain('/copies');
});

sandboxTest('making the copy runs no filter and no hook, and converts nothing', async () => {
  const world = await setUp({ files: { '.gitattributes': '*.js filter=mark ident eol=crlf\n', 'app.js': '$Id$\n' } });
  world.commit({ 'new.js': 'two\n' });
  world.git('config', '--global', 'filter.mark.smudge', `touch ${world.dir}/ran`);
  world.git('config', '--global', 'core.hooksPath', `${world.dir}/hooks`);
  for (const name of ['post-index-change', 'post-checkout', 'reference-transaction']) {
    world.write({ [`../hooks/${name}`]: `#!/bin/sh\ntouch ${world.dir}/ran\n` });
    chmodSync(`${world.dir}/hooks/${name}`, 0o755);
  }
  expect([await look(world, 'cat -A app.js', ['review', '--head', 'HEAD']), existsSync(`${world.dir}/ran`)]).toEqual([
    '$Id$$',
    false,
  ]);
});

sandboxTest('a partial clone fetches only what the change needs', async () => {
  const world = await setUp({ files: { 'src/app.js': 'one\n', 'far/away.js': 'FAR\n', 'far/edited.js': 'old\n' } });
  world.git('--git-dir', world.addRemote(), 'config', 'uploadpack.allowFilter', 'true');
  world.commit({ 'far/edited.js': 'new\n' });
  world.git('push', '-q', 'origin', 'feature');
  const sparse = world.clone('sparse', '--filter=blob:none', '--sparse', '--branch', 'feature');
  sparse.git('sparse-checkout', 'set', 'src');
  expect(await look(world, 'cat src/* far/*; git show base:far/edited.js', ['review'], sparse)).toBe('one\nnew\nold');
  const alternates = join(sparse.state, 'projects/team-project/objects');
  const { stdout } = await sparse.exec('git', ['cat-file', '--batch-all-objects', '--batch'], {
    env: { GIT_ALTERNATE_OBJECT_DIRECTORIES: alternates },
  });
  expect(stdout).not.toContain('FAR');
});

sandboxTest('dependencies are linked in every package, but not what is tracked or leads elsewhere', slow, async () => {
  const world = await setUp({
    files: { '.gitignore': 'node_modules\nvenv\nlocked\n', 'web/package.json': '{}', 'app.js': '' },
  });
  world.commit({ 'app.js': 'two\n' });
  world.write({
    'web/node_modules/a.js': 'A\n',
    '.venv/.gitignore': '*\n',
    '.venv/b.py': 'B\n',
    '.venv/src/cloned/.git/config': 'PASSWORD\n',
    '.venv/bundle/ruby/3.3.0/bundler/gems/cloned/.git/config': 'PASSWORD\n',
    'vendor/c.go': 'UNCOMMITTED\n',
    '../home/private/d': 'PRIVATE\n',
  });
  symlinkSync(join(world.home, 'private'), join(world.root, 'venv'));
  mkdirSync(join(world.root, 'locked'), { mode: 0 });
  expect(
    await look(
      world,
      'cat web/node_modules/a.js .venv/b.py vendor/c.go venv/d .venv/src/*/.git/config .venv/bundle/*/*/*/*/*/.git/config 2>/dev/null',
      ['review', '--head', 'HEAD'],
    ),
  ).toBe('A\nB');
});

sandboxTest('dependencies that the sandbox cannot open are named', { tags: ['slow'] }, async () => {
  const world = await setUp({ files: { '.gitignore': 'node_modules\n', '[client]/package.json': '{}' } });
  world.write({ 'app.js': 'two\n', '[client]/node_modules/a.js': 'A\n' });
  expect(await world.review()).toMatchObject({ code: 0, notes: [expect.stringContaining('[client]/node_modules')] });
});

sandboxTest.each([
  ['npm', 'node_modules', '../../packages/lib'],
  ['pnpm', 'packages/app/node_modules', '../../../lib'],
])("a workspace link of %s resolves to the copy's package", { tags: ['slow'] }, async (_, modules, target) => {
  const world = await setUp({
    files: {
      '.gitignore': 'node_modules\n',
      'package.json': '{}',
      'packages/app/package.json': '{}',
      'packages/lib/index.js': "module.exports = 'base';",
    },
  });
  world.commit({ 'packages/lib/index.js': "module.exports = 'reviewed';" });
  world.write({
    'packages/lib/index.js': "module.exports = 'uncommitted';",
    [`${modules}/@demo/other/index.js`]: "module.exports = 'scoped';",
    'node_modules/.pnpm/dep@1/index.js': "module.exports = 'installed';",
  });
  symlinkSync(target, join(world.root, modules, '@demo/lib'));
  symlinkSync(join(world.root, 'node_modules/.pnpm/dep@1'), join(world.root, modules, 'dep'));

  const script = "fs.writeSync(1, ['@demo/lib', '@demo/other', 'dep'].map(require).join())";
  // The second run starts from the links that the first one left.
  for (const _round of [1, 2]) {
    const printed = await look(world, `cd packages/app && node -e "${script}"`, ['review', '--full', '--head', 'HEAD']);
    expect(printed).toBe('reviewed,scoped,installed');
  }
  expect(world.read(`${modules}/@demo/other/index.js`)).toContain('scoped');
});

test.each([[[]], [['--engine', 'inline']], [['--no-shell']]])(
  'the reviewer is told of absent submodules and of an installed Python package (%j)',
  async (flags) => {
    const world = await setUp({ files: { 'pyproject.toml': '' } });
    world.git('update-index', '--add', '--cacheinfo', `160000,${world.git('rev-parse', 'HEAD')},third_party/zlib`);
    world.git('commit', '-qm', 'Add a submodule');
    mkdirSync(join(world.root, 'third_party/zlib'), { recursive: true });
    world.write({ 'app.py': 'x = 1\n' });
    await world.review('--uncommitted', ...flags);
    expect(world.model.requests[0].text).toMatch(
      /contents are absent[^.]*third_party\/zlib.*Python package may be older/,
    );
  },
);

sandboxTest('a checkout inside something readable is denied, but for its dependencies', slow, async () => {
  const world = await setUp();
  world.write({
    '.git/info/exclude': 'node_modules\nlocal.yaml\n',
    'node_modules/a.js': 'A\n',
    'local.yaml': 'PRIVATE\n',
    'app.js': 'two\n',
    '../beside': 'B\n',
    '../home/notes': 'PRIVATE\n',
  });
  world.write({ [`${world.state}/config.toml`]: `read = ["${world.dir}"]` });
  const paths = `node_modules/a.js ${world.dir}/beside ${world.root}/local.yaml ${world.root}/.git/HEAD ${world.home}/notes`;
  expect(await look(world, `cat ${paths} 2>/dev/null`)).toBe('A\nB');
  const inSystem = planReadList({
    env: { HOME: '/usr/share', PATH: '/usr/share:/' },
    root: world.dir,
    private: ['/usr/lib'],
    mustRead: [],
  });
  expect(inSystem.denied).toEqual(['/usr/share', '/usr/lib']);
  expect(inSystem.readable).not.toContain('/');
});

sandboxTest("the repository's other checkouts are denied too", slow, async () => {
  const world = await setUp();
  for (const name of ['here', 'sibling']) world.git('worktree', 'add', '-q', '-b', name, `${world.dir}/${name}`);
  world.write({ '.env': 'PRIVATE\n', '../sibling/.env': 'PRIVATE\n', '../here/app.js': 'two\n', '../beside': 'B\n' });
  world.write({ [`${world.state}/config.toml`]: `read = ["${world.dir}"]` });
  const paths = `${world.dir}/beside ${world.root}/.env ${world.root}/.git/config ${world.dir}/sibling/.env`;
  const here = checkoutAt(`${world.dir}/here`, world.env);
  expect(await look(world, `cat ${paths} 2>/dev/null`, ['review'], here)).toBe('B');
});

sandboxTest("a repository's config cannot open more of the disk", slow, async () => {
  const world = await setUp({ files: { '.codex-review.toml': 'read = ["~/private"]\nengine = "Inline"\n' } });
  world.write({ 'a.js': '1\n', '../home/private/a': 'PRIVATE' });
  expect(await look(world, 'cat ~/private/a')).toContain('No such file');
  expect(await world.review()).toMatchObject({ engine: 'inline', notes: [expect.stringContaining('has no effect')] });
});

describe.each(Object.keys(codexVersions))('the %s Codex', { tags: ['slow'] }, (codex) => {
  sandboxTest('reads a copy under a path that looks like a glob', async () => {
    const world = await setUp({ codex });
    world.write({ 'app.js': 'two\n' });
    const env = { CODEX_REVIEW_HOME: join(world.dir, 'odd [1] {a,b}*') };
    expect(await look(world, 'cat app.js', ['review'], world, { env })).toBe('two');
  });

  test('--diff-only needs no sandbox, and the report and the record mention it', async () => {
    const world = await setUp({ codex, files: { 'app.js': 'one\n', 'AGENTS.md': 'Rules\n' } });
    world.write({ 'app.js': 'BUG_sandbox\n' });
    breakSandbox(world);
    expect(await world.review('--diff-only')).toMatchObject({
      code: 1,
      access: 'diff',
      diff_only: true,
      findings: [{ title: 'BUG_sandbox' }],
    });
    expect(world.records().at(-1).review.diff_only).toBe(true);
    for (const command of ['show', 'status', 'review'])
      expect((await world.cli([command])).stdout).toContain('Diff only: ');
    world.write({ [`${world.state}/config.toml`]: 'diff_only = true' });
    expect([
      (await world.review('--full')).code,
      (await world.json(['consult', 'Why?'])).code,
      (await world.json(['doctor'])).code,
    ]).toEqual([1, 0, 0]);
  });

  test('runs no command with --diff-only, where the sandbox works too', async () => {
    const world = await setUp({ codex });
    world.write({ 'app.js': 'two\n' });
    expect(await look(world, 'echo ran-$((6*7))', ['review', '--diff-only'])).not.toContain('ran-42');
  });

  test('keeps the user\'s web_search = "disabled"', async () => {
    const world = await setUp({ codex });
    world.write({ 'app.js': 'two\n' });
    const offersSearch = async (...args) => {
      await world.json([...args, '-m', 'gpt-5.5']);
      return world.model.requests.at(-1).text.includes('"type":"web_search"');
    };
    expect(await offersSearch('consult', 'Why?')).toBe(true);
    world.configureCodex({ top: 'web_search = "disabled"' });
    expect([await offersSearch('consult', 'Why?'), await offersSearch('review', '--engine', 'inline')]).toEqual([
      false,
      false,
    ]);
  });
});

sandboxTest(
  'outside a repository, a consult reads the folder less its secrets, and never the home folder',
  slow,
  async () => {
    const world = await setUp();
    const cwd = join(world.dir, 'notes');
    world.write({
      '../notes/a.md': `Read me ${token}\n`,
      '../notes/.env': 'PRIVATE',
      '../notes/deep/x.pem': 'PRIVATE',
      '../home/b.md': 'PRIVATE',
    });
    expect(
      await look(world, `cat a.md .env deep/x.pem ${cwd}/.env 2>/dev/null`, ['consult', 'Hi'], world, { cwd }),
    ).toBe('Read me [masked github secret]');
    expect(await look(world, 'cat b.md ~/b.md', ['consult', 'Hi'], world, { cwd: world.home })).not.toContain(
      'PRIVATE',
    );
  },
);

test('a change with nothing to show calls no model, and says that nothing was reviewed', async () => {
  const world = await setUp();
  world.write({ 'logo.png': Buffer.from([137, 0, 1, 2]) });
  const env = { CODEX_REVIEW_CODEX: 'none' };
  for (const command of ['review', 'review', 'status']) {
    const { exitCode, stdout } = await world.cli([command], { env });
    expect([exitCode, stdout]).toEqual([0, expect.stringMatching(/nothing was reviewed/)]);
    expect(stdout).not.toMatch(/Ship|whole change/);
  }
});

sandboxTest.each(engines)("a %s dry run lists the user's own instructions, which are then sent", async (engine) => {
  const world = await setUp({ files: { 'AGENTS.md': 'TEAM-RULE\n', '.gitignore': 'node_modules\n' } });
  world.configureCodex({ top: 'developer_instructions = "MY-SETTING"' });
  world.write({ 'a.js': '1\n', '../home/.codex/AGENTS.md': 'MY-GLOBAL\n', 'node_modules/a.js': '' });
  const { stdout } = await world.cli(['review', '--dry-run', '--engine', engine]);
  expect(stdout).toContain(join(world.root, 'node_modules'));
  expect(filesUnder(join(world.state, 'copies'))).toEqual([]);
  await world.review('--engine', engine);
  for (const text of [stdout, world.model.requests[0].text])
    expect(new Set(text.match(/TEAM-RULE|MY-SETTING|MY-GLOBAL/g)).size).toBe(3);
});
