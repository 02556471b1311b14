// The text report. In a terminal it is laid out for a person. In a pipe it has the lines that programs look for.
import picocolors from 'picocolors';
import { byUrgency } from '../schema/finding.js';
import { readPatch } from '../schema/patch.js';
import type { Result } from '../schema/result.js';
import { count, nameSome, shorten } from '../util/words.js';
import { block, line } from './escape.js';
import { renderBrief, renderFindings, renderList } from './findings.js';
import { renderPipeFooter, renderTerminalFooter } from './footer.js';
import { renderPreview } from './preview.js';
import { renderProse, type Style, wrap } from './prose.js';
import { baseOf, blockingFindings, briefOf, qualifiersOf, titleOf } from './summary.js';
import type { Terminal } from './terminal.js';

interface TextOptions {
  now: number;
  color: boolean;
  terminal?: Terminal;
}

const rule = '═'.repeat(60);
// A host shows about 10,000 characters of a failing command, taken from its head and its tail.
const longReport = 8000;
const mostLinesAfterFindings = 12;
// These say how the run went. The other qualifiers limit its verdict, and so stand next to that.
const headLabels = ['Reused', 'Findings', 'Rules', 'Access'];

export function renderText(result: Result, { now, color, terminal }: TextOptions): string {
  const style = { paint: picocolors.createColors(color), ...terminal };
  const wrapped = (rows: string[]): string[] => rows.filter(Boolean).map((row) => wrap(row, style));
  const { mode, verdict, preview } = result;
  const message = line(result.message);
  if (verdict === 'error' || mode === 'dismiss') return join(wrapped([`codex-review: ${message}`]));
  const hasStarted = terminal !== undefined && result.reason === 'background';
  if (verdict === 'skipped' && !preview)
    return join(
      wrapped([...result.notes.map((note) => `Note: ${line(note)}`), hasStarted ? message : `Skipped: ${message}`]),
    );
  if (mode === 'findings' && verdict === 'done') return join(renderList(result, style));

  const base = baseOf(result);
  const head = base === null ? [] : [`Base: ${line(base)}`];
  const caveats: string[] = [];
  const mostNames = terminal ? 8 : 50;
  for (const [label, text] of qualifiersOf(result, now, preview ? Number.POSITIVE_INFINITY : mostNames)) {
    const isInFooter = terminal !== undefined && ['Findings', 'Dismissed'].includes(label);
    if (isInFooter || (mode === 'status' && headLabels.includes(label))) continue;
    (headLabels.includes(label) ? head : caveats).push(`${label}: ${line(text)}`);
  }
  if (preview) return join([...head, ...caveats, ...renderPreview(result, preview, rule), message]);

  const body = mode === 'status' ? renderStatus(result, style) : renderBody(result, style);
  if (terminal) {
    const footer = [...wrapped(caveats), ...renderTerminalFooter(result, style)];
    const sections = [wrapped(head).map(style.paint.dim).join('\n'), ...body, footer.join('\n')].filter(Boolean);
    return `${sections.join(mode === 'status' ? '\n' : '\n\n')}\n`;
  }

  const opening = [...head, ...body, ...caveats];
  const footer = renderPipeFooter(result);
  const whole = join([...opening, ...footer]);
  if (whole.length <= longReport) return whole;
  return join([
    ...opening,
    ...renderRecap(result),
    ...footer.map((row) => shorten(row, 700)),
    `Full report: ${commandForAll(result)}`,
  ]);
}

// The findings come first, because a change in eight parts has eight summaries.
function renderBody(result: Result, style: Style): string[] {
  // The recommendation of a consult closes the report, and need not stand twice.
  const lastLine = result.output.slice(result.output.lastIndexOf('\n') + 1);
  const repeats = result.mode === 'consult' && lastLine === `Recommendation: ${result.recommendation}`;
  const output = repeats ? result.output.slice(0, -lastLine.length).trimEnd() : result.output;
  const findings = renderFindings(result.findings, result, style);
  const patch = renderPatch(result.patch ?? '', style);
  if (style.columns !== undefined) {
    const words = output && `${style.paint.bold('Codex says')}\n${renderProse(output, style, '  ')}`;
    // Many summaries push the findings off the screen.
    const repeated = words.split('\n').length > mostLinesAfterFindings ? blockingFindings(result) : [];
    return [patch, findings, words, repeated.map((finding) => renderBrief(finding, result, style)).join('\n')];
  }

  const said = [findings, renderProse(output, style)].filter(Boolean).join('\n\n');
  return [patch, ...(said ? [`CODEX SAYS (${titleOf(result)}):`, rule, said, rule] : [])];
}

function renderPatch(patch: string, { paint }: Style): string {
  const tints = {
    header: paint.bold,
    hunk: paint.cyan,
    added: paint.green,
    removed: paint.red,
    context: String,
    note: paint.dim,
  };
  return [...readPatch(patch)].map(({ kind, text }) => text && tints[kind](block(text.replace(/\r$/, '')))).join('\n');
}

function renderStatus(result: Result, style: Style): string[] {
  const { findings, chain = [], gaps = [] } = result;
  const { columns } = style;
  const edited = findings.filter(({ fix_edited }) => fix_edited).length;
  const shown = edited > 1 ? findings.filter(({ fix_edited }) => !fix_edited) : findings;
  const rows = shown.toSorted(byUrgency).map((finding) => renderBrief(finding, result, style));
  if (edited > 1) rows.push(`The fixes for ${edited} findings were edited. The next review checks them.`);
  if (columns === undefined && chain.length > 0)
    rows.unshift(
      `Covered by ${count(chain.length, 'review')}: ${line(
        nameSome(
          chain.map(({ record }) => record),
          10,
        ),
      )}`,
    );
  if (gaps.length === 0) return rows;

  const names = gaps.map(({ commit, subject }) => line(`${commit?.slice(0, 12) ?? ''} ${subject}`));
  if (columns !== undefined) {
    const others = names.length > 1 ? `, and ${count(names.length - 1, 'more commit')}` : '';
    return [...rows, shorten(`No review covers: ${names[0]}`, columns - others.length) + others];
  }
  const listed = names.length > 10 ? [...names.slice(0, 9), `and ${names.length - 9} more commits`] : names;
  return [
    ...rows,
    'No review covers:',
    ...listed.map((name) => `  ${shorten(name, 100)}`),
    `    ${line(gaps[0]?.command ?? '')}`,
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

function commandForAll({ mode, id, applied }: Result): string {
  if (mode === 'fix') return applied ? 'git diff' : 'the same command with --json';
  return mode === 'status' ? 'codex-review status --json' : `codex-review show ${id}`;
}

function join(rows: string[]): string {
  return `${rows.filter(Boolean).join('\n')}\n`;
}
