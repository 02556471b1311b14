import type picocolors from 'picocolors';
import { bodyOf, type Finding } from '../schema/finding.js';
import type { Result } from '../schema/result.js';
import { formatTime, shorten } from '../util/words.js';
import { block, line, plain } from './escape.js';
import { rangeOf, remarkOn, tagOf } from './summary.js';
import type { Terminal } from './terminal.js';

/** In a pipe there is no terminal, and nothing is wrapped. */
export interface Style extends Partial<Terminal> {
  paint: ReturnType<typeof picocolors.createColors>;
}

/** In a terminal, the open ones come first, and each of the others takes one line. */
export function renderFindings(findings: Finding[], result: Result, style: Style): string {
  if (style.columns === undefined) return findings.map((finding) => renderFinding(finding, result, style)).join('\n\n');
  const closed = findings.filter(({ state }) => state !== 'open');
  const brief = closed.map((finding) =>
    style.paint.dim(
      shorten(line(`${finding.state} ${finding.id} [${tagOf(finding)}] ${finding.title}`), style.columns as number),
    ),
  );
  const open = findings
    .filter(({ state }) => state === 'open' || result.history)
    .map((finding) => renderFinding(finding, result, style));
  return [...open, result.history ? '' : brief.join('\n')].filter(Boolean).join('\n\n');
}

/** The output of `findings` and of `show FINDING`. */
export function renderList(result: Result, style: Style): string[] {
  const { branches, findings, history, notes, message } = result;
  const lists = branches?.map(
    (each) => `${style.paint.bold(`Branch ${line(each.branch)}`)}\n${renderFindings(each.findings, result, style)}\n`,
  ) ?? [renderFindings(findings, result, style)];
  const events = (history ?? []).map(({ timestamp, record, event, branch, detail }) =>
    wrap(
      line(`${formatTime(timestamp)} ${record} ${event}${branch ? ` on ${branch}` : ''}${detail ? `: ${detail}` : ''}`),
      style,
      '  ',
    ),
  );
  return [
    ...lists,
    ...notes.map((note) => wrap(`Note: ${line(note)}`, style)),
    ...(history ? ['History (UTC):', ...events] : [line(message)]),
  ];
}

/** Wraps escaped text at the terminal's width. Every line is indented, so that none that a wrap starts can pass for ours. */
export function wrap(text: string, { columns, wrapAnsi }: Partial<Terminal>, indent = ''): string {
  if (columns === undefined || wrapAnsi === undefined) return text.replace(/^/gm, indent);
  const hanging = indent || '  ';
  return text
    .split('\n')
    .flatMap((row) => {
      if (indent.length + row.length <= columns && /^[ -~]*$/.test(row)) return indent + row;
      const lead = /^ */.exec(row)?.[0].slice(0, 12) ?? '';
      const pieces = wrapAnsi(row.trimStart(), Math.max(20, columns - hanging.length - lead.length), {
        hard: true,
      }).split('\n');
      return pieces.map((piece, index) => (index === 0 ? indent : hanging) + lead + piece);
    })
    .join('\n');
}

function renderFinding(finding: Finding, result: Result, style: Style): string {
  const { paint, columns } = style;
  if (finding.fix_edited && !result.history)
    return wrap(line(`The fix for ${finding.id} (${finding.title}) was edited. The next review checks it.`), style);
  const tag = (finding.blocking ? paint.red : paint.bold)(`[${tagOf(finding)}]`);
  const place = wrap(line(`${finding.id} at ${rangeOf(finding)}, ${remarkOn(finding, result)}`), style, '  ');
  const isTold = bodyOf(finding) !== '' && (finding.state !== 'fixed' || result.history);
  return [
    wrap(`${tag} ${columns === undefined ? line(finding.title) : paint.bold(line(finding.title))}`, style),
    columns === undefined ? place : paint.dim(place),
    ...renderExcerpt(finding, style),
    ...(isTold ? [wrap(block(bodyOf(finding)), style, '  ')] : []),
  ].join('\n');
}

function renderExcerpt({ excerpt, line_start: start, line_end: end }: Finding, { paint, columns }: Style): string[] {
  if (!excerpt) return [];
  const width = String(excerpt.start + excerpt.lines.length - 1).length;
  return excerpt.lines.map((text, index) => {
    const number = excerpt.start + index;
    const isPointed = number >= (start ?? 0) && number <= (end ?? start ?? 0);
    const row = shorten(
      `  ${isPointed ? '>' : ' '} ${String(number).padStart(width)} │ ${plain(text).replaceAll('\t', '  ')}`.trimEnd(),
      columns ?? 500,
    );
    return isPointed ? row : paint.dim(row);
  });
}
