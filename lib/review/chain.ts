import type { Logged } from '../log/log.js';
import { summarise, type Target } from '../run/target.js';
import type { RecordedReview } from '../schema/evidence.js';
import { accessOf, byTime } from '../schema/record.js';
import type { Result } from '../schema/result.js';
import { uniqueBy } from '../util/collections.js';
import type { History } from './history.js';

/** The log's records for these reviews, oldest first. */
export function loggedRecords({ records }: History, reviews: RecordedReview[]): Logged[] {
  const wanted = new Set(reviews);
  return records.filter((record) => wanted.has(record)).sort((a, b) => byTime(a.stored, b.stored));
}

/** Whether a model read any of the chain. It did not if every file was omitted. */
export function hasReviewer(chain: Logged[]): boolean {
  return chain.some(({ stored }) => stored.review.engine !== null);
}

/** The result's fields on what a chain of reviews left out or masked, and what their reviewers could read. */
export function describeChain(
  { change, isExcluded }: Target,
  chain: Logged[],
): Pick<Result, 'access' | 'diff_only'> & { change: NonNullable<Result['change']> } {
  const reviews = chain.map(({ stored }) => stored.review).reverse();
  // The log does not validate `rules` and `masked`, because the gate does not read them.
  const asList = <Item>(value: Item[] | undefined): Item[] => (Array.isArray(value) ? value : []);
  const rules = reviews.flatMap((review) => asList(review.change?.rules));
  // A review does not cover a file that it omitted and that is shown now, so another review has read that one.
  const omitted = chain.toReversed().flatMap(({ stored, excluded }) => {
    const shownSince = new Set(excluded.filter((path) => !isExcluded(path)));
    return asList(stored.review.change?.omitted).filter(({ path }) => !shownSince.has(path));
  });
  const masked = reviews.flatMap((review) => asList(review.change?.masked));

  // A chain is reported with the least access that any of its reviewers had.
  const accesses = reviews.map((review) => accessOf({ review }));
  const access = (['diff', 'files', 'shell'] as const).find((kind) => accesses.includes(kind)) ?? null;
  return {
    change: summarise(change, {
      rules: [...new Set(rules)],
      omitted: uniqueBy(omitted, ({ path }) => path),
      masked: uniqueBy(masked, (place) => JSON.stringify(place)),
    }),
    access,
    diff_only: reviews.some(({ diff_only }) => diff_only === true),
  };
}
