// Which content a finding counts against.
//
// A finding on lines that the change added belongs to those lines, and to later versions of the same work.
// A finding that points at unchanged code, such as a caller, belongs to the whole edit that was reviewed.
import {
  changes,
  continuesWork,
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
import { countGained } from './fingerprint.js';
import { undoesFix } from './fixes.js';
import type { FindingHistory, SourcedReport } from './history.js';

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

    for (const report of reports) {
      if (report.blame !== 'edit' && hasLinesOf(report)) return true;
      if (report.blame !== 'lines' && hasEditOf(report.record)) return true;
    }
    if (reports.some((report) => report.blame !== 'edit' && areLinesInBase(range, report))) return false;
    return rewrittenIn.some((record) => hasRewriteOf(history, record));
  }

  function hasLinesOf(report: SourcedReport): boolean {
    if (findWhereAdded(range, report) !== undefined) return true;
    if (areLinesInBase(range, report)) return false;
    return addsSomeOfLines(range, report) || isLaterVersionOfLines(report);
  }

  // The reported lines are gone. They may have been rewritten and still be wrong, so the same work is asked about them.
  function isLaterVersionOfLines(report: SourcedReport): boolean {
    const { record, version, finding } = report;
    const isBeforeLines = isBeforeReportedVersion(range, report);
    // This is the parent branch, or a revert to content that has its own review. There is nothing to ask.
    if (isBeforeLines && wasReviewedAsIs) return false;
    if (hasReviewedCommit(range, record) || passesThrough(range, finding.path ?? '', version)) return true;
    // After an amend that put the file back as it was, only the rest of the work tells it from an earlier commit.
    if (replacesReviewed(range, record)) return !isBeforeLines || containsWork(record);
    if (isBeforeLines || versionAt(range, 'head', finding.path) === ABSENT) return false;

    // Git's history shows no connection, as after a squash. Only the content can tell this work from a sibling's.
    const mayBeSameWork = reliedOn.has(record) || isOutsideHistory(record);
    return mayBeSameWork && (containsWork(record) || sharesWords(range, report));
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

  function hasSameCode({ reports }: FindingHistory): boolean {
    return reports.some((report) =>
      report.blame === 'edit' ? containsCause(report.record) : relocate(range, report) !== undefined,
    );
  }

  function followsFrom(record: RecordedReview): boolean {
    const isInHistory = hasReviewedCommit(range, record) || replacesReviewed(range, record);
    return isSameContent(range, record) || isInHistory || reliedOn.has(record) || containsWork(record);
  }

  return { appliesTo, hasEditOf, followsFrom, hasSameCode };
}

/** Whether the base has the reported lines, and the range adds no further copy of them. */
export function areLinesInBase(range: Range, report: SourcedReport): boolean {
  const { path } = report.finding;
  if (path === null) return false;
  if (versionAt(range, 'base', path) === report.version) return true;
  const anchor = anchorOf(range, report);
  if (!anchor) return false;
  const inBase = countCopies(anchor, linesAt(range, 'base', path));
  return inBase >= Math.max(1, anchor.copies) && countCopies(anchor, linesAt(range, 'head', path)) <= inBase;
}

// Whether the range adds some of the reported lines, although `findWhereAdded` does not find all of them together.
function addsSomeOfLines(range: Range, report: SourcedReport): boolean {
  const { path } = report.finding;
  if (path === null) return false;
  if (findRenamed(range, path, report.version) !== undefined) return true;
  const isGained = (fingerprint: string): boolean =>
    countGained(fingerprint, linesAt(range, 'base', path), linesAt(range, 'head', path)) > 0;
  if (report.added.some(isGained)) return true;

  // An ordinary line such as `i++` identifies nothing by itself. It does in a version that led up to the reported one.
  const version = versionAt(range, 'head', path);
  if (!changes(range, path) || version === ABSENT || !report.before.includes(version)) return false;
  // An anchor that includes neighbours would miss the same line between other neighbours.
  const anchor = anchorOf(range, hasOwnLinesOnly(report.anchor) ? report : { ...report, anchor: null });
  return anchor === null || isGained(anchor.fingerprint);
}

// Whether the finding's file is as the base has it, or as it was at some point before the reported version.
function isBeforeReportedVersion(range: Range, { finding, before }: SourcedReport): boolean {
  return !changes(range, finding.path) || before.includes(versionAt(range, 'head', finding.path));
}

// Git cannot tell us what became of uncommitted edits, or of a commit that no branch pointed to, as under jj.
function isOutsideHistory({ committed, branch }: RecordedReview): boolean {
  return !committed || branch === null;
}

// Whether the range adds some of the reported lines' words to the same file, as a small rewrite of them would.
function sharesWords(range: Range, { anchor, finding }: SourcedReport): boolean {
  return anchor?.probes.some((probe) => range.probes.get(probe)?.includes(finding.path ?? '')) ?? false;
}
