import type { RecordedReview } from '../schema/evidence.js';
import { oldProbePrefix } from './formats/old-anchor.js';

/** What a record can be looked up by. Each kind of key has a letter of its own, so that two kinds never collide. */
export const keys = {
  id: (id: string) => `i${id}`,
  change: (key: string) => `c${key}`,
  branch: (name: string | null) => `b${name ?? ''}`,
  /** A review that covers an edit of this file. */
  path: (path: string) => `p${path}`,
  /** A record that says anything about this finding. */
  finding: (id: string) => `n${id}`,
  /** A fix that builds on the fix in this record. */
  upholds: (id: string) => `u${id}`,

  // The rest are only for reviews that report, confirm or fix a finding.
  anyFinding: 'o',
  anyOldProbe: 'q',
  findingInFile: (path: string) => `f${path}`,
  findingInVersion: (version: string) => `s${version}`,
  findingWithProbe: (probe: string) => `w${probe}`,
  findingAtCommit: (commit: string) => `h${commit}`,
  findingOnBranch: (name: string) => `r${name}`,
};

export function keysOf(record: RecordedReview): string[] {
  const { id, changeKey, branch, head, entries, cause, work, reports, fix, dismissal } = record;
  const findingIds = findingsOf(record);
  const found = [keys.id(id), keys.branch(branch), ...findingIds.map(keys.finding)];
  if (changeKey) found.push(keys.change(changeKey));
  for (const { path } of entries) found.push(keys.path(path));
  if (dismissal || (findingIds.length === 0 && !fix)) return found;

  found.push(keys.anyFinding);
  if (head) found.push(keys.findingAtCommit(head));
  if (branch) found.push(keys.findingOnBranch(branch));
  for (const upheld of fix?.upholds ?? []) found.push(keys.upholds(upheld));
  for (const path of findingPathsOf(record)) found.push(keys.findingInFile(path));
  for (const { to, probes } of [...cause, ...work])
    found.push(keys.findingInVersion(to), ...probes.map(keys.findingWithProbe));
  for (const { version, anchor } of reports) {
    found.push(keys.findingInVersion(version), ...(anchor?.probes ?? []).map(keys.findingWithProbe));
  }
  if (found.some((key) => key.startsWith(keys.findingWithProbe(oldProbePrefix)))) found.push(keys.anyOldProbe);
  return found;
}

/** The ids of the findings that a record says anything about. */
export function findingsOf(record: RecordedReview): string[] {
  const { reports, confirmed, inherited, unanswered, located, accepted, fix, dismissal } = record;
  return [
    ...reports.map(({ id }) => id),
    ...confirmed,
    ...inherited,
    ...unanswered,
    ...located.map(({ id }) => id),
    ...accepted.map(({ id }) => id),
    ...(fix?.findings ?? []),
    ...(dismissal ? [dismissal.finding] : []),
  ];
}

/** The files that a record's findings and fix are in, or were caused by. */
export function findingPathsOf({ cause, work, located, reports, fix }: RecordedReview): string[] {
  const paths = [...cause, ...work, ...located, ...(fix?.files ?? [])].map(({ path }) => path);
  for (const { finding } of reports) if (finding.path !== null) paths.push(finding.path);
  return paths;
}
