import picocolors from 'picocolors';
import { type Finding, isBlocking, type Preview, type Result } from '../core/result.js';
import { count, nameSome, shorten } from '../core/words.js';
import { block, line, plain } from './escape.js';
import {
  baseOf,
  blockingFindings,
  briefOf,
  formatCost,
  outcomeOf,
  qualifiersOf,
  rangeOf,
  spendOf,
  stateOf,
  tagOf,
  titleOf,
} from './summary.js';

export interface TextOptions {
  now: number;
  color: boolean;
}

const rule = '═'.repeat(60);
// A host shows about 10,000 characters of a failing command, taken from its head and its tail.
const longReport = 8000;

export function renderText(result: Result, { now, color }: TextOptions): string {
  const paint = picocolors.createColors(color);
  const base = baseOf(result);
  const head = base === null ? [] : [`Base: ${line(base)}`];
  const qualifiers = (most: number): string[] =>
    qualifiersOf(result, now, most).map(([label, text]) => `${label}: ${line(text)}`);
  if (result.preview)
    return join([
      ...head,
      ...qualifiers(Number.POSITIVE_INFINITY),
      ...renderPreview(result, result.preview),
      line(result.message),
    ]);
  if (result.verdict === 'skipped')
    return join([...result.notes.map((note) => `Note: ${line(note)}`), line(`Skipped: ${result.message}`)]);
  if (result.verdict === 'error' || result.mode === 'dismiss') return join([`codex-review: ${line(result.message)}`]);

  const findings = result.findings.map((finding) =>
    renderFinding(finding, isBlocking(finding, result.fail_on) ? paint.red : paint.bold),
  );
  // The recommendation of a consult closes the report, and need not stand twice.
  const output = result.output.replace(/\n+[*_#> ]*Recommendation[*_]*:[*_]* *(.+)$/i, (all, advice) =>
    advice === result.recommendation ? '' : all,
  );
  const said = [block(output), ...findings].filter(Boolean).join('\n\n');
  const body =
    result.mode === 'status'
      ? [...renderChain(result), said]
      : said
        ? [`CODEX SAYS (${titleOf(result)}):`, rule, said, rule]
        : [];

  const isGated = result.fail_on !== null || result.mode === 'review' || result.mode === 'status';
  const outcome = result.verdict === 'done' ? '' : `${isGated ? 'GATE' : 'RESULT'}: ${outcomeOf(result)}`;
  const tint = result.verdict === 'pass' ? paint.green : paint.red;
  const spend = result.mode === 'status' ? '' : spendOf(result);
  const gap = outcome && spend ? ' '.repeat(Math.max(3, 30 - outcome.length)) : '';
  const explained = result.verdict === 'unverified' || (result.mode === 'status' && result.verdict === 'fail');
  const closing = [
    ...(explained ? [line(result.message) + (result.reason ? ` [${result.reason}]` : '')] : []),
    (outcome && paint.bold(tint(outcome))) + gap + spend,
    `Recommendation: ${line(result.recommendation)}`,
  ];

  const whole = join([...head, ...body, ...qualifiers(50), ...closing]);
  if (whole.length <= longReport) return whole;
  const blocking = blockingFindings(result);
  const brief = blocking.slice(0, 20).map((finding) => `  ${shorten(line(briefOf(finding)), 140)}`);
  const rest = blocking.length > brief.length ? [`  and ${blocking.length - brief.length} more`] : [];
  const command = result.mode === 'status' ? 'codex-review status --json' : `codex-review show ${result.id}`;
  const recap = brief.length > 0 ? ['Blocking findings in brief:', ...brief, ...rest] : [];
  const counts = qualifiersOf(result, now, 0).flatMap(([label, text]) =>
    ['Omitted', 'Dismissed'].includes(label) ? `${label}: ${/^[\d,]+/.exec(text)}` : [],
  );
  return join([
    ...head,
    ...body,
    ...qualifiers(50),
    ...recap,
    counts.join(' | '),
    ...closing.map((row) => shorten(row, 700)),
    `Full report: ${command}`,
  ]);
}

function renderFinding(finding: Finding, emphasise: (text: string) => string): string {
  const rows = [
    `${emphasise(`[${tagOf(finding)}]`)} ${line(finding.title)}`,
    `  ${line(`${finding.id} at ${rangeOf(finding)}, ${stateOf(finding)}`)}`,
  ];
  return [
    ...rows,
    ...(finding.body && finding.state !== 'fixed' ? [block(finding.body).replace(/^/gm, '  ')] : []),
  ].join('\n');
}

function renderChain({ chain = [], gaps = [] }: Result): string[] {
  const shown = chain.slice(-10);
  const links = shown.map(
    (link) =>
      `  ${line([link.record, link.timestamp, link.model, link.carried && '(carried)'].filter(Boolean).join(' '))}`,
  );
  const uncovered = gaps.flatMap((gap) => [
    `  ${line(`${gap.commit?.slice(0, 12) ?? ''} ${gap.subject}`)}`,
    `    ${gap.command}`,
  ]);
  return [
    ...(chain.length > 0
      ? [
          `Covered by ${count(chain.length, 'review')}${shown.length < chain.length ? `, the last ${shown.length}` : ''}:`,
          ...links,
        ]
      : []),
    ...(gaps.length > 0 ? ['No review covers:', ...uncovered] : []),
  ];
}

function renderPreview({ engine }: Result, preview: Preview): string[] {
  const cost =
    preview.estimated_cost_usd === null
      ? ''
      : `, about ${formatCost(preview.estimated_cost_usd)} on ${line(preview.priced_as)}`;
  const tokens = (amount: number): string => `about ${count(amount, 'token')}`;
  // The prompt is shown as it is sent. Only a line that a CI runner would obey is marked.
  const verbatim = (text: string): string => plain(text.trimEnd()).replace(/^(?=\s*::|\s*GATE:)/gm, '> ');
  return [
    ...(preview.files.length > 0 ? ['Files:', ...preview.files.map((path) => `  ${line(path)}`)] : []),
    `Engine: ${engine}, because ${preview.why}`,
    ...(preview.instructions === null ? [] : ['Instructions:', rule, verbatim(preview.instructions), rule]),
    ...preview.parts.flatMap((part, index) => [
      `Part ${index + 1} of ${preview.parts.length}, ${tokens(part.estimated_tokens)}${part.files.length > 0 ? `: ${line(nameSome(part.files))}` : ''}`,
      rule,
      verbatim(part.prompt),
      rule,
    ]),
    `Estimate: ${count(preview.parts.length, 'part')}, ${tokens(preview.estimated_tokens)} of input${cost}. What the reviewer reads and writes comes on top.`,
  ];
}

function join(rows: string[]): string {
  return `${rows.filter(Boolean).join('\n')}\n`;
}
