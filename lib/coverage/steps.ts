// A file's versions as a graph, whose steps are reviews and edits.
import type { Entry, FileVersion } from '../schema/change.js';
import type { RecordedReview, ReviewedEntry } from '../schema/evidence.js';
import { groupBy } from '../util/collections.js';
import type { Edit } from './range.js';

export interface ReviewedStep extends ReviewedEntry {
  record: RecordedReview;
  /** False where the reviewer was not shown a file that counts now. */
  wasShown: boolean;
}

export type Step = ReviewedStep | Edit;
export type StepsByPath = Map<string, ReviewedStep[]>;

/** Each version from which the steps lead to `end`, with the first step of the way. */
export function stepsTowards(end: FileVersion, steps: ReviewedStep[]): Map<FileVersion, ReviewedStep | null> {
  const arriving = groupBy(steps, ({ to }) => to);
  const leading = new Map<FileVersion, ReviewedStep | null>([[end, null]]);
  for (const version of leading.keys()) {
    for (const step of arriving.get(version) ?? []) {
      for (const older of [step.from, ...(step.replaces ?? [])]) if (!leading.has(older)) leading.set(older, step);
    }
  }
  return leading;
}

// The walk with the fewest steps that no one reviewed, and then with the fewest steps.
export function shortestWalk({ from, to }: Entry, steps: Step[]): Step[] | undefined {
  const reached = explore(from, steps);
  return reached.has(to) ? retrace(reached, to) : undefined;
}

/** Each version that the steps reach from `start`, nearest first, with the step that reached it. */
export function explore(start: FileVersion, steps: Step[]): Map<FileVersion, Step | null> {
  const leaving = groupBy(steps, ({ from }) => from);
  const reached = new Map<FileVersion, Step | null>([[start, null]]);
  const follow = (versions: FileVersion[], isFree: boolean, into: FileVersion[]): void => {
    for (const version of versions) {
      for (const step of leaving.get(version) ?? []) {
        if (isReviewed(step) !== isFree || reached.has(step.to)) continue;
        reached.set(step.to, step);
        into.push(step.to);
      }
    }
  };
  for (let wave = [start]; wave.length > 0; ) {
    follow(wave, true, wave);
    const next: FileVersion[] = [];
    // From the far end, so that of two ways across a gap the one that keeps more reviews wins.
    follow(wave.reverse(), false, next);
    wave = next;
  }
  return reached;
}

export function retrace(reached: Map<FileVersion, Step | null>, end: FileVersion): Step[] {
  const walk: Step[] = [];
  for (let step = reached.get(end); step; step = reached.get(step.from)) walk.push(step);
  return walk.reverse();
}

export function shownIn(steps: StepsByPath, path: string, counts: (record: RecordedReview) => boolean): ReviewedStep[] {
  return (steps.get(path) ?? []).filter(({ record, wasShown }) => wasShown && counts(record));
}

export function isReviewed(step: Step): step is ReviewedStep {
  return 'record' in step;
}
