// A fix is a reviewer's "fixed", together with the edits that it rests on. It closes its findings in any content that
// still contains those edits.
import { crc32 } from 'node:zlib';
import { changes, type End, isSameContent, type Range, versionAt } from '../coverage/range.js';
import { modeOf } from '../schema/change.js';
import type { FixedFile, RecordedReview, ReportedFinding } from '../schema/evidence.js';
import { memoize } from '../util/collections.js';
import { findBrokenCounts, mergeCounts, sizeOfCounts } from './line-counts.js';

export interface Fix {
  record: RecordedReview;
  /** The ids of the findings that it closes. */
  findings: Set<string>;
  /** From `hashTitles`. */
  titles: Set<string>;
  /** Null if it builds on a record that this log lacks. */
  files: Map<string, FixedFile> | null;
  /** The files of the fix as it was first made, before any later edits were confirmed. */
  firstPaths: Set<string>;
}

/** When a reviewer confirms an edited fix, the new record only names the earlier one. This combines the two. */
export function collectFixes(records: RecordedReview[]): Fix[] {
  const recordsById = new Map(records.map((record) => [record.id, record]));
  const fixes = new Map<RecordedReview, Fix>();

  const resolve = (record: RecordedReview): Fix => {
    const known = fixes.get(record);
    if (known) return known;
    const { findings = [], titles = [], upholds = [], files = [] } = record.fix ?? {};
    const firstPaths = new Set(findings.length > 0 ? files.map(({ path }) => path) : []);
    const fix: Fix = { record, findings: new Set(findings), titles: new Set(titles), files: null, firstPaths };
    // It is stored before it is complete, so that records which name each other cannot cause an endless loop.
    fixes.set(record, fix);

    const earlierFiles: FixedFile[] = [];
    let isComplete = true;
    for (const id of upholds) {
      const earlierRecord = recordsById.get(id);
      const earlier = earlierRecord && resolve(earlierRecord);
      if (!earlier?.files) isComplete = false;
      for (const finding of earlier?.findings ?? []) fix.findings.add(finding);
      for (const title of earlier?.titles ?? []) fix.titles.add(title);
      for (const path of earlier?.firstPaths ?? []) fix.firstPaths.add(path);
      for (const file of earlier?.files?.values() ?? []) earlierFiles.push(file);
    }
    if (isComplete) fix.files = mergeFiles([...earlierFiles, ...files]);
    return fix;
  };
  return records.filter(({ fix }) => fix).map(resolve);
}

/** A short hash of each title under which these findings were reported. */
export function hashTitles(reports: ReportedFinding[]): string[] {
  const hashes = new Set<string>();
  for (const { id, finding } of reports) {
    for (const { title } of [finding, ...finding.also]) hashes.add(crc32(`${id} ${title}`).toString(36));
  }
  return [...hashes];
}

/** A title that was merged into the finding after its fix may describe a second defect, which the fix does not close. */
export function knewEveryTitle({ record, titles }: Fix, reports: ReportedFinding[]): boolean {
  // Format 1 did not store the titles.
  return record.fix?.titles === null || hashTitles(reports).every((title) => titles.has(title));
}

/** Whether one end of the range contains all of a fix. */
export function containsFix(range: Range, end: End, fix: Fix): boolean {
  if (end === 'head' && isSameContent(range, fix.record)) return true;
  const files = checkFiles(range)(fix);
  return files.length > 0 && files.every((file) => file[end]);
}

/** Whether the range makes the fix's edit in at least one file. If the fix's files are unknown, we assume that it does. */
export function containsPartOfFix(range: Range, fix: Fix): boolean {
  return fix.files === null || checkFiles(range)(fix).some(({ file, head }) => head && changes(range, file.path));
}

/** Whether the base has a fix, and the range takes it out. */
export function undoesFix(range: Range, fix: Fix): boolean {
  if (isSameContent(range, fix.record)) return false;
  const undone: FixedFile[] = [];
  for (const { file, base, head } of checkFiles(range)(fix)) {
    // Only the fix's first files count, because a fix that was confirmed many times rests on most later edits too.
    // If it only restored the old code, every base has it, even one that never had the defect.
    if (base && !head && fix.firstPaths.has(file.path) && !file.restores) undone.push(file);
  }
  // A base that never had the defect also lacks the removed lines. So for those, require the whole fix in the base.
  const removesAddedLines = undone.some(({ lines }) => Object.keys(lines?.added ?? {}).length > 0);
  return removesAddedLines || (undone.length > 0 && containsFix(range, 'base', fix));
}

/** Whether one end of the range has one file's share of a fix. */
export function containsFixedFile(range: Range, end: End, { path, version, lines: counts }: FixedFile): boolean {
  const current = versionAt(range, end, path);
  if (current === version) return true;
  const hasSameMode = modeOf(current) === modeOf(version);
  if (counts === null || !hasSameMode) return false;
  const lines = range.texts.linesOf(path, current);
  return lines !== null && sizeOfCounts(findBrokenCounts(counts, lines)) === 0;
}

// One fix can close many findings, so each of its files is checked only once for a range.
const checkFiles = memoize((range: Range) =>
  memoize((fix: Fix) =>
    [...(fix.files?.values() ?? [])].map((file) => ({
      file,
      base: containsFixedFile(range, 'base', file),
      head: containsFixedFile(range, 'head', file),
    })),
  ),
);

// One entry for each path. Where two have a count for the same line, the later one wins.
function mergeFiles(files: FixedFile[]): Map<string, FixedFile> {
  const merged = new Map<string, FixedFile>();
  for (const file of files) {
    const earlier = merged.get(file.path)?.lines;
    merged.set(file.path, { ...file, lines: earlier && file.lines ? mergeCounts([earlier, file.lines]) : file.lines });
  }
  return merged;
}
