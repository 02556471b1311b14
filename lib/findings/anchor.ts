// An anchor is the fingerprint of the lines that a finding points to. It finds those lines again after they move.
import { findRenamedAnywhere, linesAt, type Range, versionAt } from '../coverage/range.js';
import type { Anchor, ReportedFinding } from '../schema/evidence.js';
import type { Finding } from '../schema/finding.js';
import {
  chooseProbes,
  countGained,
  countWholeLines,
  findFingerprint,
  fingerprintOf,
  isDistinct,
  mayBeStored,
} from './fingerprint.js';

export type Place = Pick<Finding, 'path' | 'line_start' | 'line_end'>;

const mostLines = 200;
const mostNeighbours = 5;

/** The indexes of a place's lines in its file, for `slice`. Null if it names no line. */
export function spanOf({ line_start, line_end }: Place): { start: number; end: number } | null {
  if (line_start === null) return null;
  const start = line_start - 1;
  return { start, end: Math.min(line_end ?? line_start, start + mostLines) };
}

/** Null if the place has no code, or too little to store a hash of. */
export function createAnchor(file: string[], place: Place): Anchor | null {
  const span = spanOf(place);
  const ownLines = span ? file.slice(span.start, span.end) : [];
  if (!span || ownLines.join('').trim() === '') return null;

  // A line such as `break;` is one word, so it takes its neighbours along: first those below, then those above.
  let { start, end } = span;
  const text = (): string => file.slice(start, end).join('\n');
  while (!mayBeStored(text()) && end < Math.min(file.length, span.end + mostNeighbours)) end++;
  while (!mayBeStored(text()) && start > Math.max(0, span.start - mostNeighbours)) start--;
  if (!mayBeStored(text())) return null;
  const block = findBlock(file, span);
  const anchor = {
    ...describeLines(file, text(), ownLines.length),
    ...(mayBeStored(block) && { block: fingerprintOf(block) }),
  };
  return mayBeStored(ownLines.join('\n')) ? anchor : { ...anchor, offset: span.start - start };
}

/**
 * A report's anchor. Where none is stored, it is made from the reported version of the file, if we still have that.
 * Such an anchor is never stored, so one word is enough for it.
 */
export function anchorOf(range: Range, { anchor, finding, version }: ReportedFinding): Anchor | null {
  const span = spanOf(finding);
  if (anchor || !span || finding.path === null) return anchor;
  const file = range.texts.linesOf(finding.path, version) ?? [];
  const lines = file.slice(span.start, span.end);
  const text = lines.join('\n');
  return text.trim() === '' ? null : { ...describeLines(file, text, lines.length), probes: [] };
}

export function hasOwnLinesOnly(anchor: Anchor | null): boolean {
  return anchor !== null && anchor.offset === undefined;
}

/** Whether the file has the anchor's lines, with nothing added to them, and as often as when it was made. */
export function hasSameWholeLines({ fingerprint, copies, wholeCopies = copies }: Anchor, file: string[]): boolean {
  return countWholeLines(fingerprint, file) === wholeCopies;
}

export function countCopies(anchor: Anchor, file: string[]): number {
  return findFingerprint(anchor.fingerprint, file).length;
}

/** The file in which the range adds the reported lines, if it does. Moving lines that the base has does not add them. */
export function findWhereAdded(range: Range, report: ReportedFinding, laterPaths: string[] = []): string | undefined {
  const gains = findGains(range, report, laterPaths);
  let total = 0;
  for (const gain of gains.values()) total += gain;
  return total > 0 ? firstGaining(gains) : undefined;
}

/** Where a report's lines are now. Undefined if they are gone. `laterPaths` are files to which they once moved. */
export function relocate(range: Range, report: ReportedFinding, laterPaths: string[] = []): Place | undefined {
  const { path, line_start, line_end } = report.finding;
  const currentVersion = versionAt(range, 'head', path);
  if (currentVersion === report.version) return { path, line_start, line_end };
  const renamed = findRenamedAnywhere(range, path, report.version);
  if (renamed) return { path: renamed, line_start, line_end };

  const anchor = anchorOf(range, report);
  if (!anchor) return undefined;
  const knownPath = [path, ...laterPaths].find((each) => countCopies(anchor, linesAt(range, 'head', each)) > 0);
  const newPath = knownPath ?? firstGaining(findGains(range, report));
  if (!newPath) return undefined;
  const starts = findFingerprint(anchor.fingerprint, linesAt(range, 'head', newPath));
  const offset = anchor.offset ?? 0;
  const start = nearest(starts, (line_start ?? 0) - offset) + offset;
  return { path: newPath, line_start: start, line_end: start + anchor.lines - 1 };
}

// The span together with the more deeply indented lines that follow it, such as a function's body. Empty if none do.
function findBlock(file: string[], span: { start: number; end: number }): string {
  const indentOf = (line = ''): number => line.length - line.trimStart().length;
  const indent = indentOf(file[span.start]);
  let end = span.end;
  for (let next = span.end; next < Math.min(file.length, span.start + mostLines); next++) {
    if (file[next]?.trim() === '') continue;
    if (indentOf(file[next]) <= indent) break;
    end = next + 1;
  }
  return end > span.end ? file.slice(span.start, end).join('\n') : '';
}

function describeLines(file: string[], text: string, lines: number): Anchor {
  const fingerprint = fingerprintOf(text);
  const copies = findFingerprint(fingerprint, file).length;
  const wholeCopies = countWholeLines(fingerprint, file);
  return {
    fingerprint,
    lines,
    copies,
    ...(wholeCopies !== copies && { wholeCopies }),
    distinct: isDistinct(text),
    probes: chooseProbes([text], 2),
  };
}

// How many copies of the lines each file gains or loses: the files that have had them, and those that a probe points to.
function findGains(range: Range, report: ReportedFinding, laterPaths: string[] = []): Map<string, number> {
  const gains = new Map<string, number>();
  const anchor = anchorOf(range, report);
  if (!anchor?.distinct || report.finding.path === null) return gains;
  const elsewhere = anchor.probes.flatMap((probe) => range.probes.get(probe) ?? []);
  for (const path of new Set([report.finding.path, ...laterPaths, ...elsewhere])) {
    gains.set(path, countGained(anchor.fingerprint, linesAt(range, 'base', path), linesAt(range, 'head', path)));
  }
  return gains;
}

function firstGaining(gains: Map<string, number>): string | undefined {
  for (const [path, gain] of gains) if (gain > 0) return path;
  return undefined;
}

function nearest(lines: number[], target: number): number {
  let best = lines[0] as number;
  for (const line of lines) if (Math.abs(line - target) < Math.abs(best - target)) best = line;
  return best;
}
