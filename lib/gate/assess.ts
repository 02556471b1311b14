import { type Coverage, findCoverage } from '../coverage/coverage.js';
import type { Range } from '../coverage/range.js';
import { findUnfixed, type UnfixedFinding } from '../findings/track.js';
import type { RecordedReview } from '../schema/evidence.js';
import { bySeverity, type Finding, isSevereEnough, type Threshold } from '../schema/result.js';

export interface Criteria<Review> {
  threshold: Threshold | null;
  isExcluded: (path: string) => boolean;
  /** Whether a review answers the question that is being asked. Findings count whatever was asked. */
  answers: (record: Review) => boolean;
}

export interface Assessment<Review extends RecordedReview = RecordedReview> extends Coverage {
  chain: Review[];
  /** What counts against the range: open, in doubt or dismissed, the most severe first. */
  findings: Finding[];
  /** The same with their history, and those that lie in the base. A reviewer is told of them all. */
  unfixed: UnfixedFinding[];
  /** The blocking findings that no reviewer has judged on this content. */
  unjudged: Finding[];
}

/** What the records say of a range. `review`, `status` and the hooks all go by this, and the records' order is nothing to it. */
export function assess<Review extends RecordedReview>(
  records: Review[],
  range: Range,
  { threshold, isExcluded, answers }: Criteria<Review>,
): Assessment<Review> {
  const anyCoverage = findCoverage(records, range, isExcluded);
  const answering = records.filter(answers);
  const coverage = answering.length === records.length ? anyCoverage : findCoverage(answering, range, isExcluded);
  const unfixed = findUnfixed(records, range, [...anyCoverage.chain, ...coverage.chain])
    .filter(({ isInherited, finding }) => !isInherited || isSevereEnough(finding, threshold ?? 'auto'))
    .sort((a, b) => bySeverity(a.finding, b.finding));
  const own = unfixed.filter(({ isInherited }) => !isInherited);
  const unjudged = own.filter(
    ({ isJudged, finding }) => !isJudged && finding.state === 'open' && isSevereEnough(finding, threshold),
  );
  return {
    ...coverage,
    chain: coverage.chain as Review[],
    unfixed,
    findings: own.map(({ finding }) => finding),
    unjudged: unjudged.map(({ finding }) => finding),
  };
}

/** Whether a model has nothing to add. */
export function isSettled({ unread, unjudged }: Assessment): boolean {
  return unread.length === 0 && unjudged.length === 0;
}
