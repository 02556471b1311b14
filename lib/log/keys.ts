import type { RecordedReview } from '../schema/evidence.js';

/** What a record can be looked up by. */
export const keys = {
  id: (id: string) => `i${id}`,
  change: (key: string) => `c${key}`,
  branch: (name: string | null) => `b${name ?? ''}`,
  /** A review that covers a step of this file. */
  path: (path: string) => `p${path}`,
  /** Any word on this finding. */
  finding: (id: string) => `n${id}`,
  /** A fix that builds on the fix in this record. */
  upholds: (id: string) => `u${id}`,
  /** The rest are only for records that have a word on a finding. */
  faulted: 'o',
  faultedPath: (path: string) => `f${path}`,
  faultedVersion: (version: string) => `s${version}`,
  faultedWord: (word: number) => `w${word}`,
  faultedCommit: (commit: string) => `h${commit}`,
  faultedBranch: (name: string) => `r${name}`,
};

export function keysOf(record: RecordedReview): string[] {
  const { id, changeKey, branch, head, entries, cause, reports, fix, dismissal } = record;
  const own = [
    keys.id(id),
    keys.branch(branch),
    ...(changeKey ? [keys.change(changeKey)] : []),
    ...entries.map(({ path }) => keys.path(path)),
  ];
  const findings = findingsOf(record);
  if (findings.length === 0 && !fix) return own;
  if (dismissal) return [...own, ...findings.map(keys.finding)];
  return [
    ...own,
    keys.faulted,
    ...findings.map(keys.finding),
    ...(fix?.upholds ?? []).map(keys.upholds),
    ...pathsOf(record).map(keys.faultedPath),
    ...cause.map(({ to }) => keys.faultedVersion(to)),
    ...cause.flatMap(({ words = [] }) => words.map(keys.faultedWord)),
    ...reports.flatMap(({ anchor }) =>
      anchor?.distinct && anchor.word !== undefined ? keys.faultedWord(anchor.word) : [],
    ),
    ...(head ? [keys.faultedCommit(head)] : []),
    ...(branch ? [keys.faultedBranch(branch)] : []),
  ];
}

/** The findings on which a record has a word. */
export function findingsOf({ reports, confirmed, inherited, unanswered, fix, dismissal }: RecordedReview): string[] {
  return [
    ...reports.map(({ id }) => id),
    ...confirmed,
    ...inherited,
    ...unanswered,
    ...(fix?.findings ?? []),
    ...(dismissal ? [dismissal.finding] : []),
  ];
}

/** The files on which those words bear. */
export function pathsOf({ cause, reports, fix }: RecordedReview): string[] {
  return [
    ...[...cause, ...(fix?.files ?? [])].map(({ path }) => path),
    ...reports.flatMap(({ finding }) => finding.path ?? []),
  ];
}
