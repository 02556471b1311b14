import { byTime, type Entry, type LogRecord } from '../schema/record.js';
import type { Range } from './range.js';

export interface Work {
  branch: string | null;
  patchKey: string;
  /** Null where git keeps no reflog. */
  reflog: { since: number; commits: Set<string> } | null;
}

/** The records of earlier rounds of this work, oldest first. A branch's name alone never makes one. */
export function earlierRounds(records: LogRecord[], range: Range, { branch, reflog, patchKey }: Work): LogRecord[] {
  const commits = new Set(range.commits.map(({ id }) => id));
  const entries = new Map(range.entries.map((entry) => [entry.path, entry]));
  const now = (entry: Entry): Entry | undefined => entries.get(entry.path);

  const isEarlierRound = ({ review, timestamp }: LogRecord): boolean => {
    const shared = review.entries.filter(now);
    // The base holds it already, so it is finished work.
    if (shared.some((entry) => now(entry)?.from === entry.to)) return false;
    if (review.patch_key === patchKey) return true;
    if (review.head !== null && commits.has(review.head) && (review.committed || shared.length > 0)) return true;
    const hasSameVersion = shared.some((entry) => entry.to !== '' && now(entry)?.to === entry.to);
    if (hasSameVersion && shared.length === review.entries.length) return true;
    // The reflog tells an amended branch from a new one that was given an old name.
    const isSameBranch =
      reflog === null ||
      (reflog.since <= Date.parse(timestamp) && (review.head === null || reflog.commits.has(review.head)));
    return branch !== null && review.branch === branch && isSameBranch && shared.length > 0;
  };
  return records.filter((record) => record.review.entries.length > 0 && isEarlierRound(record)).sort(byTime);
}
