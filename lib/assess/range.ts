import type { Commit, Entry, FileVersion, LogRecord } from '../schema/record.js';
import { groupBy } from '../util/collections.js';

/** Everything that the gate knows about the content between a base and a tree. */
export interface Range {
  key: string;
  baseTree: string;
  tree: string;
  entries: Entry[];
  /** Parents before children. */
  commits: Commit[];
  /** From the last commit to the tree. */
  uncommitted: Entry[];
  /** Every file of the tree. */
  files: Map<string, FileVersion>;
  /** The versions of files that findings point into. */
  lines: Map<FileVersion, string[]>;
}

/** The versions through which each file went on its way from the base to the tree. */
export interface Lineage {
  baseSide: (path: string) => FileVersion;
  side: (path: string) => FileVersion;
  linesOf: (side: FileVersion) => string[];
  changes: (path: string) => boolean;
  /** A version and those that it grew from, the base's excepted. What was undone on the way is not among them. */
  ancestors: (path: string, side: FileVersion) => Set<FileVersion>;
  /** Whether the range's version of the file grew from this one. */
  passes: (path: string, side: FileVersion) => boolean;
  /** Whether all of a record's change is part of the range. */
  contains: (record: LogRecord) => boolean;
}

type Origins = Map<string, FileVersion[]>;

const noLines: string[] = [];

export function traceLineage(range: Range, chain: LogRecord[]): Lineage {
  const entries = new Map(range.entries.map((entry) => [entry.path, entry]));
  const side = (path: string): FileVersion => entries.get(path)?.to ?? range.files.get(path) ?? '';
  const baseSide = (path: string): FileVersion => entries.get(path)?.from ?? side(path);
  const origins = [
    firstOrigins([...range.commits.map((commit) => commit.diffs), [range.uncommitted]]),
    firstOrigins(chain.map((record) => [record.review.entries])),
  ];

  const ancestors = (path: string, start: FileVersion): Set<FileVersion> => {
    const found = new Set([start]);
    for (const version of found) {
      if (version === baseSide(path)) continue;
      for (const older of origins.flatMap((origin) => origin.get(`${version} ${path}`) ?? [])) found.add(older);
    }
    found.delete(baseSide(path));
    return found;
  };
  const passed = new Map<string, Set<FileVersion>>();
  const passes = (path: string, version: FileVersion): boolean => {
    if (!passed.has(path)) passed.set(path, ancestors(path, side(path)));
    return passed.get(path)?.has(version) ?? false;
  };
  const contained = new Map<LogRecord, boolean>();
  const contains = (record: LogRecord): boolean => {
    if (!contained.has(record))
      contained.set(
        record,
        record.review.entries.every(({ path, to }) => passes(path, to)),
      );
    return contained.get(record) ?? false;
  };
  return {
    baseSide,
    side,
    linesOf: (version) => range.lines.get(version) ?? noLines,
    changes: (path) => entries.has(path),
    ancestors,
    passes,
    contains,
  };
}

// Keeping only the first arrival at each version erases the loops that reverts make.
// A step is a commit's entries against each parent. A merge makes a version only if no parent had it.
function firstOrigins(steps: Entry[][][]): Origins {
  const origins: Origins = new Map();
  for (const diffs of steps) {
    for (const [key, arrivals] of groupBy(diffs.flat(), ({ path, to }) => `${to} ${path}`)) {
      if (arrivals.length === diffs.length && !origins.has(key))
        origins.set(
          key,
          arrivals.map(({ from }) => from),
        );
    }
  }
  return origins;
}
