import { type Coverage, findCoverage } from '../coverage/coverage.js';
import type { Range } from '../coverage/range.js';
import { findUnfixed, type UnfixedFinding } from '../findings/track.js';
import type { RecordedReview } from '../schema/evidence.js';
import { bySeverity, type Finding, isSevereEnough, type Threshold } from '../schema/finding.js';

export interface Criteria {
  threshold: Threshold | null;
  isExcluded: (path: string) => boolean;
  /** Whether a review counts as coverage, given the model or focus that is asked for. Its findings count regardless. */
  canCover: (record: RecordedReview) => boolean;
}

export interface Assessment extends Coverage {
  /** The findings that count against the range: open, in doubt or dismissed. The most severe is first. */
  findings: Finding[];
  /** The same findings with their history, plus those in the base that a reviewer should be told about. */
  unfixed: UnfixedFinding[];
  /** The blocking findings that no reviewer has judged on this content. */
  unjudged: Finding[];
}

/** What the records say of a range. `review`, `status` and the hooks all use this. The records' order does not matter. */
export function assess(records: RecordedReview[], range: Range, criteria: Criteria): Assessment {
  const { threshold, isExcluded, canCover } = criteria;
  const coverageByAll = findCoverage(records, range, isExcluded);
  const usable = records.filter(canCover);
  const coverage = usable.length === records.length ? coverageByAll : findCoverage(usable, range, isExcluded);

  const candidates = findUnfixed(records, range, [...coverageByAll.chain, ...coverage.chain]);
  candidates.sort((a, b) => bySeverity(a.finding, b.finding));

  const assessment: Assessment = { ...coverage, findings: [], unfixed: [], unjudged: [] };
  for (const unfixed of candidates) {
    const { finding, isInherited, isJudged } = unfixed;
    if (isInherited) {
      // Advice on the base is not worth the reviewer's time.
      if (isSevereEnough(finding, threshold ?? 'auto')) assessment.unfixed.push(unfixed);
      continue;
    }
    assessment.unfixed.push(unfixed);
    assessment.findings.push(finding);
    if (!isJudged && finding.state === 'open' && isSevereEnough(finding, threshold)) assessment.unjudged.push(finding);
  }
  return assessment;
}

/** Whether there is nothing left to ask a reviewer. */
export function isSettled({ unread, unjudged }: Assessment): boolean {
  return unread.length === 0 && unjudged.length === 0;
}
