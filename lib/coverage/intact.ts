// A reviewer judged its files together: one may be safe only because of a guard in another. So a review is *intact*
// only if each file that it saw is still as it saw it, or got to its current version through other intact reviews.
import type { FileVersion } from '../schema/change.js';
import type { RecordedReview } from '../schema/evidence.js';
import { type Range, versionAt } from './range.js';
import { findRoutesTo, type ReviewedStep, type StepsByPath } from './steps.js';

export function findIntactReviews(steps: StepsByPath, range: Range): Set<RecordedReview> {
  const intact = new Set([...steps.values()].flat().map(({ record }) => record));
  // Dropping a review can cut off the versions that other reviews saw, so its files are checked again.
  const pathsToCheck = new Set(steps.keys());
  for (const path of pathsToCheck) {
    pathsToCheck.delete(path);
    for (const { record } of findDeadEnds(steps, range, path, (candidate) => intact.has(candidate))) {
      if (!intact.delete(record)) continue;
      for (const entry of record.entries) pathsToCheck.add(entry.path);
    }
  }
  return intact;
}

/** The reviewed versions of one file that no later review connects to its current version, as their steps. */
export function findDeadEnds(
  steps: StepsByPath,
  range: Range,
  path: string,
  counts: (record: RecordedReview) => boolean,
): ReviewedStep[] {
  const counted = (steps.get(path) ?? []).filter(({ record }) => counts(record));
  const routes = findRoutesTo(versionAt(range, 'head', path), counted);
  return counted.filter(({ to }) => !routes.has(to));
}

/** Adds the intact reviews that keep these ones intact, such as the review that saw one of their files deleted. */
export function addFollowUps(
  reviews: Iterable<RecordedReview>,
  steps: StepsByPath,
  range: Range,
  intact: Set<RecordedReview>,
): RecordedReview[] {
  const routesByPath = new Map<string, Map<FileVersion, ReviewedStep | null>>();
  const routesOf = (path: string): Map<FileVersion, ReviewedStep | null> => {
    const intactSteps = (): ReviewedStep[] => (steps.get(path) ?? []).filter(({ record }) => intact.has(record));
    const routes = routesByPath.get(path) ?? findRoutesTo(versionAt(range, 'head', path), intactSteps());
    routesByPath.set(path, routes);
    return routes;
  };

  const chain = new Set(reviews);
  // The set grows while we loop over it.
  for (const { entries } of chain) {
    for (const { path, to } of entries) {
      const next = routesOf(path).get(to);
      if (next) chain.add(next.record);
    }
  }
  return [...chain];
}
