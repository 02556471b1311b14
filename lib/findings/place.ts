import { posix } from 'node:path';
import { changes, linesAt, type Range, versionAt } from '../coverage/range.js';
import type { Report } from '../schema/answer.js';
import { ABSENT } from '../schema/change.js';

/** Mends a place that is plainly off: a path that names no file, or a line that the file does not have. */
export function mendPlace(range: Range, report: Report): Report {
  const path = mendPath(range, report.path);
  const file = linesAt(range, 'head', path);
  const { line_start: start, line_end: end } = report;
  if (start === null || file.length === 0) return { ...report, path };
  if (start <= file.length) return { ...report, path, line_end: Math.min(end ?? start, file.length) };

  // The code that the finding quotes, else the file's last changed line.
  const quotes = [...`${report.title}\n${report.body}`.matchAll(/`([^`\n]{6,})`/g)].map((match) => match[1] as string);
  const quoted = quotes
    .map((quote) => file.flatMap((line, index) => (line.includes(quote) ? index : [])))
    .find((found) => found.length === 1);
  const old = new Set(linesAt(range, 'base', path));
  const changed = file.findLastIndex((line) => !old.has(line));
  const line = 1 + (quoted?.[0] ?? (changed < 0 ? file.length - 1 : changed));
  return { ...report, path, line_start: line, line_end: line };
}

function mendPath(range: Range, path: string | null): string | null {
  if (path === null || changes(range, path) || versionAt(range, 'head', path) !== ABSENT) return path;
  const nameOf = (file: string): string => posix.basename(file.replaceAll('\\', '/')).toLowerCase();
  const namesakes = range.entries.filter((entry) => nameOf(entry.path) === nameOf(path));
  const closest =
    namesakes.length > 1
      ? namesakes.filter((entry) => entry.path.toLowerCase().endsWith(path.toLowerCase()))
      : namesakes;
  return closest.length === 1 ? (closest[0]?.path as string) : path;
}
