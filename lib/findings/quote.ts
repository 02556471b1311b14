import { linesAt, type Range } from '../coverage/range.js';
import type { VersionedFile } from '../schema/change.js';
import type { Quote } from '../schema/evidence.js';
import { countBy, memoize } from '../util/collections.js';
import { anchorOf, countCopies, relocate, spanOf } from './anchor.js';
import { laterPathsOf } from './history.js';
import { bothEnds } from './needed-texts.js';
import type { UnfixedFinding } from './track.js';

const mostLines = 20;
const mostLinesSearched = 200;

/** A finding's lines as they are now, with `around` more on either side. Undefined if it points to no line. */
export function quoteFinding(range: Range, unfixed: UnfixedFinding, around: number): Quote | undefined {
  const { finding, reports } = unfixed;
  const span = spanOf(finding);
  const [report] = reports;
  if (!span || !report) return undefined;
  const file = linesAt(range, 'head', finding.path);
  const length = Math.min(span.end - span.start, mostLines);
  const cut = (start: number): Omit<Quote, 'isGone'> => {
    const first = Math.max(0, start - around);
    return { firstLine: first + 1, lines: file.slice(first, start + length + around) };
  };

  // If the file has lost one of several copies of the lines, the nearest copy is probably not the finding's.
  const isStillThere = reports.some((each) => {
    const anchor = anchorOf(range, each);
    const hasLostCopy =
      anchor !== null && each.finding.path === finding.path && countCopies(anchor, file) < anchor.copies;
    return relocate(range, each, laterPathsOf(unfixed)) !== undefined && !hasLostCopy;
  });
  if (isStillThere) return { isGone: false, ...cut(span.start) };

  const oldFile = report.finding.path === null ? null : range.texts.linesOf(report.finding.path, report.version);
  const start = oldFile && findSamePlace(oldFile, file, spanOf(report.finding)?.start ?? 0);
  return { isGone: true, ...(start === null ? { firstLine: 1, lines: [] } : cut(start)) };
}

/** Every text that `quoteFinding` can ask for. */
export function textsToQuote(range: Range, findings: UnfixedFinding[]): VersionedFile[] {
  const files = bothEnds(range, new Set(findings.flatMap(({ finding }) => finding.path ?? [])));
  for (const { finding, version } of findings.flatMap(({ reports }) => reports)) {
    if (finding.path !== null) files.push({ path: finding.path, version });
  }
  return files;
}

// The index in the new file that corresponds to an index in the old one. It goes by the nearest line above that
// occurs exactly once in both.
function findSamePlace(oldFile: string[], newFile: string[], index: number): number | null {
  for (let above = index - 1; above >= Math.max(0, index - mostLinesSearched); above--) {
    const line = oldFile[above] as string;
    if (lineCounts(oldFile).get(line) === 1 && lineCounts(newFile).get(line) === 1)
      return (lineIndexes(newFile).get(line) as number) + index - above;
  }
  return index < mostLinesSearched ? index : null;
}

const lineCounts = memoize((file: string[]) => countBy(file));
const lineIndexes = memoize((file: string[]) => new Map(file.map((line, index) => [line, index])));
