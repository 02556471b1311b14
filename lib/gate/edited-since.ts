// A reviewer's "fixed" counts only after an edit that it could see. Otherwise, asking again until the model changes
// its mind would clear any FAIL.
import { posix } from 'node:path';
import { changes, editsOf, hasReviewedCommit, isSameContent, type Range, versionAt } from '../coverage/range.js';
import { type Edits, pathsOfWork } from '../findings/describe-fix.js';
import { ABSENT, type Entry } from '../schema/change.js';
import type { RecordedReview } from '../schema/evidence.js';
import { bodyOf, type Finding } from '../schema/finding.js';
import { memoize } from '../util/collections.js';

/** Why there is no such edit: the content is the same, it was only rebased or merged, or only hidden files changed. */
export type NoEdit = 'unchanged' | 'rebased' | 'hidden';

/** Returns a function that checks for an edit since each of the records. It gives undefined if there was one. */
export function createEditCheck(
  edits: Edits,
  patchKey: string | null,
): (finding: Finding, records: RecordedReview[]) => NoEdit | undefined {
  const ownEditsSince = memoize((record: RecordedReview) => findOwnEdits(edits, patchKey, record));
  return (finding, records) => {
    for (const record of records) {
      if (isSameContent(edits.range, record)) return 'unchanged';
      const own = ownEditsSince(record);
      if (own.length === 0) return 'rebased';
      if (!own.some((edit) => !edits.isHidden(edit.path) || isSettledByName(finding, edit))) return 'hidden';
    }
    return undefined;
  };
}

// The author's own edits since the record, without those that a rebase or a merge brought in.
function findOwnEdits({ range, shown, editsSince }: Edits, patchKey: string | null, record: RecordedReview): Entry[] {
  // Equal patch keys mean the same lines in another place. On a new base that is a rebase; on the same, a moved line.
  const isOnNewBase = record.base !== range.baseCommit;
  if (isOnNewBase && patchKey !== null && patchKey === record.patchKey) return [];
  if (hasOnlyMergesSince(range, record)) return [];

  const since = editsSince.get(record.tree);
  if (!since) {
    // The record's content is no longer stored, so any file may have been edited that the record did not see as it is.
    const reviewed = new Map(record.entries.map(({ path, to }) => [path, to]));
    return [...shown, ...range.entries, ...record.entries].filter(
      ({ path }) => reviewed.get(path) !== versionAt(range, 'head', path),
    );
  }
  if (!isOnNewBase) return since;
  const ownPaths = new Set([...pathsOfWork(record), ...shown.map(({ path }) => path)]);
  return since.filter(({ path }) => ownPaths.has(path) || changes(range, path) || editsOf(range, path).length > 0);
}

// Whether the reviewed commit is in the range, its files are as they were, and no later commit edits anything itself.
function hasOnlyMergesSince(range: Range, record: RecordedReview): boolean {
  if (!hasReviewedCommit(range, record) || range.uncommitted.length > 0) return false;
  if (record.entries.some(({ path, to }) => versionAt(range, 'head', path) !== to)) return false;
  const descendants = new Set([record.head]);
  for (const { id, parents, edits } of range.commits) {
    if (!parents.some((parent) => descendants.has(parent))) continue;
    if (edits.length > 0) return false;
    descendants.add(id);
  }
  return true;
}

// The reviewer is told the names of hidden files. That settles a finding about a file that was missing or had to go.
function isSettledByName(finding: Finding, { path, from, to }: Entry): boolean {
  const isAddedOrDeleted = from === ABSENT || to === ABSENT;
  const isNamed = finding.path === path || `${finding.title} ${bodyOf(finding)}`.includes(posix.basename(path));
  return isAddedOrDeleted && isNamed;
}
