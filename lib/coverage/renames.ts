import { ABSENT, type Entry } from '../schema/change.js';
import { type Range, versionAt } from './range.js';
import { explore, type StepsByPath, shownSteps } from './steps.js';

/**
 * A review that saw one file go and another come may have seen only "renamed", and none of the file's lines. That
 * covers the new file only if the old one was in the base or was reviewed. This marks the other such steps as not shown.
 */
export function distrustRenames(steps: StepsByPath, range: Range): void {
  const all = [...steps.values()].flat();
  const deletions = all.filter(({ path, from, to }) => to === ABSENT && from !== versionAt(range, 'base', path));
  const deletionsByRecord = Map.groupBy(deletions, ({ record }) => record);
  const possibleRenames = all.filter(
    ({ from, whole, record, wasShown }) => wasShown && from === ABSENT && !whole && deletionsByRecord.has(record),
  );
  for (const step of possibleRenames) step.wasShown = false;

  const wasReviewed = ({ path, from }: Entry): boolean =>
    explore(versionAt(range, 'base', path), shownSteps(steps, path)).has(from);
  const distrusted = Map.groupBy(possibleRenames, ({ record }) => record);
  // Trusting one rename can make the next one trustworthy, so repeat until nothing changes.
  for (let hasChanged = true; hasChanged;) {
    hasChanged = false;
    for (const [record, renames] of distrusted) {
      if (!deletionsByRecord.get(record)?.every(wasReviewed)) continue;
      for (const step of renames) step.wasShown = true;
      distrusted.delete(record);
      hasChanged = true;
    }
  }
}
