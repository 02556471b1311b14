// A finding's id is a hash of its place, its title and its code. Usually the code is masked lines, and the id is safe
// to share. But where a finding has no such lines, and in older log formats, it comes from unmasked content.
import { hashTitles } from '../findings/fixes.js';
import type { Logged } from '../log/log.js';
import { ABSENT, idOf } from '../schema/change.js';
import type { ReportedFinding } from '../schema/evidence.js';
import { hasUnmaskedHashes } from './old-hashes.js';

/** Each finding's reports, oldest first, by its id. */
export type ReportsById = Map<string, (ReportedFinding & { record: Logged })[]>;

export function indexFindings(records: Logged[]): ReportsById {
  const reports = records.flatMap((record) => record.reports.map((report) => ({ ...report, record })));
  return Map.groupBy(reports, ({ id }) => id);
}

export function hasSafeId(findings: ReportsById, id: string, isPublic: (id: string) => boolean): boolean {
  const [first] = findings.get(id) ?? [];
  if (!first) return false;
  const { anchor, version, record } = first;
  if (anchor && !hasUnmaskedHashes(record)) return true;
  return isPublic(version === ABSENT ? (record.changeKey ?? '') : idOf(version));
}

/** A fix stores a hash of each finding's id and title. This adds those hashes to a table that renames findings. */
export function addTitleHashes(findings: ReportsById, table: Map<string, string>): void {
  for (const [id, standIn] of [...table]) {
    const reports = findings.get(id) ?? [];
    const renamed = hashTitles(reports.map((report) => ({ ...report, id: standIn })));
    for (const [index, hash] of hashTitles(reports).entries()) table.set(hash, renamed[index] as string);
  }
}
