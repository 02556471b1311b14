import { changes, linesAt, type Range, versionAt } from '../coverage/range.js';
import type { Answer, Report } from '../schema/answer.js';
import { bySeverity, type Finding } from '../schema/finding.js';
import { digest } from '../util/digest.js';
import { createAnchor } from './anchor.js';
import { createFindingIndex, distanceBetween } from './finding-index.js';
import { correctPlace } from './place.js';
import { isSameDefect, titleKey } from './same-defect.js';
import type { UnfixedFinding } from './track.js';

/**
 * Turns the answers' reports into findings. A report of a defect that is already known, from an earlier round or from
 * another answer, is merged into that finding. `takenIds` has the ids that earlier findings have used.
 */
export function mergeReports(
  range: Range,
  answers: Answer[],
  earlier: UnfixedFinding[],
  takenIds: Set<string>,
): Finding[] {
  // A merged report objects only if this round's verdict does. The log already has the earlier verdicts.
  const known = createFindingIndex(earlier.map(({ finding }) => ({ ...finding, patch_incorrect: false })));
  const reported = new Map<string, Finding>();
  const mayHaveNewCause = findDismissedInUnchangedFiles(range, earlier);
  const candidatesFor = (report: Report): Finding[] =>
    known.findNear(report).filter((finding) => !mayHaveNewCause.has(finding.id) || hasWording(finding, report));

  // The most severe answer goes first, so that a new finding gets its id from the most severe wording.
  for (const { reports, judgements } of answers.toSorted((a, b) => worstPriority(a) - worstPriority(b))) {
    // If a reviewer calls a finding fixed and reports another there, or reports two at once, it means different defects.
    const separate = new Set(judgements.filter(({ state }) => state === 'fixed').map(({ id }) => id));
    const add = (finding: Finding): void => {
      known.put(finding);
      reported.set(finding.id, finding);
      separate.add(finding.id);
    };

    // Exact repeats go first, so that a similar report of a second defect cannot take their place.
    const others: Report[] = [];
    for (const report of reports.toSorted(bySeverity).map((given) => correctPlace(range, given))) {
      // An exact repeat outweighs a "fixed" in the same answer, but one answer cannot report one finding twice.
      const isTaken = ({ id }: Finding): boolean => separate.has(id) && reported.has(id);
      const same = candidatesFor(report).find((finding) => !isTaken(finding) && isRepeat(report, finding));
      if (same) add(merge(same, report));
      else others.push(report);
    }
    for (const report of others) {
      const id = createId(range, report, takenIds);
      const same =
        known.get(id) ??
        candidatesFor(report).find((finding) => !separate.has(finding.id) && isRewording(report, finding));
      add(same ? merge(same, report) : toFinding(id, report));
    }
  }
  return [...reported.values()];
}

// A dismissed finding in a file that the change leaves alone had its cause elsewhere. After an edit, a report there in
// new words may have a new cause, which the dismissal must not hide.
function findDismissedInUnchangedFiles(range: Range, earlier: UnfixedFinding[]): Set<string> {
  const ids = new Set<string>();
  for (const { id, finding, isJudged } of earlier) {
    if (finding.state === 'dismissed' && !isJudged && !changes(range, finding.path)) ids.add(id);
  }
  return ids;
}

function isRepeat(report: Report, finding: Finding): boolean {
  if (titleKey(report.title) !== titleKey(finding.title)) return false;
  const isOnSameLines = report.path !== null && distanceBetween(report, finding) === 0;
  // The same title on other lines is a second place to fix, unless we do not know where the finding is now.
  const hasNoSurePlace = finding.state === 'open' && (finding.in_doubt || finding.line_start === null);
  return isOnSameLines || hasNoSurePlace;
}

function isRewording(report: Report, finding: Finding): boolean {
  // A dismissal is for its own lines, and must not hide the same mistake on the next line.
  const allowedDistance = finding.state === 'dismissed' ? 0 : 5;
  if (report.path === null || distanceBetween(report, finding) > allowedDistance) return false;
  return [finding, ...finding.also].some((wording) => isSameDefect(report, wording));
}

// The same report of the same code gets the same id on every machine.
function createId(range: Range, report: Report, takenIds: Set<string>): string {
  const anchor = createAnchor(linesAt(range, 'head', report.path), report);
  const code = anchor?.fingerprint ?? (versionAt(range, 'head', report.path) || range.key);
  const parts = [report.path, titleKey(report.title), report.line_start, code];
  // A finding that was closed and is reported again starts a history of its own, under a new id.
  for (; ; parts.push('again')) {
    const id = `f${digest(parts).slice(0, 10)}`;
    if (!takenIds.has(id)) return id;
  }
}

function toFinding(id: string, report: Report): Finding {
  return { id, ...report, also: [], state: 'open', in_doubt: false, blocking: false, new: true, dismissal: null };
}

function merge(finding: Finding, report: Report): Finding {
  const isMoreSevere = bySeverity(report, finding) < 0;
  const merged = {
    ...finding,
    path: report.path,
    line_start: report.line_start,
    line_end: report.line_end,
    priority: isMoreSevere ? report.priority : finding.priority,
    patch_incorrect: finding.patch_incorrect || report.patch_incorrect,
    seen_by: [...new Set([...finding.seen_by, ...report.seen_by])],
  };
  if (hasWording(finding, report)) return merged;

  // The title must explain the priority beside it, so the more severe wording leads.
  const oldWording = { title: finding.title, body: finding.body };
  const newWording = { title: report.title, body: report.body };
  return isMoreSevere
    ? { ...merged, ...newWording, also: [oldWording, ...finding.also] }
    : { ...merged, also: [...finding.also, newWording] };
}

function hasWording(finding: Finding, { title, body }: Report): boolean {
  return [finding, ...finding.also].some((known) => known.title === title && (known.body === body || body === ''));
}

function worstPriority({ reports }: Answer): number {
  return reports.toSorted(bySeverity)[0]?.priority ?? 4;
}
