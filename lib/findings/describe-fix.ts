import { changes, type Range, versionAt } from '../coverage/range.js';
import type { Entry } from '../schema/change.js';
import type { FixedFile, RecordedReview } from '../schema/evidence.js';
import { findWhereAdded } from './anchor.js';
import { containsFixedFile, type Fix, hashTitles } from './fixes.js';
import type { FindingHistory } from './history.js';
import { countEdit, findBrokenCounts, type LineCounts, mergeCounts, mostCounts, sizeOfCounts } from './line-counts.js';

/** The edits that a fix may rest on. */
export interface Edits {
  range: Range;
  /** What this round showed to the reviewer. */
  shown: Entry[];
  /** The differences between an earlier record's tree and this one, for each such tree that is still stored. */
  editsSince: Map<string | null, Entry[]>;
  /** Whether the reviewer saw the file's name only. */
  isHidden: (path: string) => boolean;
}

// Stands for a version whose text we do not have, so that the fix gets no line counts for that file.
const unknownVersion = 'unknown';

/** The `fix` field of a record whose reviewer called these findings fixed. */
export function describeFix(edits: Edits, fixed: FindingHistory[]): RecordedReview['fix'] {
  const { range, shown, isHidden } = edits;
  const { upheld, fresh } = findUpheldFixes(fixed);
  // The fix is measured from the content at which each finding was reported, or was last called fixed.
  const starts = new Set(upheld.map(({ record }) => record));
  for (const { reports } of fresh) for (const { record } of reports) starts.add(record);
  // This round's edits count too, even where they take back what an earlier round added.
  const latest = shown.filter(({ path, from }) => from !== versionAt(range, 'base', path));
  const all = [...[...starts].flatMap((record) => listWorkEditsSince(edits, record)), ...latest];

  // The reviewer cannot have relied on the content of a hidden file, only on its being there or gone.
  const isSeen = ({ path, from, to }: Entry): boolean => !isHidden(path) || !from || !to;
  const movedTo = new Set(fixed.flatMap(({ reports }) => reports.map((report) => findWhereAdded(range, report))));
  const files = describeFiles(range, all.filter(isSeen), upheld);
  const titles = hashTitles(fixed.flatMap(({ reports }) => reports));
  return {
    findings: fresh.map(({ id }) => id),
    titles: titles.filter((title) => !upheld.some((fix) => fix.titles.has(title))),
    upholds: upheld.map(({ record }) => record.id),
    files: files.map((file) => (movedTo.has(file.path) ? { ...file, keepsLines: true } : file)),
  };
}

// An earlier fix is upheld if all of its findings were called fixed again. The new record then only names it, so that
// a record does not repeat every fix that came before.
function findUpheldFixes(fixed: FindingHistory[]): { upheld: Fix[]; fresh: FindingHistory[] } {
  const earlier = [...new Set(fixed.flatMap(({ fixes }) => fixes))];
  const superseded = new Set(earlier.flatMap(({ record }) => record.fix?.upholds ?? []));
  const candidates = earlier.filter(({ record, files }) => files && !superseded.has(record.id));
  candidates.sort((a, b) => b.findings.size - a.findings.size);

  const remaining = new Set(fixed.map(({ id }) => id));
  const upheld: Fix[] = [];
  for (const fix of candidates) {
    if (![...fix.findings].every((id) => remaining.has(id))) continue;
    upheld.push(fix);
    for (const id of fix.findings) remaining.delete(id);
  }
  return { upheld, fresh: fixed.filter(({ id }) => remaining.has(id)) };
}

/** The edits of the work's own files between a record's content and this round's. */
export function listWorkEditsSince({ range, editsSince }: Edits, record: RecordedReview): Entry[] {
  const recordedPaths = pathsOfWork(record);
  const since = editsSince.get(record.tree);
  // After a rebase, the two trees also differ in the files that only the base changed.
  if (since) return since.filter(({ path }) => changes(range, path) || recordedPaths.has(path));

  // That content is gone, so any file of the work may be the fix, unless we know that it has not changed.
  const unchanged = new Set<string>();
  for (const { path, to } of record.entries) if (versionAt(range, 'head', path) === to) unchanged.add(path);
  const paths = new Set([...recordedPaths, ...range.entries.map(({ path }) => path)]);
  return [...paths]
    .filter((path) => !unchanged.has(path))
    .map((path) => ({ path, from: unknownVersion, to: versionAt(range, 'head', path) }));
}

/** The files that a record names as part of the work that it reviewed. */
export function pathsOfWork({ entries, cause, work, reports, fix }: RecordedReview): Set<string> {
  const paths = new Set([...entries, ...cause, ...work, ...(fix?.files ?? [])].map(({ path }) => path));
  for (const { blame, finding } of reports) if (blame !== 'edit' && finding.path !== null) paths.add(finding.path);
  return paths;
}

function describeFiles(range: Range, edits: Entry[], upheld: Fix[]): FixedFile[] {
  // The reviewer accepted the upheld fixes as they are now, so their broken counts are replaced by the current ones.
  const upheldFiles = upheld.flatMap(({ files }) => [...(files?.values() ?? [])]);
  const editedFixes = Map.groupBy(
    upheldFiles.filter((file) => !containsFixedFile(range, 'head', file)),
    ({ path }) => path,
  );
  const editsByPath = Map.groupBy(edits, ({ path }) => path);

  const files: FixedFile[] = [];
  for (const path of new Set([...editsByPath.keys(), ...editedFixes.keys()])) {
    const version = versionAt(range, 'head', path);
    const after = range.texts.linesOf(path, version);
    const counts: (LineCounts | null)[] = [];
    for (const from of new Set(editsByPath.get(path)?.map((edit) => edit.from))) {
      const before = from === unknownVersion ? null : range.texts.linesOf(path, from);
      counts.push(before && after && countEdit(before, after));
    }
    for (const { lines } of editedFixes.get(path) ?? []) counts.push(lines && after && findBrokenCounts(lines, after));
    const file = { path, version, lines: combineCounts(counts) };
    files.push(containsFixedFile(range, 'base', file) ? { ...file, restores: true } : file);
  }
  return files;
}

function combineCounts(counts: (LineCounts | null)[]): LineCounts | null {
  if (counts.includes(null)) return null;
  const merged = mergeCounts(counts.filter((part) => part !== null));
  const size = sizeOfCounts(merged);
  return size > 0 && size <= mostCounts ? merged : null;
}
