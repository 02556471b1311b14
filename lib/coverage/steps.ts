// The versions of one file form a graph. Each review of the file is a step from one version to another, and so is
// each edit that a commit made. A file is covered if reviewed steps alone lead from its base version to its current one.
import type { Entry, FileVersion } from '../schema/change.js';
import type { RecordedReview, ReviewedEntry } from '../schema/evidence.js';
import type { Edit } from './range.js';

export interface ReviewedStep extends ReviewedEntry {
  record: RecordedReview;
  /** False if the reviewer may have seen only that the file was renamed. */
  wasShown: boolean;
}

export type Step = ReviewedStep | Edit;
export type StepsByPath = Map<string, ReviewedStep[]>;

/** For each version that can be reached, the step that reached it. The start has null. */
export type Reached = Map<FileVersion, Step | null>;

export function isReviewed(step: Step): step is ReviewedStep {
  return 'record' in step;
}

/** The steps of one file that a reviewer was shown, from the records that `accepts` takes. */
export function shownSteps(
  steps: StepsByPath,
  path: string,
  accepts: (record: RecordedReview) => boolean = () => true,
): ReviewedStep[] {
  return (steps.get(path) ?? []).filter(({ record, wasShown }) => wasShown && accepts(record));
}

/** The route with the fewest unreviewed steps, and then the fewest steps. Undefined if there is no route. */
export function findRoute({ from, to }: Entry, steps: Step[]): Step[] | undefined {
  const reached = explore(from, steps);
  return reached.has(to) ? routeTo(reached, to) : undefined;
}

/** A breadth-first search in which reviewed steps cost nothing. The result lists the nearest versions first. */
export function explore(start: FileVersion, steps: Step[]): Reached {
  const reviewedFrom = Map.groupBy(steps.filter(isReviewed), ({ from }) => from);
  const editedFrom = Map.groupBy(
    steps.filter((step) => !isReviewed(step)),
    ({ from }) => from,
  );
  const reached: Reached = new Map([[start, null]]);
  const take = (candidates: Step[] | undefined, into: FileVersion[]): void => {
    for (const step of candidates ?? []) {
      if (reached.has(step.to)) continue;
      reached.set(step.to, step);
      into.push(step.to);
    }
  };

  // Each level has the versions that take the same number of unreviewed steps to reach.
  let level = [start];
  while (level.length > 0) {
    // The level grows while we loop over it.
    for (const version of level) take(reviewedFrom.get(version), level);
    // The furthest versions go first, so that of two ways across a gap, the one that uses more reviews wins.
    const nextLevel: FileVersion[] = [];
    for (const version of level.reverse()) take(editedFrom.get(version), nextLevel);
    level = nextLevel;
  }
  return reached;
}

export function routeTo(reached: Reached, end: FileVersion): Step[] {
  const route: Step[] = [];
  for (let step = reached.get(end); step; step = reached.get(step.from)) route.push(step);
  return route.reverse();
}

/** Searches backwards: each version from which these steps lead to `end`, with the first step of its route. */
export function findRoutesTo(end: FileVersion, steps: ReviewedStep[]): Map<FileVersion, ReviewedStep | null> {
  const stepsInto = Map.groupBy(steps, ({ to }) => to);
  const firstSteps = new Map<FileVersion, ReviewedStep | null>([[end, null]]);
  // The map grows while we loop over it.
  for (const version of firstSteps.keys()) {
    for (const step of stepsInto.get(version) ?? []) {
      for (const older of [step.from, ...(step.replaces ?? [])])
        if (!firstSteps.has(older)) firstSteps.set(older, step);
    }
  }
  return firstSteps;
}
