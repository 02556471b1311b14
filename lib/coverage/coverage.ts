import { ABSENT, type Commit } from '../schema/change.js';
import type { RecordedReview } from '../schema/evidence.js';
import { countBy } from '../util/collections.js';
import { coverWithGaps, type FileCoverage, type Unread } from './gaps.js';
import { addFollowUps, findDeadEnds, findIntactReviews } from './intact.js';
import { type Range, versionAt } from './range.js';
import { distrustRenames } from './renames.js';
import { findRoute, isReviewed, type ReviewedStep, type Step, type StepsByPath, shownSteps } from './steps.js';

export interface Coverage {
  /** What the next review has to show. It is empty if the range is covered. */
  unread: Unread[];
  /** The reviews on which the rest relies. */
  chain: RecordedReview[];
  /** The commits that made the unread edits. Null stands for uncommitted edits. */
  unreadCommits: (Commit | null)[];
}

/** One way to cover the range, with a certain choice of reviews. */
interface Candidate {
  /** The steps of every file's route. */
  steps: Step[];
  unread: Map<string, Unread>;
  /** For each review on a route: in how many steps. */
  uses: Map<RecordedReview, number>;
  /** The steps of those reviews whose version no later review connects to the current file. */
  deadEnds: ReviewedStep[];
}

/** Works out which of the range's files the records cover. It goes by file versions, so a rebase does not matter. */
export function findCoverage(records: RecordedReview[], range: Range, isExcluded: (path: string) => boolean): Coverage {
  const steps = collectSteps(records, range, isExcluded);
  distrustRenames(steps, range);
  const intact = findIntactReviews(steps, range);

  // A review that is not intact can still be used, if the next review shows what became of its other files.
  // We give up on one where that would mean showing more files than it saves.
  const tooCostly = new Set<RecordedReview>();
  let candidate = tryCovering(range, steps, intact, tooCostly);
  for (let costly = findCostly(candidate); costly.length > 0; costly = findCostly(candidate)) {
    for (const record of costly) tooCostly.add(record);
    candidate = tryCovering(range, steps, intact, tooCostly);
  }

  const unreadCommits = new Set<Commit | null>();
  for (const step of candidate.steps) if (!isReviewed(step)) unreadCommits.add(step.commit);
  return {
    unread: listUnread(range, candidate),
    chain: addFollowUps(candidate.uses.keys(), steps, range, intact),
    unreadCommits: [...range.commits, null].filter((commit) => unreadCommits.has(commit)),
  };
}

/** The reviews whose files are all still as they saw them, or were reviewed again since. */
export function listIntactReviews(
  records: RecordedReview[],
  range: Range,
  isExcluded: (path: string) => boolean,
): Set<RecordedReview> {
  return findIntactReviews(collectSteps(records, range, isExcluded), range);
}

function collectSteps(records: RecordedReview[], range: Range, isExcluded: (path: string) => boolean): StepsByPath {
  // Sorted, so that the routes do not depend on the records' order.
  const complete = records.filter(({ covered }) => covered).sort((a, b) => (a.id < b.id ? -1 : 1));
  const steps: ReviewedStep[] = [];
  for (const record of complete) {
    const excludedThen = new Set(record.excluded);
    const nameOnly = new Set(record.nameOnly);
    for (const entry of record.entries) {
      // No verdict can rest on a new file that its reviewer never saw, such as an untracked .env that is not committed.
      const isGoneUnseen =
        nameOnly.has(entry.path) && entry.from === ABSENT && versionAt(range, 'head', entry.path) === ABSENT;
      if (isGoneUnseen) continue;
      // A file that the review excluded counts only while it is still excluded.
      if (!excludedThen.has(entry.path) || isExcluded(entry.path)) steps.push({ ...entry, record, wasShown: true });
    }
  }
  return Map.groupBy(steps, ({ path }) => path);
}

function tryCovering(
  range: Range,
  steps: StepsByPath,
  intact: Set<RecordedReview>,
  tooCostly: Set<RecordedReview>,
): Candidate {
  const files = range.entries.map((entry): FileCoverage => {
    const route = findRoute(
      entry,
      shownSteps(steps, entry.path, (record) => intact.has(record)),
    );
    return route
      ? { route }
      : coverWithGaps(
          range,
          entry,
          shownSteps(steps, entry.path, (record) => !tooCostly.has(record)),
        );
  });
  const routeSteps = files.flatMap(({ route }) => route);
  const uses = countBy(routeSteps.filter(isReviewed).map(({ record }) => record));

  const pathsToCheck = new Set<string>();
  for (const record of uses.keys()) {
    if (!intact.has(record)) for (const { path } of record.entries) pathsToCheck.add(path);
  }
  const isCounted = (record: RecordedReview): boolean => uses.has(record) || intact.has(record);
  const deadEnds = [...pathsToCheck].flatMap((path) => findDeadEnds(steps, range, path, isCounted));

  const unread = new Map<string, Unread>();
  for (const file of files) if (file.unread) unread.set(file.unread.path, file.unread);
  return { steps: routeSteps, unread, uses, deadEnds };
}

function findCostly({ unread, uses, deadEnds }: Candidate): RecordedReview[] {
  const extraFiles = countBy(deadEnds.filter(({ path }) => !unread.has(path)).map(({ record }) => record));
  return [...extraFiles].filter(([record, amount]) => amount > (uses.get(record) ?? 0)).map(([record]) => record);
}

// A file with a dead end is unread too, even if it is no longer part of the change.
function listUnread(range: Range, candidate: Candidate): Unread[] {
  const unread = new Map(candidate.unread);
  for (const [path, ends] of Map.groupBy(candidate.deadEnds, (step) => step.path)) {
    const continued = new Set(ends.map(({ from }) => from));
    const latest = ends.find(({ to }) => !continued.has(to)) ?? (ends[0] as ReviewedStep);
    const file = unread.get(path) ?? { path, from: latest.to, to: versionAt(range, 'head', path), reviewedSince: [] };
    // The next review's step then leads on from the other dead ends as well, which makes their reviews intact again.
    const replaces = [...new Set(ends.map(({ to }) => to))].filter((version) => version !== file.from);
    unread.set(path, replaces.length > 0 ? { ...file, replaces } : file);
  }
  return [...unread.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
}
