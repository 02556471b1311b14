import { ABSENT, type Commit, type Entry, type FileVersion } from '../schema/change.js';
import type { RecordedReview, ReviewedEntry } from '../schema/evidence.js';
import { countBy, groupBy } from '../util/collections.js';
import { continuesWork, type Edit, editsOf, type Range, versionAt } from './range.js';
import {
  explore,
  isReviewed,
  type ReviewedStep,
  retrace,
  type Step,
  type StepsByPath,
  shortestWalk,
  shownIn,
  stepsTowards,
} from './steps.js';

/** A file that differs from what was reviewed. `from` is the last version that a reviewer saw, or the base's. */
export interface Unread extends ReviewedEntry {
  /** Later edits of the file that were reviewed, and need not be shown again. */
  reviewedSince: Entry[];
}

export interface Coverage {
  unread: Unread[];
  /** The reviews on which the rest relies. */
  chain: RecordedReview[];
  /** The commits that made the unread edits. Null stands for uncommitted ones. */
  unreadCommits: (Commit | null)[];
}

/**
 * A file is covered when reviewed steps lead from its base version to its current one. A review counts as a whole:
 * every file that it saw must be as it saw it, or have got from there to here through reviews too.
 */
export function findCoverage(records: RecordedReview[], range: Range, isExcluded: (path: string) => boolean): Coverage {
  const steps = groupBy(
    records
      .filter(({ covered }) => covered)
      .sort((a, b) => (a.id < b.id ? -1 : 1))
      .flatMap((record) =>
        record.entries.map((entry) => ({
          ...entry,
          record,
          wasShown: !record.excluded.includes(entry.path) || isExcluded(entry.path),
        })),
      ),
    ({ path }) => path,
  );
  distrustRenames(steps, range);
  const whole = findWholeReviews(steps, range);
  const walks = new Map(
    range.entries.map((entry) => [
      entry.path,
      shortestWalk(
        entry,
        shownIn(steps, entry.path, (record) => whole.has(record)),
      ),
    ]),
  );
  const broken = range.entries.filter(({ path }) => !walks.get(path));

  // The other reviews can cover some files, at the price of showing what became of the rest of theirs.
  const tooCostly = new Set<RecordedReview>();
  for (;;) {
    const gaps = new Map<string, Unread>();
    for (const entry of broken) {
      const reviewed = shownIn(steps, entry.path, (record) => !tooCostly.has(record));
      const { walk, unread } = walkWithGaps(range, entry, reviewed, editsOf(range, entry.path));
      walks.set(entry.path, walk);
      if (unread) gaps.set(entry.path, unread);
    }
    const taken = [...walks.values()].flatMap((walk) => walk ?? []);
    const uses = countBy(taken.filter(isReviewed).map(({ record }) => record));
    const loose = findLooseEnds(
      steps,
      range,
      [...uses.keys()].filter((record) => !whole.has(record)),
      whole,
    );
    const costs = countBy(loose.filter(({ path }) => !gaps.has(path)).map(({ record }) => record));
    const dear = [...costs].filter(([record, cost]) => cost > (uses.get(record) ?? 0));
    for (const [record] of dear) tooCostly.add(record);
    if (dear.length > 0) continue;

    for (const [path, ends] of groupBy(loose, ({ path }) => path)) {
      const last = ends.find(({ to }) => !ends.some(({ from }) => from === to)) ?? (ends[0] as ReviewedStep);
      const unread = gaps.get(path) ?? { path, from: last.to, to: versionAt(range, 'head', path), reviewedSince: [] };
      const replaces = [...new Set(ends.map(({ to }) => to))].filter((version) => version !== unread.from);
      gaps.set(path, replaces.length > 0 ? { ...unread, replaces } : unread);
    }
    const commits = new Set(taken.flatMap((step) => (isReviewed(step) ? [] : [step.commit])));
    return {
      unread: [...gaps.values()].sort((a, b) => (a.path < b.path ? -1 : 1)),
      chain: withSuccessors([...uses.keys()], steps, range, whole),
      unreadCommits: [...range.commits, null].filter((commit) => commits.has(commit)),
    };
  }
}

// A file that came as another went may have been shown as a rename, which says nothing of the lines that it kept.
function distrustRenames(steps: StepsByPath, range: Range): void {
  const all = [...steps.values()].flat();
  const deletions = groupBy(
    all.filter(({ to, path, from }) => to === ABSENT && from !== versionAt(range, 'base', path)),
    ({ record }) => record,
  );
  const additions = all.filter(
    ({ from, whole, record, wasShown }) => wasShown && from === ABSENT && !whole && deletions.has(record),
  );
  for (const step of additions) step.wasShown = false;
  const wasSeen = ({ path, from }: Entry): boolean =>
    explore(
      versionAt(range, 'base', path),
      shownIn(steps, path, () => true),
    ).has(from);
  // One rename can vouch for the next.
  for (const doubted = groupBy(additions, ({ record }) => record); ; ) {
    const cleared = [...doubted].filter(([record]) => deletions.get(record)?.every(wasSeen));
    if (cleared.length === 0) return;
    for (const [record, own] of cleared) {
      doubted.delete(record);
      for (const step of own) step.wasShown = true;
    }
  }
}

// Dropping one review can strand the versions that others saw, so this goes on until none is dropped.
function findWholeReviews(steps: StepsByPath, range: Range): Set<RecordedReview> {
  const whole = new Set([...steps.values()].flat().map(({ record }) => record));
  const pending = new Set(steps.keys());
  for (const path of pending) {
    pending.delete(path);
    const kept = (steps.get(path) ?? []).filter(({ record }) => whole.has(record));
    const leading = stepsTowards(versionAt(range, 'head', path), kept);
    for (const { record, to } of kept) {
      if (!leading.has(to) && whole.delete(record)) for (const entry of record.entries) pending.add(entry.path);
    }
  }
  return whole;
}

// The versions that these reviews saw, and from which no review leads to the content.
function findLooseEnds(
  steps: StepsByPath,
  range: Range,
  partial: RecordedReview[],
  whole: Set<RecordedReview>,
): ReviewedStep[] {
  const used = new Set(partial);
  return [...new Set(partial.flatMap(({ entries }) => entries.map(({ path }) => path)))].flatMap((path) => {
    const counted = (steps.get(path) ?? []).filter(({ record }) => used.has(record) || whole.has(record));
    const leading = stepsTowards(versionAt(range, 'head', path), counted);
    return counted.filter(({ to }) => !leading.has(to));
  });
}

// A review that saw a file which is gone again relies on the review that saw it go.
function withSuccessors(
  used: RecordedReview[],
  steps: StepsByPath,
  range: Range,
  whole: Set<RecordedReview>,
): RecordedReview[] {
  const chain = new Set(used);
  const routes = new Map<string, Map<FileVersion, ReviewedStep | null>>();
  for (const { entries } of chain) {
    for (const { path, to } of entries) {
      const counted = (): ReviewedStep[] => (steps.get(path) ?? []).filter(({ record }) => whole.has(record));
      if (!routes.has(path)) routes.set(path, stepsTowards(versionAt(range, 'head', path), counted()));
      const next = routes.get(path)?.get(to);
      if (next) chain.add(next.record);
    }
  }
  return [...chain];
}

function walkWithGaps(
  range: Range,
  entry: Entry,
  reviewed: ReviewedStep[],
  edits: Edit[],
): { walk: Step[]; unread?: Unread } {
  const walk = shortestWalk(entry, [...reviewed, ...edits]) ?? [{ ...entry, commit: edits.at(-1)?.commit ?? null }];
  const gap = walk.findIndex((step) => !isReviewed(step));
  if (gap < 0) return { walk };
  const from = (walk[gap] as Step).from;
  const reviewedSince = walk
    .slice(gap)
    .filter(isReviewed)
    .map(({ path, from, to }) => ({ path, from, to }));
  if (reviewedSince.length > 0) return { walk, unread: { ...entry, from, reviewedSince } };

  // A version that was amended, or never committed, is in no commit of the range, and still the nearest to start from.
  const isSameWork = ({ record }: ReviewedStep): boolean =>
    continuesWork(range, record, record.entries) ||
    record.entries.some(
      ({ path, to }) => versionAt(range, 'head', path) === to && versionAt(range, 'base', path) !== to,
    );
  const onward = explore(from, reviewed.filter(isSameWork));
  const passed = new Set(walk.slice(0, gap).map((step) => step.from));
  const last = [...onward.keys()].findLast((version) => !passed.has(version)) ?? from;
  return { walk: [...walk, ...retrace(onward, last)], unread: { ...entry, from: last, reviewedSince } };
}
