// Works out the state of each earlier finding in a range: fixed, open, in doubt, dismissed, or not the range's concern.
import { changes, isSameContent, type Range, versionAt } from '../coverage/range.js';
import { ABSENT } from '../schema/change.js';
import type { RecordedReview } from '../schema/evidence.js';
import { bySeverity, type Finding } from '../schema/finding.js';
import { memoize, uniqueBy } from '../util/collections.js';
import { findWhereAdded, type Place, relocate } from './anchor.js';
import { areLinesInBase, blameFor } from './blame.js';
import { applyDismissals } from './dismissals.js';
import { containsFix, containsPartOfFix, type Fix, knewEveryTitle } from './fixes.js';
import { collectHistories, type FindingHistory, laterPathsOf, type SourcedReport } from './history.js';

/** An earlier finding that concerns a range, and that the range has not fixed. */
export interface UnfixedFinding extends FindingHistory {
  /** The finding as it is in this range. */
  finding: Finding;
  /** It is in the base. The range is not to blame for it, but may fix it or make its dismissal untrue. */
  isInherited: boolean;
  /** A reviewer called it open on this very content. */
  isJudged: boolean;
  /** The code that it belongs to has been rewritten, so that no fingerprint finds it any more. */
  isRewritten: boolean;
}

/** `chain` has the reviews on which the range's coverage relies. */
export function findUnfixed(records: RecordedReview[], range: Range, chain: RecordedReview[]): UnfixedFinding[] {
  const wasReviewedAsIs = records.some(({ covered, changeKey }) => covered && changeKey === range.key);
  const blame = blameFor(range, new Set(chain), wasReviewedAsIs);
  const unfixed: UnfixedFinding[] = [];

  for (const history of collectHistories(records)) {
    const isJudged = history.openIn.some((record) => isSameContent(range, record));
    if (!isJudged && isFixed(range, history)) continue;

    const reopenings = history.reopenings.filter(
      ({ record }) => record.changeKey === range.key || blame.hasEditOf(record),
    );
    const isInherited = reopenings.length === 0 && !blame.appliesTo(history);
    if (isInherited && !touchesFindingInBase(range, history)) continue;

    const reopened = new Set(reopenings.flatMap(({ dismissals }) => dismissals));
    const finding = applyDismissals(range, history, combineReports(range, history), reopened);
    // A verdict counts for the work that it was given on. A finding in the base has had its last verdict.
    const acceptances = history.acceptances.filter(({ record }) => isInherited || blame.followsFrom(record));
    finding.patch_incorrect = hasObjection(range, history.objections, acceptances);
    finding.in_doubt = finding.state === 'open' && !isJudged && !isUntouched(range, history, finding);
    if (finding.in_doubt && wasOnlyFixEdited(range, history)) finding.fix_edited = true;
    unfixed.push({ ...history, finding, isInherited, isJudged, isRewritten: !blame.hasSameCode(history) });
  }
  return unfixed;
}

function isFixed(range: Range, { reports, fixes }: FindingHistory): boolean {
  // If the reported lines reappear in another file, the finding is open again. In its own file, the line counts decide.
  const hasReappeared = (fix: Fix): boolean =>
    !isSameContent(range, fix.record) &&
    reports.some((report) => {
      const path = findWhereAdded(range, report);
      if (path === undefined || path === report.finding.path) return false;
      const fixedFile = fix.files?.get(path);
      return !fixedFile?.keepsLines && fixedFile?.version !== versionAt(range, 'head', path);
    });
  return fixes.some((fix) => containsFix(range, 'head', fix) && knewEveryTitle(fix, reports) && !hasReappeared(fix));
}

// Whether the base has the finding, and the range edits a file that could fix it or undermine its dismissal.
function touchesFindingInBase(range: Range, history: FindingHistory): boolean {
  const { reports, fixes, dismissals } = history;
  const paths = [...reports.map(({ finding }) => finding.path), ...laterPathsOf(history)];
  const editsItsFile = paths.some((path) => changes(range, path));
  // A dismissal's reason is often about the other files of the same change.
  const editsItsChange =
    dismissals.length > 0 && reports.some(({ record }) => record.entries.some(({ path }) => changes(range, path)));
  if (!editsItsFile && !editsItsChange) return false;
  return isInBase(range, history) && !fixes.some((fix) => containsFix(range, 'base', fix));
}

function isInBase(range: Range, history: FindingHistory): boolean {
  const hasCauseLanded = (report: SourcedReport): boolean => {
    const { cause } = report.record;
    return (
      report.blame === 'edit' &&
      cause.length > 0 &&
      cause.every(({ path, to }) => versionAt(range, 'base', path) === to)
    );
  };
  const path = history.reports[0]?.finding.path ?? null;
  return (
    areLinesInBase(range, history) ||
    history.reports.some(hasCauseLanded) ||
    wasOpenInVersion(history, path, versionAt(range, 'base', path))
  );
}

// Whether the finding is certainly still there: its code is unchanged, and nothing hints at a fix somewhere else.
function isUntouched(range: Range, history: FindingHistory, { path, ended_dismissal }: Finding): boolean {
  const { reports, fixes, unansweredIn, reopenings } = history;
  if (fixes.some((fix) => containsPartOfFix(range, fix))) return false;
  if (unansweredIn.some((record) => isSameContent(range, record))) return false;

  const isCauseUnchanged = ({ cause }: RecordedReview): boolean =>
    cause.every((file) => versionAt(range, 'head', file.path) === file.to);
  if (ended_dismissal?.why === 'reopened') return reopenings.some(({ record }) => isCauseUnchanged(record));
  const possible = reports.filter(({ blame, record }) => blame === 'lines' || isCauseUnchanged(record));
  const version = versionAt(range, 'head', path);
  return (
    possible.some((report) => report.version === version) ||
    (possible.length > 0 && wasOpenInVersion(history, path, version))
  );
}

// Whether a reviewer was shown this version of the finding's file, and called the finding open.
function wasOpenInVersion({ openIn, inheritedIn }: FindingHistory, path: string | null, version: string): boolean {
  if (path === null || version === ABSENT) return false;
  return [...openIn, ...inheritedIn].some((record) => shownVersions(record).get(path) === version);
}

const shownVersions = memoize(
  ({ entries, cause }: RecordedReview) => new Map([...cause, ...entries].map(({ path, to }) => [path, to])),
);

// Whether a finding is in doubt only because its confirmed fix was changed. If the fix had removed the reported lines
// and they are back, it is the old defect again.
function wasOnlyFixEdited(range: Range, history: FindingHistory): boolean {
  const { reports, fixes } = history;
  const hasLinesAgain = (fix: Fix): boolean =>
    reports.some(({ anchor, finding }) => {
      const removed = fix.files?.get(finding.path ?? '')?.lines?.removed ?? {};
      return anchor !== null && anchor.fingerprint in removed && relocateAny(range, history) !== undefined;
    });
  return fixes.length > 0 && fixes.every((fix) => knewEveryTitle(fix, reports) && !hasLinesAgain(fix));
}

// One finding out of all its reports: in the words of the most severe, and at the place where its lines are now.
function combineReports(range: Range, history: FindingHistory): Finding {
  const { reports } = history;
  const findings = reports.map(({ finding }) => finding);
  // Among equally severe reports, prefer the first, and then one with a body. `sync` can leave a body out.
  findings.sort((a, b) => bySeverity(a, b) || Number(b.new) - Number(a.new) || Number(!a.body) - Number(!b.body));
  const { ended_dismissal: _ended, fix_edited: _edited, ...leading } = findings[0] as Finding;

  const wordings = findings.flatMap((finding) => [finding, ...finding.also]);
  const otherWordings = uniqueBy(wordings, ({ title, body }) => `${title}\n${body}`)
    .slice(1)
    .filter(({ title, body }) => body !== '' || title !== leading.title);
  return {
    ...leading,
    ...(relocateAny(range, history) ?? findLastKnownFile(range, history, leading.path)),
    priority: leading.priority ?? 3,
    also: otherWordings.map(({ title, body }) => ({ title, body })),
    seen_by: [...new Set(findings.flatMap(({ seen_by }) => seen_by))],
    new: false,
  };
}

// The latest verdict counts. But content that was itself called incorrect stays so, if the user goes back to it.
function hasObjection(range: Range, objections: RecordedReview[], acceptances: FindingHistory['acceptances']): boolean {
  const overruled = new Set(acceptances.flatMap((acceptance) => acceptance.objections));
  return objections.some((record) => !overruled.has(record.id) || isSameContent(range, record));
}

function relocateAny(range: Range, history: FindingHistory): Place | undefined {
  const laterPaths = laterPathsOf(history);
  for (const report of history.reports) {
    const place = relocate(range, report, laterPaths);
    if (place) return place;
  }
  return undefined;
}

// For a finding whose lines are gone, and whose first file is gone too.
function findLastKnownFile(range: Range, history: FindingHistory, firstPath: string | null): Pick<Place, 'path'> {
  const exists = (path: string | null): boolean => versionAt(range, 'head', path) !== ABSENT;
  return { path: [firstPath, ...laterPathsOf(history)].find(exists) ?? firstPath };
}
