import { posix } from 'node:path';
import { changes, linesAt, type Range, versionAt } from '../coverage/range.js';
import type { Report } from '../schema/answer.js';
import { ABSENT } from '../schema/change.js';

/** Corrects a report whose place is plainly wrong: a path that names no file, or a line past the end of the file. */
export function correctPlace(range: Range, report: Report): Report {
  const path = correctPath(range, report.path);
  const file = linesAt(range, 'head', path);
  const { line_start: start, line_end: end } = report;
  if (start === null || file.length === 0) return { ...report, path };
  if (start <= file.length) return { ...report, path, line_end: Math.min(end ?? start, file.length) };

  const line = findQuotedLine(report, file) ?? findLastChangedLine(linesAt(range, 'base', path), file);
  return { ...report, path, line_start: line, line_end: line };
}

/** A path that names no file becomes the one changed file that has the same name, if there is exactly one. */
export function correctPath(range: Range, path: string | null): string | null {
  if (path === null || changes(range, path) || versionAt(range, 'head', path) !== ABSENT) return path;
  const nameOf = (file: string): string => posix.basename(file.replaceAll('\\', '/')).toLowerCase();
  let candidates = range.entries.map((entry) => entry.path).filter((other) => nameOf(other) === nameOf(path));
  if (candidates.length > 1)
    candidates = candidates.filter((other) => other.toLowerCase().endsWith(path.toLowerCase()));
  return candidates.length === 1 ? (candidates[0] as string) : path;
}

// The line with code that the report quotes in backticks, if only one line has it.
function findQuotedLine({ title, body }: Report, file: string[]): number | undefined {
  for (const [, quote = ''] of `${title}\n${body}`.matchAll(/`([^`\n]{6,})`/g)) {
    const first = file.findIndex((line) => line.includes(quote));
    const last = file.findLastIndex((line) => line.includes(quote));
    if (first >= 0 && first === last) return first + 1;
  }
  return undefined;
}

function findLastChangedLine(base: string[], file: string[]): number {
  const oldLines = new Set(base);
  const index = file.findLastIndex((line) => !oldLines.has(line));
  return index < 0 ? file.length : index + 1;
}
