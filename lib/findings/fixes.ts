import { crc32 } from 'node:zlib';
import { changes, type End, isSameContent, linesOf, type Range, versionAt } from '../coverage/range.js';
import type { Entry, FileVersion } from '../schema/change.js';
import type { FixedFile, RecordedReview, ReportedFinding } from '../schema/evidence.js';
import { countBy, groupBy, memoize } from '../util/collections.js';
import { findSnippet, pairsOf, tokensOf, toSnippet } from './fingerprint.js';

/** A reviewer's "fixed", with the edits on which it rests. */
export interface Fix {
  record: RecordedReview;
  findings: Set<string>;
  titles: Set<string>;
  /** Null if it rests on a record that is missing. */
  files: Map<string, FixedFile> | null;
  /** The files of the fix as it was first made. */
  firstPaths: Set<string>;
}

// Past this many, a record keeps only the file's version, and any later edit of it is asked about.
const mostLines = 120;

/** Each fix together with those that it upholds. */
export function collectFixes(records: RecordedReview[]): Fix[] {
  const byId = new Map(records.map((record) => [record.id, record]));
  const fixes = new Map<RecordedReview, Fix>();
  const resolve = (record: RecordedReview): Fix => {
    const known = fixes.get(record);
    if (known) return known;
    const fix: Fix = {
      record,
      findings: new Set(record.fix?.findings),
      titles: new Set(record.fix?.titles),
      files: null,
      firstPaths: new Set(record.fix?.findings.length ? record.fix.files.map(({ path }) => path) : []),
    };
    fixes.set(record, fix);
    const earlier = (record.fix?.upholds ?? []).map((id) => byId.get(id)).map((upheld) => upheld && resolve(upheld));
    for (const id of earlier.flatMap((upheld) => [...(upheld?.findings ?? [])])) fix.findings.add(id);
    for (const title of earlier.flatMap((upheld) => [...(upheld?.titles ?? [])])) fix.titles.add(title);
    for (const path of earlier.flatMap((upheld) => [...(upheld?.firstPaths ?? [])])) fix.firstPaths.add(path);
    if (earlier.every((upheld) => upheld?.files))
      fix.files = overlay([
        ...earlier.flatMap((upheld) => [...(upheld?.files?.values() ?? [])]),
        ...(record.fix?.files ?? []),
      ]);
    return fix;
  };
  return records.filter(({ fix }) => fix).map(resolve);
}

export function titlesOf(reports: ReportedFinding[]): string[] {
  const titles = reports.flatMap(({ id, finding }) => [finding, ...finding.also].map(({ title }) => `${id} ${title}`));
  return [...new Set(titles.map((title) => crc32(title).toString(36)))];
}

/** Words that were joined to a finding after its fix may be about a second defect on the same lines. */
export function knewAllOf({ record, titles }: Fix, reports: ReportedFinding[]): boolean {
  return record.fix?.titles === null || titlesOf(reports).every((title) => titles.has(title));
}

/** Whether one end of the range still has all of a fix. */
export function holdsFix(range: Range, end: End, { record, files }: Fix): boolean {
  if (end === 'head' && isSameContent(range, record)) return true;
  return files !== null && files.size > 0 && [...files.values()].every((file) => holdsFile(range, end, file));
}

/** Whether the range still has one of the fix's files as the fix left it. */
export function holdsPartOf(range: Range, { files }: Fix): boolean {
  return (
    files === null || [...files.values()].some((file) => changes(range, file.path) && holdsFile(range, 'head', file))
  );
}

/** Whether the range takes out a fix, or a file's share of one, that its base has. */
export function undoesFix(range: Range, fix: Fix): boolean {
  if (isSameContent(range, fix.record)) return false;
  const isAddition = ({ lines }: FixedFile): boolean => Object.keys(lines?.added ?? {}).length > 0;
  // A fix that upholds another rests on all that was edited since, and would soon involve every later change.
  const undone = [...(fix.files?.values() ?? [])].filter(
    (file) => fix.firstPaths.has(file.path) && holdsFile(range, 'base', file) && !holdsFile(range, 'head', file),
  );
  return undone.some(isAddition) || (undone.length > 0 && holdsFix(range, 'base', fix));
}

/** What to record of a fix that these edits made, on top of the fixes that it upholds. */
export function describeFix(range: Range, edits: Entry[], upheld: Fix[]): FixedFile[] {
  const undone = upheld
    .flatMap(({ files }) => [...(files?.values() ?? [])])
    .filter((file) => !holdsFile(range, 'head', file));
  const undoneByPath = groupBy(undone, ({ path }) => path);
  const editsByPath = groupBy(edits, ({ path }) => path);
  return [...new Set([...editsByPath.keys(), ...undoneByPath.keys()])].map((path) => {
    const version = versionAt(range, 'head', path);
    const parts = [
      ...(editsByPath.get(path) ?? []).map(({ from }) => compare(range, from, version)),
      ...(undoneByPath.get(path) ?? []).map(({ lines }) => lines && recount(lines, linesOf(range, version))),
    ];
    const added = Object.assign({}, ...parts.map((part) => part?.added));
    const removed = Object.assign({}, ...parts.map((part) => part?.removed));
    const size = Object.keys(added).length + Object.keys(removed).length;
    return { path, version, lines: parts.includes(null) || size === 0 || size > mostLines ? null : { added, removed } };
  });
}

type Lines = NonNullable<FixedFile['lines']>;

function holdsFile(range: Range, end: End, { path, version, lines }: FixedFile): boolean {
  const current = versionAt(range, end, path);
  if (current === version) return true;
  if (lines === null || !range.texts.has(current) || current.slice(0, 6) !== version.slice(0, 6)) return false;
  const { added, removed } = recount(lines, linesOf(range, current));
  return Object.keys(added).length + Object.keys(removed).length === 0;
}

// The counts that a file no longer meets, as they are now.
function recount({ added, removed }: Lines, file: string[]): Lines {
  const counts = countLines(file);
  const fewer = Object.entries(added).flatMap(([key, least]) =>
    (counts.get(key) ?? 0) < least ? [[key, counts.get(key) ?? 0]] : [],
  );
  const more = Object.entries(removed).flatMap(([key, most]) =>
    findSnippet(key, file).length > most ? [[key, findSnippet(key, file).length]] : [],
  );
  return { added: Object.fromEntries(fewer), removed: Object.fromEntries(more) };
}

function compare(range: Range, from: FileVersion, to: FileVersion): Lines | null {
  if (!range.texts.has(from) || !range.texts.has(to)) return null;
  const [before, after] = [linesOf(range, from), linesOf(range, to)];
  const [old, now, remaining] = [countLines(before), countLines(after), countBy(after)];
  const added = [...now].filter(([key, times]) => times > (old.get(key) ?? 0));
  const gone = [...countBy(before)].filter(
    ([line, times]) => times > (remaining.get(line) ?? 0) && tokensOf(line).join('').length >= 4,
  );
  if (added.length + gone.length > mostLines) return null;
  const removed = gone.map(([line]) => toSnippet(line)).map((snippet) => [snippet, findSnippet(snippet, after).length]);
  return { added: Object.fromEntries(added), removed: Object.fromEntries(removed) };
}

// With the pairs, a guard that was moved below what it guards counts as undone.
const countLines = memoize((file: string[]) => {
  const lines = file.map((line) => line.trimEnd()).filter(Boolean);
  return countBy([...lines, ...pairsOf(lines)].map((text) => crc32(text).toString(36)));
});

// Later counts replace earlier ones.
function overlay(files: FixedFile[]): Map<string, FixedFile> {
  const merged = new Map<string, FixedFile>();
  for (const file of files) {
    const [earlier, later] = [merged.get(file.path)?.lines, file.lines];
    const lines =
      earlier && later
        ? { added: { ...earlier.added, ...later.added }, removed: { ...earlier.removed, ...later.removed } }
        : later;
    merged.set(file.path, { ...file, lines });
  }
  return merged;
}
