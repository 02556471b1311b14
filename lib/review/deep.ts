import { findCoverage } from '../coverage/coverage.js';
import type { Unread } from '../coverage/gaps.js';
import type { Range } from '../coverage/range.js';
import type { Assessment } from '../gate/assess.js';
import type { Logged } from '../log/log.js';
import type { ReviewerName } from '../schema/finding.js';

const deepReviewers: ReviewerName[] = ['native', 'review', 'challenge'];

/** The reviewers of a deep review whose own records cover less than the assessment does. */
export function findMissingReviewers(
  records: Logged[],
  range: Range,
  { chain, unread }: Assessment,
  isExcluded: (path: string) => boolean,
): ReviewerName[] {
  if (chain.length === 0) return deepReviewers;
  const describe = (files: Unread[]): string => JSON.stringify(files.map(({ path, from }) => [path, from]));
  return deepReviewers.filter((name) => {
    const own = records.filter((record) => reviewersOf(record).includes(name));
    return own.length === 0 || describe(findCoverage(own, range, isExcluded).unread) !== describe(unread);
  });
}

/**
 * The reviewers for which a new record counts: those that were asked, and those that had read the rest of the change.
 * That way, the fix rounds after a deep review need only one reviewer.
 */
export function creditReviewers(asked: ReviewerName[], missing: ReviewerName[]): ReviewerName[] {
  // Our rubric on callers replaces the native reviewer where that cannot run.
  const wasAsked = (name: ReviewerName): boolean =>
    asked.includes(name) || (name === 'native' && asked.includes('callers'));
  return deepReviewers.filter((name) => wasAsked(name) || !missing.includes(name));
}

function reviewersOf({ stored: { review } }: Logged): ReviewerName[] {
  if (Array.isArray(review.stands_for)) return review.stands_for;
  // Format 1 had one reviewer for each record.
  return [review.engine === 'native' ? 'native' : (review.mode as ReviewerName)];
}
