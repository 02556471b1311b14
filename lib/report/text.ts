import picocolors from 'picocolors';
import { adviseRunning, awaitsReview } from '../schema/reasons.js';
import type { Result } from '../schema/result.js';
import { count, shorten } from '../util/words.js';
import { block, line } from './escape.js';
import { renderFindings, renderList, type Style, wrap } from './findings.js';
import { renderPreview } from './preview.js';
import {
  baseOf,
  blockingFindings,
  briefOf,
  dismissalHint,
  outcomeOf,
  qualifiersOf,
  spendOf,
  titleOf,
} from './summary.js';
import type { Terminal } from './terminal.js';

interface TextOptions {
  now: number;
  color: boolean;
  terminal?: Terminal;
}

const rule = '═'.repeat(60);
// A host shows about 10,000 characters of a failing command, taken from its head and its tail.
const longReport = 8000;
const mostGaps = 10;

type Paint = ReturnType<typeof picocolors.createColors>;

export function renderText(result: Result, { now, color, terminal }: TextOptions): string {
  const paint = picocolors.createColors(color);
  const style = { paint, ...terminal };
  const wrapped = (rows: string[]): string[] => rows.filter(Boolean).map((row) => wrap(row, style));
  const { verdict, preview } = result;
  const message = line(result.message);
  if (verdict === 'error' || result.mode === 'dismiss') return join(wrapped([`codex-review: ${message}`]));
  if (verdict === 'skipped' && !preview)
    return join(wrapped([...result.notes.map((note) => `Note: ${line(note)}`), `Skipped: ${message}`]));

  if (result.mode === 'findings' && verdict === 'done') return join(renderList(result, style));

  const base = baseOf(result);
  const head = base === null ? '' : `Base: ${line(base)}`;
  const qualifiers = qualifiersOf(result, now, preview ? Number.POSITIVE_INFINITY : 50).map(
    ([label, text]) => `${label}: ${line(text)}`,
  );
  if (preview) return join([head, ...qualifiers, ...renderPreview(result, preview, rule), message]);

  const opening = [...wrapped([head]), ...renderBody(result, style), ...wrapped(qualifiers)];
  const isWaiting = terminal !== undefined && awaitsReview(result.reason);
  const closing = wrapped(isWaiting ? renderWaiting(result, paint) : renderClosing(result, paint));
  const whole = join([...opening, ...closing]);
  if (whole.length <= longReport || terminal !== undefined) return whole;
  const command = result.mode === 'status' ? 'codex-review status --json' : `codex-review show ${result.id}`;
  return join([
    ...opening,
    ...renderRecap(result),
    ...closing.map((row) => shorten(row, 700)),
    `Full report: ${command}`,
  ]);
}

function renderBody(result: Result, style: Style): string[] {
  // The recommendation of a consult closes the report, and need not stand twice.
  const lastLine = result.output.slice(result.output.lastIndexOf('\n') + 1);
  const repeats = result.mode === 'consult' && lastLine === `Recommendation: ${result.recommendation}`;
  const output = repeats ? result.output.slice(0, -lastLine.length).trimEnd() : result.output;
  const said = [output && wrap(block(output), style), renderFindings(result.findings, result, style)]
    .filter(Boolean)
    .join('\n\n');
  if (result.mode === 'status') return [...renderChain(result, style), said];
  const across = rule.slice(0, style.columns);
  return said ? [`CODEX SAYS (${titleOf(result)}):`, across, said, across] : [];
}

function renderClosing(result: Result, paint: Paint): string[] {
  const { mode, verdict, reason } = result;
  const isGated = result.fail_on !== null || mode === 'review' || mode === 'status';
  const outcome = verdict === 'done' ? '' : `${isGated ? 'GATE' : 'RESULT'}: ${outcomeOf(result)}`;
  const tint = verdict === 'pass' ? paint.green : paint.red;
  const spend = mode === 'status' ? '' : spendOf(result);
  const gap = outcome && spend ? ' '.repeat(Math.max(3, 30 - outcome.length)) : '';
  const needsCause = verdict === 'unverified' || (mode === 'status' && verdict === 'fail');
  const hint = dismissalHint(result);
  return [
    hint ? `If a finding is wrong: ${hint}` : '',
    needsCause ? line(result.message) + (reason ? ` [${reason}]` : '') : '',
    (outcome && paint.bold(tint(outcome))) + gap + spend,
    `Recommendation: ${line(result.recommendation)}`,
  ];
}

// In a terminal only. Programs that read a pipe know every exit 3 by "GATE: FAIL (fail-closed".
function renderWaiting(result: Result, paint: Paint): string[] {
  const { message, mode, next } = result;
  return [
    paint.bold(paint.yellow('NOT REVIEWED YET')) + (mode === 'status' ? '' : `   ${spendOf(result)}`),
    line(next ? message.replace(` ${adviseRunning(next)}`, '') : message),
    next ? `Next: ${line(next)}` : '',
  ];
}

// What the tail of a long report must hold for a host that shows no more.
function renderRecap(result: Result): string[] {
  const blocking = blockingFindings(result);
  const brief = blocking.slice(0, 20).map((finding) => `  ${shorten(line(briefOf(finding)), 140)}`);
  const omitted = result.change?.omitted.length ?? 0;
  const dismissed = result.findings.filter(({ state }) => state === 'dismissed').length;
  return [
    brief.length > 0 ? 'Blocking findings in brief:' : '',
    ...brief,
    blocking.length > brief.length ? `  and ${blocking.length - brief.length} more` : '',
    omitted + dismissed > 0 ? `Omitted: ${count(omitted, 'file')} | Dismissed: ${count(dismissed, 'finding')}` : '',
  ];
}

function renderChain({ chain = [], gaps = [] }: Result, { columns }: Style): string[] {
  const shown = chain.slice(-10);
  const links = shown.map(
    (link) =>
      `  ${line([link.record, link.timestamp, link.model, link.carried && '(carried)'].filter(Boolean).join(' '))}`,
  );
  const named = gaps.length > mostGaps ? gaps.slice(0, mostGaps - 1) : gaps;
  const uncovered = [
    ...named.map(
      (gap) => `  ${shorten(line(`${gap.commit?.slice(0, 12) ?? ''} ${gap.subject}`), (columns ?? 102) - 2)}`,
    ),
    gaps.length > named.length ? `  and ${gaps.length - named.length} more commits` : '',
    columns === undefined ? `    ${line(gaps[0]?.command ?? '')}` : '',
  ];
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

function join(rows: string[]): string {
  return `${rows.filter(Boolean).join('\n')}\n`;
}
