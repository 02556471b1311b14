import { linesAt, type Range, versionAt } from '../coverage/range.js';
import type { Dismissal } from '../schema/evidence.js';
import type { Finding } from '../schema/finding.js';
import { anchorOf, hasSameWholeLines } from './anchor.js';
import { countWholeLines } from './fingerprint.js';
import type { FindingHistory } from './history.js';

type WhyEnded = NonNullable<Finding['ended_dismissal']>['why'];

/**
 * Marks the finding as dismissed if one of its dismissals applies to the range, or else says why the last one ended.
 * `reopened` has the ids of the dismissals whose reason a reviewer found to be untrue for this content.
 */
export function applyDismissals(
  range: Range,
  history: FindingHistory,
  finding: Finding,
  reopened: Set<string>,
): Finding {
  let ended: Finding['ended_dismissal'];
  for (const dismissal of history.dismissals.toSorted((a, b) => a.at.localeCompare(b.at))) {
    const { by, at, reason } = dismissal;
    const why = reopened.has(dismissal.id) ? 'reopened' : findWhyEnded(range, history, dismissal, finding);
    if (!why) return { ...finding, state: 'dismissed', dismissal: toShownDismissal(dismissal) };
    ended = { by, at, reason, why };
  }
  return { ...finding, state: 'open', dismissal: null, ...(ended && { ended_dismissal: ended }) };
}

/** The fields that a result has of a dismissal. */
export function toShownDismissal({
  by,
  at,
  reason,
  source,
  agent,
  signer,
}: Dismissal): NonNullable<Finding['dismissal']> {
  return { by, at, reason, ...(source && { source }), ...(agent && { agent }), ...(signer && { signer }) };
}

function findWhyEnded(range: Range, history: FindingHistory, dismissal: Dismissal, finding: Finding): WhyEnded | null {
  if ((finding.priority ?? 0) < dismissal.priority) return 'more_severe';
  const { path } = finding;
  if (path === null || dismissal.versions.includes(versionAt(range, 'head', path))) return null;

  const dismissedReport = history.reports.find(({ version }) => dismissal.versions.includes(version));
  const anchor = dismissal.anchor ?? (dismissedReport && anchorOf(range, dismissedReport));
  // With no lines to follow, a dismissal is only for the version of the file that it was given for.
  if (!anchor) return 'lines_changed';
  const file = linesAt(range, 'head', path);
  const hasMoved = path !== (dismissedReport?.finding.path ?? path);
  // If its file has gained or lost a copy of the lines, we cannot tell which copy was dismissed.
  const isUnchanged = hasSameWholeLines(anchor, file) || (hasMoved && countWholeLines(anchor.fingerprint, file) === 1);
  return isUnchanged ? null : 'lines_changed';
}
