import { posix } from 'node:path';
import { bodyOf, byUrgency, type Finding, placeOf } from '../schema/finding.js';
import type { Result } from '../schema/result.js';
import { formatTime, shorten } from '../util/words.js';
import { line, plain } from './escape.js';
import { renderProse, type Style, styleCode, wrap } from './prose.js';
import { remarkOn, tagOf, weightOf } from './summary.js';

/** The most urgent first. In a terminal, each that is no longer open takes one line. */
export function renderFindings(findings: Finding[], result: Result, style: Style): string {
  const sorted = findings.toSorted(byUrgency);
  const isInFull = ({ state }: Finding): boolean =>
    state === 'open' || style.columns === undefined || result.history !== undefined;
  const full = sorted.filter(isInFull).map((finding) => renderFinding(finding, result, style));
  const brief = sorted.filter((finding) => !isInFull(finding)).map((finding) => renderBrief(finding, result, style));
  return [...full, brief.join('\n')].filter(Boolean).join('\n\n');
}

/** A finding in one line. */
export function renderBrief(finding: Finding, result: Result, style: Style): string {
  if (finding.fix_edited) return renderFinding(finding, result, style);
  const start = line(`${placeFrom(finding, style.folder)}: [${tagOf(finding)}]`);
  const weight = finding.dismissal?.agent ? 'dismissed by an agent' : weightOf(finding);
  const end = `(${style.columns === undefined ? line(remarkOn(finding, result)) : weight}, ${finding.id})`;
  const room = Math.max(20, (style.columns ?? 1000) - start.length - end.length - 2);
  const row = `${start} ${shorten(line(finding.title), room)} ${end}`;
  return finding.state === 'open' ? row : style.paint.dim(row);
}

/** `--format short`: the open findings, as editors read a compiler's errors. */
export function renderShort({ findings }: Result, folder: string): string {
  const open = findings.filter(({ state, fix_edited }) => state === 'open' && !fix_edited).sort(byUrgency);
  const rows = open.map((finding) => {
    const place = placeFrom({ path: finding.path ?? '.', line_start: finding.line_start ?? 1 }, folder);
    return `${line(`${place}: ${tagOf(finding)} ${finding.title} [${finding.id}]`)}\n`;
  });
  return rows.join('');
}

/** The output of `findings` and of `show FINDING`. */
export function renderList(result: Result, style: Style): string[] {
  const { branches, findings, history, notes, message } = result;
  const lists = branches?.map(
    (each) => `${style.paint.bold(`Branch ${line(each.branch)}`)}\n${renderFindings(each.findings, result, style)}\n`,
  ) ?? [renderFindings(findings, result, style)];
  const events = (history ?? []).map(({ timestamp, record, event, branch, detail }) => {
    const what = `${event}${branch ? ` on ${branch}` : ''}${detail ? `: ${detail}` : ''}`;
    return wrap(line(`${formatTime(timestamp)} ${record} ${what}`), style, '  ');
  });
  return [
    ...lists,
    ...notes.map((note) => wrap(`Note: ${line(note)}`, style)),
    ...(history ? ['History (UTC):', ...events] : [line(message)]),
  ];
}

function renderFinding(finding: Finding, result: Result, style: Style): string {
  const { paint } = style;
  if (finding.fix_edited && !result.history)
    return wrap(line(`The fix for ${finding.id} (${finding.title}) was edited. The next review checks it.`), style);
  const tint = finding.blocking ? paint.red : paint.yellow;
  const place = line(placeFrom(finding, style.folder));
  const title = `${paint.bold(tint(`[${tagOf(finding)}]`))} ${paint.bold(styleCode(line(finding.title), style))}`;
  // A path that is broken across lines cannot be clicked.
  const hasOwnLine = place.length > (style.columns ?? Number.POSITIVE_INFINITY) - 10;
  const isTold = bodyOf(finding) !== '' && (finding.state !== 'fixed' || result.history);
  const excerpt = renderExcerpt(finding, style);
  const gap = style.columns !== undefined && excerpt.length > 0 ? '\n' : '';
  const rows = [
    hasOwnLine ? `${place}:\n${wrap(title, style, '  ')}` : wrap(`${place}: ${title}`, style),
    paint.dim(wrap(line(`${remarkOn(finding, result)}, id ${finding.id}`), style, '  ')),
    excerpt.length > 0 && gap + excerpt.join('\n'),
    isTold ? gap + renderProse(bodyOf(finding), style, '  ') : '',
  ];
  return rows.filter(Boolean).join('\n');
}

function placeFrom({ path, line_start }: Pick<Finding, 'path' | 'line_start'>, folder = ''): string {
  return placeOf({ path: path && (posix.relative(`/${folder}`, `/${path}`) || '.'), line_start });
}

// The offending lines are neither cut nor wrapped. Only the lines around them are cut at the terminal's edge.
function renderExcerpt({ excerpt, line_start: start, line_end: end }: Finding, { paint, columns }: Style): string[] {
  if (!excerpt) return [];
  const lines = excerpt.lines.map((text) => plain(text).replaceAll('\t', '  ').trimEnd());
  const indents = lines.filter(Boolean).map((text) => text.length - text.trimStart().length);
  const sharedIndent = columns === undefined ? 0 : Math.min(...indents);
  const width = String(excerpt.start + lines.length - 1).length;
  return lines.map((text, index) => {
    const number = excerpt.start + index;
    const gutter = `${String(number).padStart(width)} │`;
    const code = text.slice(sharedIndent);
    const isOffending = number >= (start ?? 0) && number <= (end ?? start ?? 0);
    if (isOffending) return `  ${paint.red('>')} ${paint.dim(gutter)} ${code}`.trimEnd();
    return paint.dim(shorten(`    ${gutter} ${code}`.trimEnd(), columns ?? 500));
  });
}
