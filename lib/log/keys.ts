import type { LogRecord } from '../schema/record.js';

/** What a record can be looked up by. */
export const keys = {
  id: (id: string) => `i${id}`,
  change: (key: string) => `c${key}`,
  branch: (name: string | null) => `b${name ?? ''}`,
  /** Any record with an entry for the path. */
  path: (path: string) => `p${path}`,
  /** Only records that have findings. */
  faultedPath: (path: string) => `f${path}`,
  /** A version of a file with a finding, under whichever name. */
  faultedSide: (side: string) => `s${side}`,
  finding: (id: string) => `n${id}`,
  /** Any record with an open finding. */
  faulted: 'o',
};

export function keysOf(record: LogRecord): string[] {
  const { id, change_key, branch, entries, marks, dismissal } = record.review;
  const paths = entries.map(({ path }) => path);
  const faulted = marks.length > 0 ? [...paths, ...marks.flatMap(({ path }) => path ?? [])] : [];
  return [
    keys.id(id),
    keys.branch(branch),
    ...(change_key ? [keys.change(change_key)] : []),
    ...(marks.some(({ state }) => state === 'open') ? [keys.faulted] : []),
    ...paths.map(keys.path),
    ...faulted.map(keys.faultedPath),
    ...marks.flatMap((mark) => [keys.finding(mark.id), keys.faultedSide(mark.side)]),
    ...(dismissal ? [keys.finding(dismissal.finding)] : []),
  ];
}
