import { expect, test } from 'vitest';
import { matchRemarks } from '../../lib/compare/match.js';
import { parseRemarks } from '../../lib/compare/parse.js';
import { answer, answering, finding } from '../support/reviewer.js';
import { setUp } from '../support/setup.js';
import { filler } from '../support/world.js';

test('compares every format with the last review, calls no model and leaves the log alone', async () => {
  const world = await setUp({ diffOnly: true });
  world.write({ 'app.js': filler(3000) });
  world.model.script = answering(
    answer([
      finding({ title: 'Null pointer when the cart is empty', line: 10 }),
      finding({ title: 'Race on save', line: 40 }),
    ]),
  );
  await world.review();
  const theirs = [
    { title: 'Empty cart crashes', path: 'app.js', line: 12 },
    { title: 'Unused import', path: 'other.js', line: 10 },
  ];
  world.write({
    '../claude.json': `\uFEFF${JSON.stringify(theirs, null, 2).replaceAll('\n', '\r\n')}`,
    '../claude.md': '# Review\r\n\r\n1. **Empty cart crashes** (`./app.js:12`)\r\n2. other.js:10 — Unused import\r\n',
    '../own.json': (await world.cli(['show', '--json'])).stdout,
    '../own.sarif': (await world.cli(['show', '--format', 'sarif'])).stdout,
  });
  const [log, calls] = [world.logText(), world.model.calls];
  for (const file of ['claude.json', 'claude.md']) {
    expect(await world.cli(['compare', `../${file}`])).toMatchObject({
      exitCode: 0,
      stdout: `CROSS-MODEL ANALYSIS:
  Both found:
    - Null pointer when the cart is empty (app.js:10); claude: Empty cart crashes
  Only Codex found:
    - Race on save (app.js:40)
  Only claude found:
    - Unused import (other.js:10)
  Agreement rate: 33% (1/3 unique findings overlap)`,
    });
  }
  for (const file of ['own.json', 'own.sarif'])
    expect((await world.json(['compare', `../${file}`])).agreement).toEqual({ shared: 2, total: 2, percent: 100 });
  expect([world.logText(), world.model.calls]).toEqual([log, calls]);
});

test.each([
  ['[{"title": "x", "path": ', /not valid JSON/],
  ['[{"path": "a.js"}]', /0.title/],
  ['{"comments": []}', /expected array/],
  ['Looks fine at 10:30.', /no list item with a path:line/],
  ['', /no list item/],
])('%j is refused, and not read as no findings', (text, message) => {
  expect(() => parseRemarks(text, 'file')).toThrow(message);
});

test('reads places as people write them', () => {
  const text = '- src\\a.js:3-5: One\n* [ ] Two at 10:30\n  - in `my dir/b.js:7`\n+ C:\\code\\c.js:9:2 Three';
  expect(parseRemarks(text, 'file').remarks.map(({ path, line, lineEnd }) => [path, line, lineEnd])).toEqual([
    ['src/a.js', 3, 5],
    ['my dir/b.js', 7, null],
    ['C:/code/c.js', 9, null],
  ]);
});

test('neighbours are paired by wording, one to one, and never across files', () => {
  const at = (line, title, path = 'a.js') => ({ title, path, line });
  const ours = [at(10, 'SQL injection in search'), at(11, 'Connection leak'), at(30, 'Off by one')];
  const theirs = [
    at(10, 'Leaked connections', '/repo/a.js'),
    at(11, 'Search allows SQL injection'),
    at(31, 'Typo'),
    at(30, 'Off by one', 'b.js'),
  ];
  const { both, onlyOurs } = matchRemarks(ours, theirs);
  expect([both.map((pair) => [pair.ours.line, pair.theirs.line]).sort(), onlyOurs]).toEqual([
    [
      [10, 11],
      [11, 10],
    ],
    [ours[2]],
  ]);
});

test.each([
  '```json\n[{"Title": "Crash", "path": "a.js", "line": "3"}]\n```\n',
  '// Mine\n[{"title": "Crash", "path": "a.js", "line": 3,},]',
  '\u001b[31m- a.js:3 Crash\u001b[0m',
])('%j reads like a clean file', (text) => {
  expect(parseRemarks(text, 'file').remarks).toMatchObject([{ title: 'Crash', path: 'a.js', line: 3 }]);
});
