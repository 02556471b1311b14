// Which content a finding counts against.
//
// A finding on lines that the change added belongs to those lines, and to later versions of the same work.
// A finding that points at unchanged code, such as a caller, belongs to the whole edit that was reviewed.
import {
  changes,
  continuesWork,
  type End,
  findRenamed,
  hasReviewedCommit,
  isSameContent,
  linesAt,
  passesThrough,
  type Range,
  replacesReviewed,
  versionAt,
} from '../coverage/range.js';
import { ABSENT } from '../schema/change.js';
import type { EditSample, RecordedReview } from '../schema/evidence.js';
import { memoize } from '../util/collections.js';
import { anchorOf, countCopies, findWhereAdded, hasOwnLinesOnly, relocate } from './anchor.js';
import { containsEdit } from './edit-sample.js';
import { countGained, findFingerprint } from './fingerprint.js';
import { undoesFix } from './fixes.js';
import { type FindingHistory, laterPathsOf, type Sighting, type SourcedReport } from './history.js';

/** Answers questions about one range. Many findings share a record, so the answers for each record are cached. */
export interface Blame {
  /** Whether the finding counts against the range, unless the range has fixed it. */
  appliesTo: (history: FindingHistory) => boolean;
  /** Whether the range contains the edit that the record reviewed, or a later version of that edit. */
  hasEditOf: (record: RecordedReview) => boolean;
  /** Whether the range is the content that the record reviewed, or was made from it. */
  followsFrom: (record: RecordedReview) => boolean;
  /** Whether the range still has the very code that the finding belongs to. */
  hasSameCode: (history: FindingHistory) => boolean;
}

/**
 * `reliedOn` has the reviews on which the range's coverage relies. `wasReviewedAsIs` says that one completed review
 * was about exactly this change.
 */
export function blameFor(range: Range, reliedOn: Set<RecordedReview>, wasReviewedAsIs: boolean): Blame {
  const containsCause = memoize(({ cause }: RecordedReview) => cause.some((file) => containsEdit(range, file)));
  const containsWork = memoize(({ work }: RecordedReview) => work.some((file) => containsEdit(range, file)));
  const hasEditOf = memoize(
    (record: RecordedReview) => reliedOn.has(record) || containsCause(record) || continuesEdit(record, record.cause),
  );

  function appliesTo(history: FindingHistory): boolean {
    const { reports, openIn, unansweredIn, rewrittenIn, fixes } = history;
    const wasOpenInThisChange = [...openIn, ...unansweredIn].some(({ changeKey }) => changeKey === range.key);
    if (wasOpenInThisChange || fixes.some((fix) => undoesFix(range, fix))) return true;

    if (reports.some(({ blame, record }) => blame !== 'lines' && hasEditOf(record))) return true;

    const onLines = reports.filter(({ blame }) => blame !== 'edit');
    if (onLines.some((report) => findWhereAdded(range, report, laterPathsOf(history)) !== undefined)) return true;
    if (areLinesInBase(range, history)) return onLines.some((report) => fillsBlockOf(range, report));
    return (
      onLines.some((report) => addsSomeOfLines(range, report) || isLaterVersionOfLines(history, report)) ||
      rewrittenIn.some((record) => hasRewriteOf(history, record))
    );
  }

  // The reported lines are gone. They may have been rewritten and still be wrong, so the same work is asked about them.
  function isLaterVersionOfLines({ sightings }: FindingHistory, report: SourcedReport): boolean {
    const first = { record: report.record, path: report.finding.path ?? '', version: report.version };
    return [first, ...sightings].some((sighting) => isLaterVersionOf(sighting, report));
  }

  function isLaterVersionOf({ record, path, version }: Sighting, report: SourcedReport): boolean {
    const currentVersion = versionAt(range, 'head', path);
    const isBeforeLines = !changes(range, path) || report.before.includes(currentVersion);
    // This is the parent branch, or a revert to content that has its own review. There is nothing to ask.
    if (isBeforeLines && wasReviewedAsIs) return false;
    if (hasReviewedCommit(range, record) || passesThrough(range, path, version)) return true;
    // After an amend that put the file back as it was, only the rest of the work tells it from an earlier commit.
    if (replacesReviewed(range, record)) return !isBeforeLines || containsWork(record);
    if (isBeforeLines || currentVersion === ABSENT) return false;

    // Git's history shows no connection, as after a squash. Only the content can tell this work from a sibling's.
    const mayBeSameWork = reliedOn.has(record) || isOutsideHistory(record);
    return mayBeSameWork && (containsWork(record) || sharesWords(range, report, path));
  }

  // Whether the range is a later version of these files of a record's cause, in which the sampled lines are gone.
  function continuesEdit(record: RecordedReview, files: EditSample[]): boolean {
    const notInBase = files.filter(({ path, to }) => versionAt(range, 'base', path) !== to);
    if (notInBase.length === 0) return false;
    const isReverted = notInBase.every(({ path, from }) => versionAt(range, 'head', path) === from);
    // The edit was taken back, to content that has its own review. There is nothing to ask.
    if (isReverted && wasReviewedAsIs) return false;

    const hadEditInCommit = notInBase.some(({ path, to }) => passesThrough(range, path, to));
    if (hadEditInCommit || continuesWork(range, record, notInBase)) return true;
    const editsSameFiles = !isReverted && notInBase.some(({ path }) => changes(range, path));
    return editsSameFiles && isOutsideHistory(record) && containsWork(record);
  }

  // Rewritten lines are most likely in the finding's own file, so the rest of that edit is not blamed for them.
  function hasRewriteOf({ reports }: FindingHistory, record: RecordedReview): boolean {
    const ownFile = record.cause.filter(({ path }) =>
      reports.some(({ blame, finding }) => blame === 'lines' && finding.path === path),
    );
    if (ownFile.length === 0) return hasEditOf(record);
    return ownFile.some((file) => containsEdit(range, file)) || continuesEdit(record, ownFile);
  }

  function hasSameCode(history: FindingHistory): boolean {
    return history.reports.some((report) =>
      report.blame === 'edit'
        ? containsCause(report.record)
        : relocate(range, report, laterPathsOf(history)) !== undefined,
    );
  }

  function followsFrom(record: RecordedReview): boolean {
    const isInHistory = hasReviewedCommit(range, record) || replacesReviewed(range, record);
    return isSameContent(range, record) || isInHistory || reliedOn.has(record) || containsWork(record);
  }

  return { appliesTo, hasEditOf, followsFrom, hasSameCode };
}

/** Whether the base has the lines that the finding belongs to, and the range adds no further copy of them. */
export function areLinesInBase(range: Range, history: FindingHistory): boolean {
  const onLines = history.reports.filter(({ blame }) => blame !== 'edit');
  if (onLines.length === 0) return false;
  if (history.sightings.some(({ path, version }) => versionAt(range, 'base', path) === version)) return true;

  return onLines.some((report) => {
    const firstPath = report.finding.path;
    if (versionAt(range, 'base', firstPath) === report.version) return true;
    const anchor = anchorOf(range, report);
    if (!anchor) return false;
    return [firstPath, ...laterPathsOf(history)].some((path) => {
      const inBase = countCopies(anchor, linesAt(range, 'base', path));
      return inBase >= Math.max(1, anchor.copies) && countCopies(anchor, linesAt(range, 'head', path)) <= inBase;
    });
  });
}

// A reviewer often points to a function's first line for a defect in its body. If the base has that line but not the
// body that was reviewed, the defect may be the range's.
function fillsBlockOf(range: Range, { anchor, finding, record }: SourcedReport): boolean {
  if (!anchor?.block || !changes(range, finding.path)) return false;
  const hasBlock = (end: End): boolean =>
    findFingerprint(anchor.block as string, linesAt(range, end, finding.path)).length > 0;
  return !hasBlock('base') && (hasBlock('head') || hasReviewedCommit(range, record));
}

// Whether the range adds some of the reported lines, although `findWhereAdded` does not find all of them together.
function addsSomeOfLines(range: Range, report: SourcedReport): boolean {
  const { path } = report.finding;
  if (path === null) return false;
  if (findRenamed(range, path, report.version) !== undefined) return true;
  const isGained = (fingerprint: string): boolean =>
    countGained(fingerprint, linesAt(range, 'base', path), linesAt(range, 'head', path)) > 0;
  const gainedLines = report.added.filter(isGained).length;
  if (gainedLines > report.added.length / 2) return true;

  // One line of several, or an ordinary line such as `i++`, can be anyone's. It counts only in a version of the file
  // that led up to the reported one.
  const version = versionAt(range, 'head', path);
  if (!changes(range, path) || version === ABSENT || !report.before.includes(version)) return false;
  if (gainedLines > 0) return true;
  // An anchor that includes neighbours would miss the same line between other neighbours.
  const anchor = anchorOf(range, hasOwnLinesOnly(report.anchor) ? report : { ...report, anchor: null });
  return anchor === null || isGained(anchor.fingerprint);
}

// Git cannot tell us what became of uncommitted edits, or of a commit that no branch pointed to, as under jj.
function isOutsideHistory({ committed, branch }: RecordedReview): boolean {
  return !committed || branch === null;
}

// Whether the range adds some of the reported lines' words to the same file, as a small rewrite of them would.
function sharesWords(range: Range, { anchor }: SourcedReport, path: string): boolean {
  return anchor?.probes.some((probe) => range.probes.get(probe)?.includes(path)) ?? false;
}
