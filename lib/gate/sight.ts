import { changes, linesAt, type Range, versionAt } from '../coverage/range.js';
import type { UnfixedFinding } from '../findings/track.js';
import { ABSENT } from '../schema/change.js';
import type { RecordedReview } from '../schema/evidence.js';

/**
 * Whether a reviewer can judge the finding. One that cannot find a file takes the findings in it for fixed, which is
 * right only if the file was really deleted.
 */
export function isInSight(
  range: Range,
  { finding, reports }: UnfixedFinding,
  isHidden: (path: string) => boolean,
): boolean {
  const isMissing = (path: string | null): boolean =>
    path !== null && isHidden(path) && versionAt(range, 'head', path) !== ABSENT;
  if (isMissing(finding.path)) return false;

  // A finding that points at a caller also needs the edit that broke the caller. Only the files of that edit which its
  // reviewer could read count: not binary or secret files, nor those that were excluded then too.
  const wasReadable = (path: string, { excluded }: RecordedReview): boolean =>
    changes(range, path) && linesAt(range, 'head', path).length > 0 && !excluded.includes(path);
  return !reports.some(
    ({ blame, record }) =>
      blame === 'edit' && record.cause.some(({ path }) => isMissing(path) && wasReadable(path, record)),
  );
}
