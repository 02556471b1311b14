import type { Commit, Entry, FileVersion, LogRecord } from '../schema/record.js';
import type { Gap } from '../schema/result.js';
import { groupBy } from '../util/collections.js';
import { nameSome } from '../util/words.js';
import { chainFinder } from './chain.js';
import { fingerprint, shift } from './fingerprint.js';
import type { Range } from './range.js';

// How many commits one review is looked for across.
const longestSpan = 500;

interface Step {
  /** Null for the uncommitted content. */
  commit: Commit | null;
  entries: Entry[];
}

/** The fewest commits whose reviews would complete a chain, each with its command. */
export function findGaps(range: Range, links: LogRecord[], uncommittedFlag: string): Gap[] {
  const unvisited = new Map(range.commits.map((commit) => [commit.id, commit]));
  const spine = firstParents(range.commits.at(-1)?.id, unvisited);
  const steps: Step[] = [...spine.map(toStep), { commit: null, entries: range.uncommitted }];
  const uncoveredIn = gapFinder(links, (path) => range.files.get(path) ?? '');
  const uncovered = uncoveredIn(steps);

  return steps.flatMap((step): Gap[] => {
    const { commit } = step;
    if (!commit)
      return uncovered.has(step)
        ? [{ commit: null, subject: 'Uncommitted changes', command: `codex-review review ${uncommittedFlag}` }]
        : [];
    const merged = commit.parents
      .slice(1)
      .flatMap((parent) => firstParents(parent, unvisited))
      .map(toStep);
    if (!uncovered.has(step)) return [];
    const inner = [...uncoveredIn(merged)].flatMap((gap) => gap.commit ?? []);
    // A merge that only brings its branch's commits is covered by their reviews. Any other needs its own.
    const isPlain = fingerprint(merged.flatMap(({ entries }) => entries)) === fingerprint(step.entries);
    if (isPlain && inner.length > 0 && merged.every((side) => side.commit?.parents.length === 1))
      return inner.map((gap) => toGap(gap, gap));
    return [...inner.filter((gap) => gap.parents.length === 1), commit].map((gap) => toGap(gap, commit));
  });
}

function toGap(commit: Commit, reviewed: Commit): Gap {
  return {
    commit: commit.id,
    subject: commit.subject,
    command: `codex-review review --commit ${reviewed.id.slice(0, 12)}`,
  };
}

function toStep(commit: Commit): Step {
  return { commit, entries: commit.diffs[0] ?? [] };
}

// Oldest first. Each commit is handed out once.
function firstParents(tip: string | undefined, unvisited: Map<string, Commit>): Commit[] {
  const line: Commit[] = [];
  for (let commit = unvisited.get(tip ?? ''); commit; commit = unvisited.get(commit.parents[0] ?? '')) {
    unvisited.delete(commit.id);
    line.push(commit);
  }
  return line.reverse();
}

// A shortest path over a line of commits, on which a reviewed stretch is free and a commit costs one.
function gapFinder(links: LogRecord[], side: (path: string) => FileVersion): (steps: Step[]) => Set<Step> {
  const findChain = chainFinder(links);
  const reviewed = new Set(links.map((link) => fingerprint(link.review.entries)));
  return (steps) => {
    const positions = [0];
    for (const step of steps) positions.push(shift(positions.at(-1) as number, fingerprint(step.entries)));
    const at = groupBy(positions.keys(), (node) => positions[node]);
    const best: { cost: number; from: number; gap?: Step }[] = [{ cost: 0, from: 0 }];
    for (const [index, step] of steps.entries()) {
      const end = positions[index + 1] as number;
      const costAt = (node: number): number => best[node]?.cost ?? Number.POSITIVE_INFINITY;
      // A stretch that ends where it began changed nothing.
      const starts = (at.get(end) ?? []).filter((node) => node <= index);
      for (let node = index; node >= Math.max(0, index - longestSpan); node--) {
        if (!reviewed.has(shift(end, -(positions[node] as number)))) continue;
        starts.push(node);
        if (costAt(node) === 0) break;
      }
      if (!starts.includes(index) && findChain({ entries: step.entries, side })) starts.push(index);
      const options = [
        ...starts.map((from) => ({ cost: costAt(from), from })),
        { cost: costAt(index) + 1, from: index, gap: step },
      ];
      best.push(options.reduce((least, option) => (option.cost < least.cost ? option : least)));
    }
    const gaps: Step[] = [];
    for (let node = steps.length; node > 0; node = best[node]?.from ?? 0) gaps.push(...[best[node]?.gap ?? []].flat());
    return new Set(gaps.reverse());
  };
}

/** Says which paths keep a change from being covered. */
export function describeStale(entries: Entry[], links: LogRecord[]): string {
  const name = ({ path, from, to }: Entry): string => `${from} ${to} ${path}`;
  const paths = (some: Entry[]): string => nameSome(some.map(({ path }) => path));
  const wanted = new Set(entries.map(name));
  const arrived = new Set(links.flatMap((link) => link.review.entries.map(({ path, to }) => `${to} ${path}`)));
  const unseen = entries.filter(({ path, to }) => !arrived.has(`${to} ${path}`));
  const closest = links.findLast((link) => link.review.entries.some((entry) => wanted.has(name(entry))));
  const dropped = closest?.review.entries.filter((entry) => !wanted.has(name(entry))) ?? [];
  if (unseen.length === 0 && dropped.length > 0)
    return `It was reviewed only together with a change to ${paths(dropped)}, which it does not hold.`;
  return `Not reviewed as it stands: ${paths(unseen.length > 0 ? unseen : entries)}.`;
}
