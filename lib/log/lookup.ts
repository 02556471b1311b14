// Picks the few records that can matter to a range out of a log of thousands. It must find every record that would
// change the result of `assess`. The simulator checks that, by running its histories through this file.
import type { Range } from '../coverage/range.js';
import { ABSENT, type Entry } from '../schema/change.js';
import type { RecordedReview } from '../schema/evidence.js';
import { findingsOf, keys } from './keys.js';

/** Returns the records that have any of the keys. */
type Find<Item> = (keys: string[]) => Item[];

/** The reviews that can cover these files. */
export function findReviews<Item extends RecordedReview>(find: Find<Item>, entries: Entry[]): Item[] {
  const changed = new Set(entries.map(({ path }) => path));
  const direct = find([...changed].map(keys.path));
  // A review counts only with all of its files, so we also need the reviews of what became of its other files.
  const otherPaths = new Set<string>();
  for (const record of direct) for (const { path } of record.entries) if (!changed.has(path)) otherPaths.add(path);
  return [...direct, ...find([...otherPaths].map(keys.path))];
}

/** The given records, those whose findings may concern the range, and everything that was said about those findings. */
export function addFindingRecords<Item extends RecordedReview>(find: Find<Item>, range: Range, given: Item[]): Item[] {
  const records = new Set([...given, ...find(keysOfRange(range))]);
  const asked = new Set<string>();
  let added = [...records];
  while (added.length > 0) {
    const wanted = added.flatMap(relatedKeysOf).filter((key) => !asked.has(key));
    for (const key of wanted) asked.add(key);
    added = find(wanted).filter((record) => !records.has(record));
    for (const record of added) records.add(record);
  }
  return [...records];
}

function keysOfRange({ entries, probes, commits, formerCommits }: Range): string[] {
  const found = [...probes.keys()].map(keys.findingWithProbe);
  for (const { to } of entries) if (to !== ABSENT) found.push(keys.findingInVersion(to));

  const paths = new Set(entries.map(({ path }) => path));
  for (const { id, edits } of commits) {
    found.push(keys.findingAtCommit(id));
    // A file that one commit changed and another changed back is in no entry.
    for (const { path } of edits) paths.add(path);
  }
  for (const path of paths) found.push(keys.findingInFile(path));
  for (const id of formerCommits) found.push(keys.findingAtCommit(id));
  return found;
}

function relatedKeysOf(record: RecordedReview): string[] {
  const related = findingsOf(record).map(keys.finding);
  if (record.fix) related.push(keys.upholds(record.id), ...record.fix.upholds.map(keys.id));
  return related;
}
