import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { leaveOutData, restoreLineNumbers } from '../../lib/change/embedded.js';
import { describeOmissions, listChangedFiles } from '../../lib/prompt/file-lists.js';
import { diffIn } from '../support/reviewer.js';
import { setUp } from '../support/setup.js';
import { filler } from '../support/world.js';

const withHeader = (header) => Buffer.concat([Buffer.from(header), randomBytes(20_000)]);
const omitted = ({ change }) => change.omitted.map(({ path, reason }) => `${path} ${reason}`);
const lastPrompt = (world) => world.model.requests.at(-1).prompt;

function notebook(code, rows, run) {
  const table = { data: { 'text/html': Array.from({ length: rows }, (_, row) => `<tr><td>${row * run}</td></tr>\n`) } };
  const cells = [
    { execution_count: run, outputs: [table], source: ['frame = load()\n'] },
    {
      execution_count: run + 1,
      outputs: [{ data: { 'application/vnd.plotly.v1+json': { x: [run] } } }],
      source: [code],
    },
  ];
  return JSON.stringify({ cells, metadata: { widgets: { state: run } } }, null, 1);
}

test('binary and encrypted files are omitted, whatever they start with or are called', async () => {
  const world = await setUp({ diffOnly: true });
  world.write({
    'bun.lockb': withHeader('#!/usr/bin/env bun\nbun-lockfile-format-v0\n'),
    'tool.pyz': withHeader('#!/usr/bin/env python3\nPK\x03\x04'),
    'config/production.yml': withHeader('\0GITCRYPT\0'),
    'file-lock.js': Buffer.from('\0GITCRYPT\0\xff\nconst total = call(BUG_hidden);\n', 'latin1'),
    'Main.kt': '/*\0\0\0\0*/run(it)\n',
  });
  const result = await world.review();
  expect(result).toMatchObject({ code: 1 });
  expect(omitted(result)).toEqual(['bun.lockb binary', 'config/production.yml binary', 'tool.pyz binary']);
  expect(lastPrompt(world)).not.toContain('lock files');
});

test("a notebook's source is reviewed without its outputs, and findings have their real lines", async () => {
  const world = await setUp({ diffOnly: true, files: { 'a.ipynb': notebook('plot(x)', 3000, 1) } });
  const edited = notebook('plot(BUG_axis)', 5000, 7);
  world.write({ 'a.ipynb': edited });
  const result = await world.review();
  expect(diffIn(world.model.requests.at(-1)).match(/^[+-] .*/gm)).toEqual(['-    "plot(x)"', '+    "plot(BUG_axis)"']);
  expect(omitted(result)).toEqual(['a.ipynb embedded_data']);
  expect(edited.split('\n')[result.findings[0].line_start - 1]).toContain('BUG_axis');

  world.write({ 'a.ipynb': notebook('plot(BUG_axis)', 10, 9) });
  expect(await world.status()).toMatchObject({ findings: [{ line_start: expect.toSatisfy((line) => line < 50) }] });
  world.git('checkout', '-q', '.');
  world.git('checkout', '-qb', 'rerun');
  world.write({ 'a.ipynb': notebook('plot(x)', 10, 9) });
  expect(await world.review()).toMatchObject({ code: 0, nothing_reviewed: true });
});

test.each([
  ['as Jupyter saves it', (text) => text],
  ['with a BOM and CRLF', (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`],
  ['on one line', (text) => JSON.stringify(JSON.parse(text))],
])('the outputs of a notebook are left out %s', (_, save) => {
  const text = save(notebook('run("outputs": [KEPT])', 3, 1));
  const restored = restoreLineNumbers(leaveOutData('a.ipynb', text));
  const lineOf = (within) => within.split('\n').findIndex((line) => line.includes('KEPT'));
  expect(restored).not.toMatch(/<tr>|plotly|state/);
  expect(lineOf(restored)).toBe(lineOf(text));
});

test('a notebook that is not valid JSON is shown as it is', () => {
  const text = notebook('x', 3, 1).replace('"source"', '<<<<<<< HEAD\n"source"');
  expect(leaveOutData('a.ipynb', text).text).toBe(text);
});

test('the names of 20,000 excluded files do not fill the prompt', () => {
  const paths = Array.from({ length: 20_000 }, (_, index) => `vendor/sdk/models/some_generated_model_${index}.go`);
  const files = {
    entries: [...paths, 'main.go', '.env'].map((path) => ({ path, from: '', to: '100644:a' })),
    omitted: [
      ...paths.map((path) => ({ path, reason: 'excluded', bytes: 9 })),
      { path: '.env', reason: 'secret_file', bytes: 9 },
    ],
    hasLockFile: false,
  };
  const text = listChangedFiles(files) + describeOmissions(files);
  expect(text).toMatch(/\+main\.go.*\.env \(secret file.*19,950 more files in vendor\/sdk\/ \(excluded\)/s);
  expect(text.length).toBeLessThan(8000);
});

test.each([
  [
    'a rewritten file, and not a larger one with a small edit',
    { 'rewritten.js': filler(30_000, 2), 'large.js': `${filler(150_000, 3)}x\n` },
  ],
  [
    'a new file, and not a larger one with a small edit',
    { 'new.js': filler(60_000), 'large.js': `${filler(150_000, 3)}x\n` },
  ],
  ['a notebook', { 'a.ipynb': notebook(filler(60_000), 1, 1) }],
])('too_large first names %s', async (_, files) => {
  const config = 'max_diff_bytes = 50000\n';
  const world = await setUp({
    diffOnly: true,
    files: { 'rewritten.js': filler(30_000, 1), 'large.js': filler(150_000, 3), '.codex-review.toml': config },
  });
  world.write(files);
  expect(await world.review()).toMatchObject({
    reason: 'too_large',
    message: expect.stringContaining(`files are ${Object.keys(files)[0]} (`),
  });
});

test.each([
  ['credentials.json', (text) => text],
  ['api.gen.js', (text) => text],
  ['padded.dat2', (text) => `${'\0'.repeat(500)}\n${text}`],
])('include brings %s back, with the edits that earlier reviews omitted', async (path, wrap) => {
  const world = await setUp({ diffOnly: true, files: { '.gitattributes': '*.gen.js linguist-generated\n' } });
  world.commit({ 'a.js': filler(3000), [path]: wrap('call(BUG_early);\n') });
  expect(await world.review()).toMatchObject({ code: 0, change: { omitted: [{ path }] } });

  world.write({ [`${world.state}/config.toml`]: `include = ["${path}"]\n` });
  expect(await world.status()).toMatchObject({ reason: 'not_covered' });
  world.commit({ [path]: wrap('call(BUG_early);\ncall(later);\n') });
  expect(await world.review()).toMatchObject({ code: 1, incremental: true, change: { omitted: [] } });
  expect(await world.status()).toMatchObject({ code: 1, change: { omitted: [] } });
});
