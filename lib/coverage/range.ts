import { ABSENT, type Commit, type Entry, type FileVersion, isEmptyFile, type Texts } from '../schema/change.js';
import type { RecordedReview } from '../schema/evidence.js';
import { memoize } from '../util/collections.js';

/** Everything that the gate knows about the content between a base and a tree. */
export interface Range {
  /** Identifies the entries, like a record's `changeKey`. */
  key: string;
  tree: string;
  baseCommit: string | null;
  /** Null on a detached HEAD. */
  branch: string | null;
  entries: Entry[];
  /** Parents before children. */
  commits: Commit[];
  /** From the last commit to the tree. */
  uncommitted: Entry[];
  /** The commits that this work had before an amend or a rebase. */
  formerCommits: Set<string>;
  /** Every commit that the branch has pointed to, which includes those it was started from. Empty on the base branch. */
  formerTips: Set<string>;
  /** The tree's files. It has at least those that a record names and the range does not change. */
  files: Map<string, FileVersion>;
  /** For each probe that a record has, the files to which the range adds those words. */
  probes: Map<string, string[]>;
  texts: Texts;
}

/** The two ends of a range. */
export type End = 'base' | 'head';

/** A step in a file's history. The commit is null for an uncommitted edit. */
export interface Edit extends Entry {
  commit: Commit | null;
}

export function changes(range: Range, path: string | null): boolean {
  return path !== null && entriesByPath(range).has(path);
}

export function versionAt(range: Range, end: End, path: string | null): FileVersion {
  if (path === null) return ABSENT;
  const entry = entriesByPath(range).get(path);
  if (entry) return end === 'base' ? entry.from : entry.to;
  return range.files.get(path) ?? ABSENT;
}

/** A file's lines. A file that is absent or omitted has none. */
export function linesAt(range: Range, end: End, path: string | null): string[] {
  return (path !== null && range.texts.linesOf(path, versionAt(range, end, path))) || noLines;
}

/** The new path of a file that is gone from `path`, if a changed file now has exactly this version. */
export function findRenamed(range: Range, path: string | null, version: FileVersion): string | undefined {
  // Unrelated files are often both empty.
  if (version === ABSENT || isEmptyFile(version) || versionAt(range, 'head', path) !== ABSENT) return undefined;
  return entriesByVersion(range).get(version)?.[0]?.path;
}

/** The same, but it also finds a file that was renamed in the base. */
export function findRenamedAnywhere(range: Range, path: string | null, version: FileVersion): string | undefined {
  if (isEmptyFile(version) || versionAt(range, 'head', path) !== ABSENT) return undefined;
  return findRenamed(range, path, version) ?? pathsByVersion(range).get(version);
}

/** Whether the record is about the same change, or about the same tree measured from another base. */
export function isSameContent(range: Range, { changeKey, tree }: RecordedReview): boolean {
  return changeKey === range.key || tree === range.tree;
}

/** The range's edits of one file, oldest first. */
export function editsOf(range: Range, path: string): Edit[] {
  return editsByPath(range).get(path) ?? [];
}

/** Whether the range made this version of the file, at its end or in one of its commits. */
export function passesThrough(range: Range, path: string, version: FileVersion): boolean {
  if (version === versionAt(range, 'base', path)) return false;
  return version === versionAt(range, 'head', path) || editsOf(range, path).some(({ to }) => to === version);
}

function hasCommit(range: Range, commit: string | null): boolean {
  return commit !== null && commitIds(range).has(commit);
}

/** Whether the very commit that the record reviewed is in the range. */
export function hasReviewedCommit(range: Range, { head, committed }: RecordedReview): boolean {
  return committed && hasCommit(range, head);
}

/** Whether git's history says that the range took the place of what the record reviewed, as after an amend. */
export function replacesReviewed(range: Range, { head, committed, branch }: RecordedReview): boolean {
  if (head === null) return false;
  if (committed) return range.formerCommits.has(head);
  // Many pieces of uncommitted work start from one commit, and only the branch's name tells them apart.
  if (branch === null || branch !== range.branch) return false;
  return (
    hasCommit(range, head) || head === range.baseCommit || range.formerCommits.has(head) || range.formerTips.has(head)
  );
}

/** Whether git's history says that the range is a later version of the record's edit of these files. */
export function continuesWork(range: Range, record: RecordedReview, files: Entry[]): boolean {
  if (hasReviewedCommit(range, record)) return true;
  return replacesReviewed(range, record) && files.some(({ path }) => changes(range, path));
}

const noLines: string[] = [];
const entriesByPath = memoize((range: Range) => new Map(range.entries.map((entry) => [entry.path, entry])));
const entriesByVersion = memoize((range: Range) => Map.groupBy(range.entries, ({ to }) => to));
const pathsByVersion = memoize(({ files }: Range) => new Map([...files].map(([path, version]) => [version, path])));
const commitIds = memoize(({ commits }: Range) => new Set(commits.map(({ id }) => id)));

const editsByPath = memoize(({ commits, uncommitted }: Range) => {
  const edits: Edit[] = [];
  for (const commit of commits) {
    for (const { path, from, to } of commit.edits) edits.push({ path, from, to, commit });
  }
  for (const { path, from, to } of uncommitted) edits.push({ path, from, to, commit: null });
  return Map.groupBy(edits, ({ path }) => path);
});
