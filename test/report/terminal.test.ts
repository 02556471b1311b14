import { stripVTControlCharacters } from 'node:util';
import { expect, test } from 'vitest';
import { createProgram } from '../../lib/cli/program.js';
import { createTranscript, readEvent } from '../../lib/codex/events.js';
import { toFinding } from '../../lib/log/formats/common.js';
import { renderShort } from '../../lib/report/findings.js';
import { renderHtml } from '../../lib/report/html.js';
import { terminalOf } from '../../lib/report/terminal.js';
import { renderText } from '../../lib/report/text.js';
import { Problem } from '../../lib/schema/reasons.js';
import { createResult, verdictOf } from '../../lib/schema/result.js';

const longLine = `const total = ${'first + '.repeat(15)}last;`;
const finding = (number, fields = {}) =>
  toFinding({
    id: `f000000000${number}`,
    priority: number,
    title: `Title ${number}`,
    body: '',
    path: 'src/a.js',
    line_start: 3,
    line_end: 3,
    state: 'open',
    new: true,
    dismissal: null,
    patch_incorrect: true,
    ...fields,
  });
const failed = (fields = {}) =>
  createResult({
    id: 'run',
    mode: 'review',
    verdict: 'fail',
    reason: null,
    message: 'Open.',
    recommendation: 'Fix it because it is wrong.',
    next: 'codex-review review --base parent',
    fail_on: 'auto',
    output: 'Part 1: One.\n\nPart 2: Two.',
    findings: [finding(0, { state: 'fixed' }), finding(3), finding(2), finding(1)],
    usage: {
      input_tokens: 2000,
      cached_input_tokens: 0,
      cache_write_input_tokens: 0,
      output_tokens: 100,
      cost_usd: 0.02,
    },
    ...fields,
  });
const inTerminal = (result, color = false) => renderText(result, { now: 0, color, terminal: terminalOf(80, 'src/') });
const inPipe = (result) => renderText(result, { now: 0, color: false });

test('findings come first, each marked as blocking or advice, and the footer has two lines', () => {
  expect(inTerminal(failed())).toBe(`a.js:3: [P1] Title 1
  blocking, new, id f0000000001

a.js:3: [P2] Title 2
  blocking because Codex calls the patch incorrect, new, id f0000000002

a.js:3: [P3] Title 3
  advice, new, id f0000000003

a.js:3: [P0] Title 0 (fixed, f0000000000)

Codex says
  Part 1: One.

  Part 2: Two.

FAIL  2 blocking, 1 advice, 1 fixed · 2,100 tokens, about $0.02
Next: codex-review fix --base parent
`);
});

test('a pipe keeps the lines that programs read, and calls only a P0 or P1 critical', () => {
  expect(inPipe(failed())).toMatch(
    /^CODEX SAYS.*^src\/a.js:3: \[P1\].*Part 1.*^GATE: FAIL \(2 blocking findings\).*\nRecommendation: /ms,
  );
  expect(inPipe(failed({ findings: [finding(1)] }))).toContain('GATE: FAIL (1 critical finding)');
});

test('prose is rendered and wrapped, and code is neither wrapped nor cut', () => {
  const body = `**Trigger:** ${'word '.repeat(12)}\`a b c d\` in __init__ and a*b*c.\n- item\n\`\`\`js\n${longLine}\n\`\`\``;
  const excerpt = { start: 2, lines: [longLine, longLine] };
  const rows = stripVTControlCharacters(inTerminal(failed({ findings: [finding(1, { body, excerpt })] }), true)).split(
    '\n',
  );
  expect(rows.filter(({ length }) => length > 80)).toEqual([`  > 3 │ ${longLine}`, `      ${longLine}`]);
  expect(rows.join('\n')).toMatch(/\n {2}Trigger: word.*\sa b c d\s+in __init__ and a\*b\*c.\n {2}• item\n/s);
});

test('an interrupt is named once', () => {
  const result = createResult({ id: 'run', mode: 'review', ...verdictOf(new Problem('interrupted')) });
  for (const text of [inTerminal(result), inPipe(result)]) expect(text.match(/interrupted/gi)).toHaveLength(1);
});

test('the short format has one line for each open finding, whatever its title has in it', () => {
  const findings = [
    finding(3, { path: null, line_start: null }),
    finding(1, { title: 'Two\nlines' }),
    finding(0, { state: 'fixed' }),
  ];
  expect(renderShort(failed({ findings }), '')).toBe(
    'src/a.js:3: P1 Two lines [f0000000001]\n.:1: P3 Title 3 [f0000000003]\n',
  );
});

test('HTML has the blocking findings first, and the fixed ones last', () => {
  expect(renderHtml(failed(), { patches: [], rounds: [] }, 0).match(/Title \d/g)).toEqual([
    'Title 1',
    'Title 2',
    'Title 3',
    'Title 0',
  ]);
});

test.each([
  [`/bin/bash -lc "rg 'a b' src"`, "rg 'a b' src"],
  ['/bin/zsh -c ls', 'ls'],
  ['git status', 'git status'],
])('progress shows %s as %s', (command, shown) => {
  const event = JSON.stringify({ type: 'item.started', item: { type: 'command_execution', command } });
  expect(readEvent(createTranscript(), event)?.text).toBe(`running ${shown}`);
});

test('the help starts with examples, groups the commands and hides hook', () => {
  const help = createProgram(() => {}).helpInformation();
  expect(help).toMatch(/Examples:.*Review and fix.*\n {2}fix .*Set up:/s);
  expect(help).not.toMatch(/^ {2}hook/m);
});
