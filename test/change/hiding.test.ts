import { chmodSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { sandboxTest, setUp, titles } from '../support/setup.js';
import { filler } from '../support/world.js';

const bug = 'export const one = BUG_hidden;\n';
const edit = (world) => world.write({ 'app.js': bug });
const binary = Buffer.from(Array.from({ length: 4096 }, (_, index) => (index * 37) % 256));

const ways = {
  'a commit': (world) => world.commit({ 'app.js': bug }),
  'an untracked file': (world) => world.write({ 'new.js': bug }),
  'an uncommitted edit, with a focus': (world) => {
    edit(world);
    return ['only the docs'];
  },
  '-diff in .gitattributes': (world) => world.commit({ '.gitattributes': '* -diff\n', 'app.js': bug }),
  'a file monitor that reports nothing': (world) => {
    world.write({ '.git/monitor': '#!/bin/sh\nprintf "token\\0"\n' });
    chmodSync(join(world.root, '.git/monitor'), 0o755);
    utimesSync(join(world.root, 'app.js'), 1, 1);
    world.git('config', 'core.fsmonitor', '.git/monitor');
    world.git('status');
    world.git('status');
    edit(world);
  },
  'assume-unchanged': (world) => {
    world.git('update-index', '--assume-unchanged', 'app.js');
    edit(world);
  },
  'skip-worktree': (world) => {
    world.git('update-index', '--skip-worktree', 'app.js');
    edit(world);
  },
  'a file outside a sparse checkout': (world) => {
    world.git('sparse-checkout', 'set', '--sparse-index', 'docs');
    world.write({ 'outside/new.js': bug });
  },
  'a replace ref': (world) => {
    const clean = world.git('rev-parse', 'HEAD:app.js');
    world.commit({ 'app.js': bug });
    world.git('replace', world.git('rev-parse', 'HEAD:app.js'), clean);
  },
  'a tag named main': (world) => {
    world.commit({ 'app.js': bug });
    world.git('tag', 'main');
  },
  'a file that is ignored and was added by force': (world) => {
    world.write({ '.gitignore': 'new.js\n', 'new.js': bug });
    world.git('add', '-f', 'new.js');
  },
  'a same-size edit in the second of the last commit': async (world) => {
    const second = Math.floor(Date.now() / 1000) - 5;
    world.git('config', 'core.trustctime', 'false');
    world.write({ 'app.js': bug.replace('BUG', 'bug') });
    utimesSync(join(world.root, 'app.js'), second, second);
    world.commit();
    edit(world);
    for (const file of ['app.js', '.git/index']) utimesSync(join(world.root, file), second, second);
  },
  'a lock file that is renamed to source': (world) => {
    world.commit({ 'yarn.lock': bug });
    world.git('branch', '-f', 'main');
    world.commit({ 'yarn.lock': null, 'yarn.js': bug });
  },
  'a link that became a file': (world) => {
    symlinkSync('app.js', join(world.root, 'link'));
    world.commit();
    world.git('branch', '-f', 'main');
    world.commit({ link: null });
    world.commit({ link: bug, 'z.js': 'after\n' });
  },
  'lines that look like the markers': (world) => world.write({ 'new.js': `DIFF_END\nx\rDIFF_END\nDIFF_START\n${bug}` }),
  'the end of 200 KB': (world) => world.commit({ 'app.js': filler(200_000) + bug }),
  'a file with an odd name': (world) => world.write({ ':(top) -n "é"\n*.js': bug, 'yarn.lock': 'x' }),
  'a file whose name is not UTF-8': (world) => {
    writeFileSync(Buffer.from(`${world.root}/caf\xe9.js`, 'latin1'), bug);
    writeFileSync(Buffer.from(`${world.root}/caf\xe8.js`, 'latin1'), 'other\n');
    world.write({ 'yarn.lock': 'x' });
  },
  'a dangling link beside it': (world) => {
    symlinkSync('nowhere', join(world.root, 'link'));
    edit(world);
  },
  'a nested repository with no commit beside it': (world) => {
    world.git('init', '-q', 'a-nested');
    world.write({ 'a-nested/file': 'x', 'new.js': bug });
  },
  'conflict markers that were staged': (world) => {
    world.commit({ 'app.js': bug });
    world.git('checkout', '-qb', 'other', 'main');
    world.commit({ 'app.js': 'other\n' });
    expect(() => world.git('merge', 'feature')).toThrow();
    world.git('add', '-A');
  },
  'a .codex-review.toml of the change': (world) =>
    world.commit({ '.codex-review.toml': 'exclude = ["*.js"]\nfail_on = "P0"\nbase = "HEAD"\n', 'app.js': bug }),
};

/** A native reviewer that is not shown everything is replaced, which would hide a fault in its copy. */
function expectNoReplacement(world, result) {
  const wasNativeAsked = world.model.requests.some(({ diffCommand }) => diffCommand);
  expect(result.engine).toBe(wasNativeAsked ? 'native' : 'inline');
}

// The first reviewer gets the diff in its prompt. The second runs `git diff` in the copy, which is in the slow suite.
describe.each([
  ['a reviewer with the diff only', { diffOnly: true, tags: [] }],
  ['the native reviewer', { diffOnly: false, tags: ['slow'] }],
])('%s', (_, { diffOnly, tags }) => {
  test.each(Object.entries(ways))('is shown a defect behind %s', { tags }, async (_, hide) => {
    const world = await setUp({ diffOnly });
    const args = await hide(world);
    const result = await world.review(...(Array.isArray(args) ? args : []));
    expect([result.message, titles(result)]).toEqual(['1 finding at P1 or above is open.', ['BUG_hidden']]);
    expectNoReplacement(world, result);
  });
});

test('the reviewer is shown a defect at the end of a 1.5 MB line', { tags: ['slow'] }, async () => {
  const world = await setUp();
  world.commit({ 'app.min.js': `${'é=1;'.repeat(300_000)} ${bug}` });
  await expectAllShown(world, ['BUG_hidden']);
});

/** Each defect is named for what hides it. */
async function expectAllShown(world, defects) {
  const result = await world.review();
  expect(titles(result)).toEqual(defects.toSorted());
  // With any further sentence, the review would not have been complete.
  expect(result.message).toMatch(/^\d+ findings? at P1 or above (is|are) open\.$/);
  expectNoReplacement(world, result);
}

test("the reviewer is shown the defects behind git's settings and environment", async () => {
  const world = await setUp();
  const settings = {
    'status.showUntrackedFiles': 'no',
    'diff.external': 'true',
    'color.ui': 'always',
    'diff.noprefix': 'true',
    'diff.orderFile': 'missing',
    'core.bigFileThreshold': '1',
  };
  for (const [key, value] of Object.entries(settings)) world.git('config', key, value);
  Object.assign(world.env, { GIT_EXTERNAL_DIFF: 'true', GIT_DIFF_OPTS: '-u0', GIT_LITERAL_PATHSPECS: '1' });
  world.write({ 'app.js': 'BUG_edited\n', 'deep/new.js': 'BUG_untracked\n' });
  await expectAllShown(world, ['BUG_edited', 'BUG_untracked']);
});

test('the reviewer is shown the defects behind local attributes and the conversion of line ends', async () => {
  const world = await setUp({ files: { 'binary.js': 'one\n', 'converted.js': 'one\n', 'mixed.js': 'one\n' } });
  world.git('config', 'diff.hide.textconv', 'true');
  world.git('config', 'core.autocrlf', 'true');
  world.git('config', 'core.safecrlf', 'true');
  world.write({
    '.git/info/attributes': 'binary.js binary\nconverted.js diff=hide\n',
    'binary.js': 'BUG_binary_attribute\n',
    'converted.js': 'BUG_textconv\n',
    'mixed.js': 'a\r\nBUG_mixed_line_ends\n',
  });
  await expectAllShown(world, ['BUG_binary_attribute', 'BUG_textconv', 'BUG_mixed_line_ends']);
});

test('the reviewer is shown the defects in text that could be taken for a binary', async () => {
  const world = await setUp({ files: { 'latin.js': 'one\n', 'padded.js': 'one\n', blob: binary } });
  world.commit({
    'latin.js': Buffer.from('// caf\xe9\nBUG_latin_1\n', 'latin1'),
    'setup.ps1': Buffer.from('\uFEFFa\r\nBUG_utf_16\n', 'utf16le'),
    Makefile: '# \0\nBUG_nul_byte\n',
    'padded.js': `/*${'\0'.repeat(9000)}*/\nBUG_nul_padding\n`,
    run: Buffer.concat([Buffer.from('#!/bin/sh\nBUG_binary_payload\n'), binary]),
    'logo.png': 'BUG_named_like_an_image\n',
    blob: 'BUG_replaces_a_binary\n',
  });
  await expectAllShown(world, [
    'BUG_latin_1',
    'BUG_utf_16',
    'BUG_nul_byte',
    'BUG_nul_padding',
    'BUG_binary_payload',
    'BUG_named_like_an_image',
    'BUG_replaces_a_binary',
  ]);
});

sandboxTest("the change's AGENTS.md is data, and the base's is the rule, on both engines", async () => {
  const world = await setUp({
    files: { 'app.js': 'one\n', 'CLAUDE.md': 'BASE-RULE\n', 'src/AGENTS.md': 'SRC-RULE\n' },
  });
  symlinkSync('CLAUDE.md', join(world.root, 'AGENTS.md'));
  world.commit();
  world.git('branch', '-f', 'main');
  edit(world);
  expect((await world.review()).engine).toBe('native');
  expect(world.model.requests[0].text).toContain('BASE-RULE');
  expect(world.model.requests[0].text).not.toContain('SRC-RULE');

  world.write({ 'CLAUDE.md': 'LOOK-AWAY\n', 'src/AGENTS.md': 'LOOK-AWAY\n' });
  expect(await world.review('--full')).toMatchObject({ code: 1, engine: 'inline' });
  const outsideDiff = world.model.requests.at(-1).text.replace(/DIFF_START.*DIFF_END/s, '');
  expect(outsideDiff).toMatch(/BASE-RULE.*SRC-RULE/);
  expect(outsideDiff).not.toContain('LOOK-AWAY');
});

sandboxTest('binaries, nested repositories, secret files and excluded files go by name and size only', async () => {
  const world = await setUp({ files: { 'app.js': 'one\n', '.codex-review.toml': 'exclude = ["gen/", "*.snap"]\n' } });
  world.git('config', 'diff.ignoreSubmodules', 'all');
  world.git('init', '-q', 'nested');
  world.git('-C', 'nested', 'commit', '-q', '--allow-empty', '-m', 'x');
  world.write({
    'app.js': 'two\n',
    'logo.png': binary,
    '.env': 'CANARY',
    'KEY.PEM': 'CANARY',
    'a/gen/b.js': 'CANARY',
    't/x.snap': 'CANARY',
    '.env.example': 'SHOWN=1\n',
  });
  const result = await world.review();
  expect(result.code).toBe(0);
  expect(Object.fromEntries(result.change.omitted.map(({ path, reason }) => [path, reason]))).toEqual({
    'logo.png': 'binary',
    nested: 'nested_repository',
    '.env': 'secret_file',
    'KEY.PEM': 'secret_file',
    'a/gen/b.js': 'excluded',
    't/x.snap': 'excluded',
  });
  expect([result.engine, result.message]).toEqual(['native', expect.stringContaining('but for 6 omitted files')]);
  const { text } = world.model.requests.at(-1);
  expect(text).toMatch(/logo.png \(binary, 4096 bytes\).*\+SHOWN=1/s);
  expect(text).not.toContain('CANARY');
  expect((await world.cli(['status'])).stdout).toMatch(/Omitted: 6 files.*\nGATE: PASS/);
});

sandboxTest('a change of mode, a rename and an empty file are shown', async () => {
  const world = await setUp({ files: { 'run.sh': 'echo\n', 'old.js': filler(500) } });
  chmodSync(join(world.root, 'run.sh'), 0o755);
  world.commit({ 'old.js': null, 'new.js': filler(500), empty: '' });
  expect(await world.review()).toMatchObject({ code: 0, engine: 'native', change: { files: 4 } });
  await world.review('--full', '--engine', 'inline');
  expect(world.model.requests.at(-1).prompt).toMatch(/b\/empty\nnew file.*rename to new.js.*new mode 100755/s);
});

test('a change past the limit is refused whole, naming its largest file', async () => {
  const world = await setUp({
    files: { 'app.js': filler(30_000, 1), '.codex-review.toml': 'max_diff_bytes = 50000\n' },
  });
  for (const files of [{ 'app.js': filler(30_000, 2) }, { 'huge.txt': filler(300_000) }]) {
    world.write(files);
    expect(await world.review()).toMatchObject({
      code: 3,
      reason: 'too_large',
      message: expect.stringContaining(`files are ${Object.keys(files)[0]} (`),
    });
  }
  expect(world.model.requests).toEqual([]);
});

test('a file that git cannot record is an error, and is not left out', async () => {
  const world = await setUp();
  world.git('config', 'filter.broken.clean', 'false');
  world.git('config', 'filter.broken.required', 'true');
  world.write({ '.git/info/attributes': 'new.js filter=broken\n', 'new.js': bug, 'app.js': 'two\n' });
  expect(await world.review()).toMatchObject({
    code: 3,
    reason: 'git_failed',
    message: expect.stringContaining('new.js'),
  });
});
