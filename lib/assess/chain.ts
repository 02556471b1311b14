import { byTime, type Entry, type FileVersion, type LogRecord } from '../schema/record.js';
import { groupBy, uniqueBy } from '../util/collections.js';
import { fingerprint, shift } from './fingerprint.js';
import type { Range } from './range.js';

/** A review vouches for no more than it showed: what it excluded must be excluded here too. */
export function vouches({ review }: LogRecord, isExcluded: (path: string) => boolean): boolean {
  return (review.change?.omitted ?? []).every(({ path, reason }) => reason !== 'excluded' || isExcluded(path));
}

/** The first review of each change, oldest first. Later ones add findings, but no coverage. */
export function toLinks(records: LogRecord[], isExcluded: (path: string) => boolean): LogRecord[] {
  const covering = records.filter((record) => record.review.covered && vouches(record, isExcluded));
  return uniqueBy(covering.sort(byTime), (record) => record.review.change_key);
}

type Span = Pick<Range, 'entries'> & { side: (path: string) => FileVersion };

/**
 * Returns a search for reviews whose changes, applied whole and in turn, lead from a span's base to its end.
 * A review applies wherever its files match, so chains survive rebases, squashes and merges. The search walks
 * back from the end, undoing one review at a time. It gives up, with no chain, after a number of steps that is
 * proportional to the log.
 */
export function chainFinder(links: LogRecord[]): (span: Span) => LogRecord[] | null {
  const arrivals = groupBy(
    links.flatMap((link) => link.review.entries.map((entry) => ({ link, key: `${entry.to} ${entry.path}` }))),
    ({ key }) => key,
  );
  const budget = 100_000 + 200 * arrivals.size;

  return ({ entries, side }) => {
    const start = new Map(entries.map(({ path, from }) => [path, from]));
    const state = new Map(entries.map(({ path, to }) => [path, to]));
    const current = (path: string): FileVersion => state.get(path) ?? side(path);
    const differs = (path: string): boolean => current(path) !== (start.get(path) ?? side(path));
    const arriving = (path: string): LogRecord[] =>
      (arrivals.get(`${current(path)} ${path}`) ?? []).map(({ link }) => link);
    if (entries.some(({ path }) => arriving(path).length === 0)) return null;

    const pending = new Set(start.keys());
    const move = (moved: Entry[], to: 'from' | 'to'): void => {
      for (const entry of moved) {
        state.set(entry.path, entry[to]);
        if (differs(entry.path)) pending.add(entry.path);
        else pending.delete(entry.path);
      }
    };
    let steps = 0;
    // Only the reviews that bear on one file are tried, which spares every order of the independent ones.
    const choices = (near: Entry[]): LogRecord[] => {
      const paths = new Set([
        near.find(({ path }) => pending.has(path))?.path ?? (pending.values().next().value as string),
      ]);
      const applicable = new Set<LogRecord>();
      for (const link of linksAt(paths, arriving)) {
        steps += link.review.entries.length;
        const blocker = link.review.entries.find(({ path, to }) => current(path) !== to);
        if (blocker) paths.add(blocker.path);
        else {
          applicable.add(link);
          for (const { path } of link.review.entries) paths.add(path);
        }
      }
      // Taken from the end: the review that settles most files comes first.
      const settles = ({ review }: LogRecord): number =>
        review.entries.filter(({ path, from }) => start.get(path) === from).length;
      return [...applicable]
        .map((link) => ({ link, rank: settles(link) }))
        .sort((a, b) => a.rank - b.rank)
        .map(({ link }) => link);
    };

    const chain: LogRecord[] = [];
    const visited = new Set([0]);
    const stack = [{ position: 0, untried: pending.size > 0 ? choices([]) : [] }];
    while (pending.size > 0) {
      const top = stack.at(-1);
      if (!top || ++steps > budget) return null;
      const link = top.untried.pop();
      if (!link) {
        stack.pop();
        move(chain.pop()?.review.entries ?? [], 'to');
        continue;
      }
      const position = shift(top.position, fingerprint(link.review.entries));
      if (visited.has(position)) continue;
      visited.add(position);
      chain.push(link);
      move(link.review.entries, 'from');
      stack.push({ position, untried: pending.size > 0 ? choices(link.review.entries) : [] });
    }
    return chain.reverse();
  };
}

// Yields each link once, also for the paths that are added meanwhile.
function* linksAt(paths: Set<string>, arriving: (path: string) => LogRecord[]): Generator<LogRecord> {
  const seen = new Set<LogRecord>();
  for (const path of paths) {
    for (const link of arriving(path)) if (seen.size < seen.add(link).size) yield link;
  }
}
