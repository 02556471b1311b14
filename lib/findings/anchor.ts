import { crc32 } from 'node:zlib';
import { linesAt, linesOf, type Range, versionAt } from '../coverage/range.js';
import { ABSENT } from '../schema/change.js';
import type { Anchor, ReportedFinding } from '../schema/evidence.js';
import type { Finding } from '../schema/result.js';
import { groupBy, memoize } from '../util/collections.js';
import { digest } from '../util/digest.js';
import { addedWords, distinctLength, findSnippet, tokensOf, toSnippet } from './fingerprint.js';

export type Place = Pick<Finding, 'path' | 'line_start' | 'line_end'>;

const mostLines = 200;

/** Describes the lines at a place by their hashes, so that they are found again after they move. */
export function createAnchor(range: Range, { path, line_start: start, line_end: end }: Place): Anchor | null {
  if (start === null) return null;
  const [file, baseFile] = [linesAt(range, 'head', path), linesAt(range, 'base', path)];
  const lines = file.slice(start - 1, Math.min(end ?? start, start - 1 + mostLines));
  if (lines.join('').trim() === '') return null;
  const tokens = tokensOf(lines.join('\n'));
  const snippet = toSnippet(lines.join('\n'));
  const exact = { first: crc32(lines[0] as string), hash: digest(lines), lines: lines.length };
  return {
    ...exact,
    copies: locateExactly(exact, file).length,
    distinct:
      tokens.join('').length >= distinctLength &&
      findSnippet(snippet, file).length > findSnippet(snippet, baseFile).length,
    snippet,
    word: crc32(tokens.reduce((longest, token) => (token.length > longest.length ? token : longest), '')),
  };
}

const indexOf = memoize((file: string[]) => groupBy(file.keys(), (line) => crc32(file[line] as string)));

/** The line numbers at which the anchor's lines stand in a file, letter for letter. */
export function locateExactly(anchor: Pick<Anchor, 'first' | 'hash' | 'lines'> | null, file: string[]): number[] {
  if (anchor === null) return [];
  const starts = indexOf(file).get(anchor.first) ?? [];
  return starts.filter((line) => digest(file.slice(line, line + anchor.lines)) === anchor.hash).map((line) => line + 1);
}

/** The same, however they are laid out. */
export function locate(anchor: Anchor | null, file: string[]): number[] {
  return anchor?.snippet && !anchor.snippet.startsWith('0:')
    ? findSnippet(anchor.snippet, file)
    : locateExactly(anchor, file);
}

/** The changed files by the words that the range adds to them, so that moved code is looked for in few. */
export const pathsByWord: (range: Range) => Map<number, { path: string }[]> = memoize((range: Range) => {
  const words = range.entries.flatMap(({ path, from, to }) =>
    [...addedWords(linesOf(range, from), linesOf(range, to))].map((word) => ({ word, path })),
  );
  return groupBy(words, ({ word }) => word);
});

/** The file into which the range brings the lines that a report points to, if it does. */
export function findBroughtIn(range: Range, { anchor, finding }: ReportedFinding): string | undefined {
  if (!anchor?.distinct || finding.path === null) return undefined;
  const elsewhere =
    anchor.word === undefined
      ? range.entries.filter(({ from }) => from === ABSENT)
      : (pathsByWord(range).get(anchor.word) ?? []);
  return [finding.path, ...elsewhere.map(({ path }) => path)].find(
    (path) => locate(anchor, linesAt(range, 'head', path)).length > locate(anchor, linesAt(range, 'base', path)).length,
  );
}

/** Where a report's lines stand now. Undefined if they are gone. */
export function relocate(range: Range, report: ReportedFinding): Place | undefined {
  const { finding, anchor, version } = report;
  const { line_start, line_end } = finding;
  const isGone = versionAt(range, 'head', finding.path) === ABSENT && version !== ABSENT;
  const renamed = isGone ? range.entries.find(({ from, to }) => from === ABSENT && to === version)?.path : undefined;
  if (renamed || versionAt(range, 'head', finding.path) === version)
    return { path: renamed ?? finding.path, line_start, line_end };

  const isInPlace = locate(anchor, linesAt(range, 'head', finding.path)).length > 0;
  const path = isInPlace ? finding.path : findBroughtIn(range, report);
  const distance = (line: number): number => Math.abs(line - (line_start ?? 0));
  const file = linesAt(range, 'head', path ?? null);
  const exact = locateExactly(anchor, file);
  const [start] = (exact.length > 0 ? exact : locate(anchor, file)).toSorted((a, b) => distance(a) - distance(b));
  if (path === undefined || start === undefined || anchor === null) return undefined;
  return { path, line_start: start, line_end: start + anchor.lines - 1 };
}
