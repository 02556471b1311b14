import type { Entry } from '../schema/change.js';
import type { RecordedReview, ReviewedEntry } from '../schema/evidence.js';
import { continuesWork, editsOf, type Range, versionAt } from './range.js';
import { explore, findRoute, isReviewed, type ReviewedStep, routeTo, type Step } from './steps.js';

/** A file that differs from what was reviewed. `from` is the last version that a reviewer saw, or else the base's. */
export interface Unread extends ReviewedEntry {
  /** Later edits of the file that were reviewed, and need not be shown again. */
  reviewedSince: Entry[];
}

/** The route from a file's base version to its current one, and what is unread if it has a step that no one reviewed. */
export interface FileCoverage {
  route: Step[];
  unread?: Unread;
}

/** Finds the route that makes the most of these reviews, and fills its gaps with the range's own edits. */
export function coverWithGaps(range: Range, entry: Entry, reviewed: ReviewedStep[]): FileCoverage {
  const edits = editsOf(range, entry.path);
  // The edits do not always connect the two ends, as when a merge took the file from an older parent.
  const inOneStep = [{ ...entry, commit: edits.at(-1)?.commit ?? null }];
  const route = findRoute(entry, [...reviewed, ...edits]) ?? inOneStep;
  const gapIndex = route.findIndex((step) => !isReviewed(step));
  const gap = route[gapIndex];
  if (!gap) return { route };

  const laterReviews = route.slice(gapIndex).filter(isReviewed);
  const reviewedSince = laterReviews.map(({ path, from, to }) => ({ path, from, to }));
  if (reviewedSince.length > 0) return { route, unread: { ...entry, from: gap.from, reviewedSince } };

  // A reviewed version that was amended, or never committed, is in no commit of the range. It is still the closest
  // to the current version, so the reviewer is shown the difference from there.
  const reached = explore(
    gap.from,
    reviewed.filter(({ record }) => isSameWork(range, record)),
  );
  // A reviewed revert can lead back to a version before the gap, which would be further from the current one.
  const beforeGap = new Set(route.slice(0, gapIndex).map(({ from }) => from));
  const furthest = [...reached.keys()].findLast((version) => !beforeGap.has(version)) ?? gap.from;
  // The steps to that version are added only so that their reviews join the chain.
  return { route: [...route, ...routeTo(reached, furthest)], unread: { ...entry, from: furthest, reviewedSince } };
}

function isSameWork(range: Range, record: RecordedReview): boolean {
  const makesSameEdit = ({ path, to }: Entry): boolean =>
    versionAt(range, 'head', path) === to && versionAt(range, 'base', path) !== to;
  return continuesWork(range, record, record.entries) || record.entries.some(makesSameEdit);
}
