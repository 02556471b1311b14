import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { parseCall } from '../../lib/file-tools/declarations.js';
import { runTool } from '../../lib/file-tools/tools.js';
import { createWorld, filler } from '../support/world.js';

const world = await createWorld({ files: { 'src/app.js': 'const old = 1;\n', 'gone.js': 'removed\n' } });
const content = createContent();
afterAll(() => world.close());

function createContent() {
  const base = world.git('rev-parse', 'HEAD');
  const outside = join(world.home, 'private.txt');
  world.write({ [outside]: 'PRIVATE\n' });
  symlinkSync(outside, join(world.root, 'absolute'));
  symlinkSync('../home/private.txt', join(world.root, 'climbing'));
  symlinkSync('src', join(world.root, 'source'));
  symlinkSync('loop', join(world.root, 'loop'));
  const head = world.commit({
    'gone.js': null,
    'src/app.js': 'const one = 1;\nconst two = 2;\nconst three = 3;\nexport { one };\n',
    'src/[id]/page.tsx': 'route\n',
    'app/(auth)/c++.h': 'header\n',
    'app/[...slug]/title.txt': '日本\n',
    'huge.sql': 'x'.repeat(33 * 1024 ** 2),
    'src/windows.cs': '\uFEFFfirst\r\nsecond\r\n',
    'packages/lib/index.js': 'WORKSPACE\n',
    'logo.png': Buffer.from([137, 0, 1, 2]),
    'long.txt': filler(60_000),
    'min.js': `${'x'.repeat(5000)}NEEDLE${'y'.repeat(5000)}`,
    '--output=x': 'dashes\n',
    empty: '',
  });

  const modules = join(world.dir, 'checkout/node_modules');
  world.write({
    [`${modules}/.pnpm/dep@1/index.js`]: 'INSTALLED\n',
    [`${modules}/cloned/.git/config`]: 'PRIVATE\n',
    [`${modules}/../local.yaml`]: 'PRIVATE\n',
  });
  mkdirSync(`${modules}/odd`);
  symlinkSync('.pnpm/dep@1', `${modules}/dep`);
  symlinkSync(world.home, `${modules}/odd/home`);
  symlinkSync('..', `${modules}/odd/cycle`);
  execFileSync('mkfifo', [`${modules}/odd/pipe`]);
  return {
    root: world.root,
    copy: world.root,
    commits: { head, base },
    folders: [{ path: 'node_modules', target: modules }],
    workspaceLinks: [{ path: 'node_modules/@demo/lib', target: 'packages/lib' }],
  };
}

async function call(tool, args) {
  const parsed = parseCall(tool, args);
  return typeof parsed === 'string' ? { text: parsed, isError: true } : runTool(content, parsed);
}

test.each([
  [{ path: 'src/app.js', start: 2, end: 3 }, '2 const two = 2;\n3 const three = 3;'],
  [{ path: './src/app.js', start: 4, end: 99, version: null }, '4 export { one };'],
  [{ path: 'src/app.js', version: 'base' }, '1 const old = 1;'],
  [{ path: 'gone.js', version: 'base' }, '1 removed'],
  [{ path: 'source/app.js', end: 1 }, '1 const one = 1;'],
  [{ path: 'src/windows.cs' }, '1 first\n2 second'],
  [{ path: '--output=x' }, '1 dashes'],
  [{ path: 'empty' }, '[The file is empty.]'],
  [{ path: 'node_modules/dep/index.js' }, '1 INSTALLED'],
  [{ path: 'node_modules/@demo/lib/index.js' }, '1 WORKSPACE'],
])('read_file %j', async (args, text) => {
  expect(await call('read_file', args)).toEqual({ text, isError: false });
});

test("read_file takes a path that starts with the reviewer's folder", async () => {
  expect((await call('read_file', { path: join(world.root, 'src/app.js'), end: 1 })).text).toBe('1 const one = 1;');
});

test.each([
  [{ pattern: '\\bone\\b', globs: ['*.js'] }, 'src/app.js:1:const one = 1;\nsrc/app.js:4:export { one };'],
  [
    { pattern: 'two', context: 1, globs: ['src'] },
    'src/app.js-1-const one = 1;\nsrc/app.js:2:const two = 2;\nsrc/app.js-3-const three = 3;',
  ],
  [{ pattern: '(?i)CONST[[:space:]]+OLD', version: 'base', globs: 'src' }, 'src/app.js:1:const old = 1;'],
  [{ pattern: 'second$', globs: ['src'] }, 'src/windows.cs:2:second'],
  [{ pattern: 'route', globs: ['src/[id]/page.tsx'] }, 'src/[id]/page.tsx:1:route'],
  [{ pattern: 'INSTALLED', globs: ['node_modules/dep/**'] }, 'node_modules/dep/index.js:1:INSTALLED'],
  [{ pattern: 'INSTALLED' }, expect.stringMatching(/^No matches.*glob names their folder: node_modules/s)],
  [{ pattern: '\\A\\x{65E5}\\p{L}\\z', globs: ['app'] }, 'app/[...slug]/title.txt:1:日本'],
  [{ pattern: 'INSTALLED', globs: ['{node_modules,src}/**'] }, 'node_modules/dep/index.js:1:INSTALLED'],
  [{ pattern: '^[^]]*two', globs: ['src'] }, 'src/app.js:2:const two = 2;'],
  [{ pattern: '[] ]one ', globs: ['src'] }, 'src/app.js:1:const one = 1;\nsrc/app.js:4:export { one };'],
  [{ pattern: 'export { one', globs: ['src'] }, 'src/app.js:4:export { one };'],
  [{ pattern: 'one\\|two', globs: ['src'] }, expect.stringMatching(/^No matches.*are literal/s)],
  [{ pattern: 'x', globs: ['*.sql'] }, expect.stringMatching(/Not searched.*huge\.sql/)],
  [{ pattern: 'NEEDLE', globs: ['*.js'] }, expect.stringMatching(/^min\.js:1:…x{100}NEEDLEy+…$/)],
])('search %j', async (args, text) => {
  expect(await call('search', args)).toEqual({ text, isError: false });
});

test.each([
  [['src/', '!*.cs'], 'src/[id]/page.tsx\nsrc/app.js'],
  [['app/(auth)/**'], 'app/(auth)/c++.h'],
  [['app/[...slug]/*.txt'], 'app/[...slug]/title.txt'],
  [['node_modules/@demo/lib/**'], 'packages/lib/index.js'],
  [['c++.h'], 'app/(auth)/c++.h'],
  [['*.{cs,png}'], 'logo.png\nsrc/windows.cs'],
  [['node_modules'], 'node_modules/dep/index.js'],
])('list_files %j', async (globs, text) => {
  expect(await call('list_files', { globs })).toEqual({ text, isError: false });
});

test('a long file comes in pages that add up to all of it', async () => {
  const lines = [];
  let pages = 0;
  for (let start = 1; start > 0; pages++) {
    const { text } = await call('read_file', { path: 'long.txt', start });
    lines.push(...text.match(/(?<=^\d+ ).*/gm));
    start = Number(/call again with start=(\d+)/.exec(text)?.[1] ?? 0);
  }
  expect(pages).toBe(3);
  expect(`${lines.join('\n')}\n`).toBe(filler(60_000));
});

test('a search with too many matches says how to get the rest', async () => {
  const { text } = await call('search', { pattern: 'compute' });
  expect(text).toMatch(/\[Cut off in long\.txt\. For the rest, narrow/);
  expect(text.length).toBeLessThan(25_000);
});

test.each([
  'absolute',
  'climbing',
  'loop',
  '../home/private.txt',
  'src/../../home/private.txt',
  '/etc/passwd',
  '.git/config',
  'node_modules/../local.yaml',
  'node_modules/odd/home/private.txt',
  'node_modules/odd/cycle/../../../local.yaml',
  'node_modules/cloned/.git/config',
  'node_modules/odd/pipe',
  'node_modules/a\0b',
  'HEAD:src/app.js',
])('%j cannot be read, searched or listed', async (path) => {
  expect(await call('read_file', { path })).toMatchObject({ isError: true, text: expect.stringMatching(/^.{9,120}$/) });
  expect((await call('search', { pattern: 'PRIVATE|root|core', globs: [path] })).text).not.toMatch(/:\d+:/);
});

test('a link out of a dependency folder does not tell what exists behind it', async () => {
  const existing = await call('read_file', { path: 'node_modules/odd/home/private.txt' });
  expect(existing).toEqual(await call('read_file', { path: 'node_modules/odd/home/nothing.txt' }));
});

test.each([
  ['read_file', {}, /^path: /],
  ['read_file', { path: 'src' }, /use list_files/],
  ['read_file', { path: 'logo.png' }, /binary/],
  ['read_file', { path: 'src/app.js', start: 9 }, /ends at line 4/],
  ['read_file', { path: 'src/app.js', start: 3, end: 2 }, /end is before start/],
  ['read_file', { path: 'src/app.js', start: -1 }, /^start: /],
  ['read_file', { path: 'src/app.js', version: 'HEAD~1' }, /^version: /],
  ['read_file', { path: 'src/app.js', version: 'reviewed' }, /no version "reviewed"/],
  ['read_file', { path: 'src/app.js', lines: '1-2' }, /lines/],
  ['search', { pattern: 'total(' }, /not a valid.*Unterminated group/],
  ['search', { pattern: 'x'.repeat(5000) }, /^pattern: /],
  ['search', { pattern: '\\Qa.b\\E' }, /\\Q is not supported/],
  ['write_file', {}, /no such tool/],
])('a bad call of %s gets a short error (%#)', async (tool, args, message) => {
  const reply = await call(tool, args);
  expect(reply).toMatchObject({ isError: true, text: expect.stringMatching(message) });
  expect(reply.text.length).toBeLessThan(200);
});
