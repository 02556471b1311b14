import { findCoverage, type Unread } from '../coverage/coverage.js';
import type { Assessment, Criteria } from '../gate/assess.js';
import type { Logged } from '../log/log.js';
import type { Result, ReviewerName } from '../schema/result.js';
import type { History } from './history.js';

export interface Standing extends Assessment<Logged> {
  /** Those of a deep review's three reviewers that have not read what is covered so far. */
  lacking: ReviewerName[];
}

const panel: ReviewerName[] = ['native', 'review', 'challenge'];

export function findLacking(
  { records, range }: History,
  { chain, unread }: Assessment,
  { answers, isExcluded }: Criteria<Logged>,
): ReviewerName[] {
  const nameOf = (files: Unread[]): string => JSON.stringify(files.map(({ path, from }) => [path, from]));
  return panel.filter((name) => {
    const own = records.filter((record) => answers(record) && reviewersOf(record).includes(name));
    return (
      chain.length === 0 || own.length === 0 || nameOf(findCoverage(own, range, isExcluded).unread) !== nameOf(unread)
    );
  });
}

/** A fix round stands for every reviewer that read the rest, so that the rounds after a deep review are ordinary ones. */
export function standsFor({ reviewers }: Result, standing: Standing | undefined): ReviewerName[] {
  const asked = reviewers.map((name) => (name === 'callers' ? 'native' : name));
  return panel.filter(
    (name) => asked.includes(name as never) || (standing !== undefined && !standing.lacking.includes(name)),
  );
}

function reviewersOf({ stored: { review } }: Logged): ReviewerName[] {
  // Format 1 had one reviewer for each record.
  return Array.isArray(review.stands_for)
    ? review.stands_for
    : [review.engine === 'native' ? 'native' : (review.mode as ReviewerName)];
}
