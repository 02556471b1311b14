import { ABSENT, type Commit, type Entry, type FileVersion } from '../schema/change.js';
import type { RecordedReview } from '../schema/evidence.js';
import { memoize } from '../util/collections.js';

/** Everything that the gate knows about the content between a base and a tree. */
export interface Range {
  key: string;
  tree: string;
  baseCommit: string | null;
  branch: string | null;
  /** One commit or the uncommitted edits: a slice of the work, which is not shipped by itself. */
  isSlice: boolean;
  entries: Entry[];
  /** Parents before children. */
  commits: Commit[];
  /** From the last commit to the tree. */
  uncommitted: Entry[];
  /** The commits that this work had before an amend or a rebase. */
  formerCommits: Set<string>;
  /** The commits of the base on which its branch has stood. Empty on the base branch itself. */
  formerBases: Set<string>;
  /** The tree's files, as far as a record names them. */
  files: Map<string, FileVersion>;
  /** The lines of the versions that findings bear on. */
  texts: Map<FileVersion, string[]>;
}

/** The two ends of a range. */
export type End = 'base' | 'head';

/** A step in a file's history. The commit is null for an uncommitted edit. */
export interface Edit extends Entry {
  commit: Commit | null;
}

const noLines: string[] = [];
const entriesOf = memoize((range: Range) => new Map(range.entries.map((entry) => [entry.path, entry])));

export function changes(range: Range, path: string): boolean {
  return entriesOf(range).has(path);
}

export function isSameContent(range: Range, { changeKey, tree }: RecordedReview): boolean {
  return changeKey === range.key || tree === range.tree;
}

export function versionAt(range: Range, end: End, path: string | null): FileVersion {
  const entry = entriesOf(range).get(path ?? '');
  return entry ? entry[end === 'base' ? 'from' : 'to'] : (range.files.get(path ?? '') ?? ABSENT);
}

export function linesOf({ texts }: Range, version: FileVersion): string[] {
  return texts.get(version) ?? noLines;
}

export function linesAt(range: Range, end: End, path: string | null): string[] {
  return linesOf(range, versionAt(range, end, path));
}

/** What each commit did itself. A merge edits only the files that it takes from none of its parents. */
export const editsOf: (range: Range) => Edit[] = memoize(({ commits, uncommitted }: Range) => [
  ...commits.flatMap((commit) => {
    const paths = commit.diffs.length > 1 ? commit.diffs.map((diff) => new Set(diff.map(({ path }) => path))) : [];
    const own = commit.diffs.flat().filter(({ path }) => paths.every((differing) => differing.has(path)));
    return own.map((entry) => ({ ...entry, commit }));
  }),
  ...uncommitted.map((entry) => ({ ...entry, commit: null })),
]);

const commitsOf = memoize(({ commits }: Range) => new Set(commits.map(({ id }) => id)));
const versionsOf = memoize(
  (range: Range) => new Set([...editsOf(range), ...range.entries].map(({ path, to }) => `${to} ${path}`)),
);

/** Whether the range made this version of the file, at its end or on its way. */
export function passesThrough(range: Range, { path, to }: Entry): boolean {
  return versionsOf(range).has(`${to} ${path}`) && to !== versionAt(range, 'base', path);
}

/** Whether git says that the range grew out of what a record saw, which were these files. */
export function continuesWork(range: Range, { head, committed, branch }: RecordedReview, files: Entry[]): boolean {
  const isInRange = commitsOf(range).has(head ?? '');
  if (isInRange && committed) return true;
  const isRewritten = range.formerCommits.has(head ?? '');
  // Many pieces of work start from one commit, so uncommitted edits also need their branch.
  const isSameLine = committed
    ? isRewritten
    : branch === range.branch &&
      (isInRange || isRewritten || head === range.baseCommit || range.formerBases.has(head ?? ''));
  const mayBeRenamed = ({ path, from }: Entry): boolean =>
    committed && from === ABSENT && !changes(range, path) && range.entries.some((entry) => entry.from === ABSENT);
  return isSameLine && files.some((file) => changes(range, file.path) || mayBeRenamed(file));
}
