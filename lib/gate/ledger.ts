import { groupBy } from '../core/collections.js';
import { byTime, type Dismissal, type LogRecord, type Mark } from '../core/record.js';
import type { Finding } from '../core/result.js';
import { locate } from './anchor.js';
import { type Lineage, type Range, traceLineage } from './range.js';

/** One record's word on a finding. */
export interface Sighting {
  record: LogRecord;
  mark: Mark;
}

/** An earlier finding that has not been fixed, as it stands in a range. */
export interface Standing {
  finding: Finding;
  mark: Mark;
  /** False for one that lies in the base: the change may fix it, and is not to blame for it. */
  counts: boolean;
  sightings: Sighting[];
}

export interface Ledger {
  standing: Standing[];
  /** Fixes that the next record repeats, so that they hold for its content too. */
  settled: Mark[];
  lineage: Lineage;
}

export interface History {
  records: LogRecord[];
  dismissals: Dismissal[];
  /** The reviews that cover the range, if any do. */
  chain: LogRecord[];
  /** Earlier rounds of the same work, for a review that is about to run. */
  previous: LogRecord[];
}

/** Works out which findings are open in a range. The order of the records does not matter. */
export function readLedger(range: Range, history: History): Ledger {
  const lineage = traceLineage(range, history.chain);
  const records = history.records.toSorted(byTime);
  const words = records.flatMap((record) => record.review.marks.map((mark) => ({ record, mark })));
  const texts = groupBy(
    records.flatMap(({ review }) => review.findings),
    ({ id }) => id,
  );
  const dismissals = groupBy(history.dismissals, ({ finding }) => finding);
  const rules = createRules(range, history, lineage);
  const ledger: Ledger = { standing: [], settled: [], lineage };

  for (const [id, all] of groupBy(words, ({ mark }) => mark.id)) {
    const fixes = all.filter(({ mark }) => mark.state === 'fixed');
    const sightings = all.filter(({ mark }) => mark.state !== 'fixed');
    const belonging = sightings.filter(rules.belongs);
    const held = fixes.filter(rules.holds);
    const open = belonging.filter((sighting) => !held.some((fix) => rules.clears(fix, sighting)));
    const inherited = sightings.filter((sighting) => rules.liesInBase(sighting, fixes));
    const fix = held.at(-1);
    if (open.length === 0 && fix && belonging.length > 0) {
      ledger.settled.push({ ...fix.mark, side: lineage.side(fix.mark.path ?? '') });
      continue;
    }
    const relevant = open.length > 0 ? open : inherited;
    const nearest = relevant.findLast(({ mark }) => mark.side === lineage.side(mark.path ?? '')) ?? relevant.at(-1);
    const versions = texts.get(id);
    if (!nearest || !versions) continue;

    const located = relocate(describe(versions, relevant, nearest), nearest.mark, rules.pathNow(nearest.mark), lineage);
    const dismissal = dismissals.get(id)?.findLast((given) => stillHolds(given, located.mark, lineage));
    const finding: Finding = {
      ...located.finding,
      new: false,
      state: dismissal ? 'dismissed' : 'open',
      dismissal: dismissal ? { by: dismissal.by, at: dismissal.at, reason: dismissal.reason } : null,
    };
    ledger.standing.push({
      finding,
      mark: located.mark,
      counts: open.length > 0,
      sightings: [...new Set([...relevant, ...belonging])],
    });
  }
  return ledger;
}

function createRules(range: Range, { chain, previous }: History, lineage: Lineage) {
  const { side, baseSide, linesOf, passes, contains } = lineage;
  const isExact = ({ review }: LogRecord): boolean => review.change_key === range.key;
  const entryOf = ({ record, mark }: Sighting) => record.review.entries.find(({ path }) => path === mark.path);
  const added = range.entries.filter(({ from }) => from === '');
  const linksByPath = groupBy(
    chain.flatMap((link) => link.review.entries.map((entry) => ({ link, entry }))),
    ({ entry }) => entry.path,
  );

  // Follows a file that was renamed.
  const pathNow = ({ path, side: seen, anchor }: Mark): string | null => {
    if (path === null || side(path) !== '' || seen === '') return path;
    const moved = added.find(({ to }) => to === seen || (anchor?.distinct && locate(anchor, linesOf(to)).length > 0));
    return moved?.path ?? path;
  };

  const bringsLines = ({ anchor }: Mark, path: string): boolean =>
    anchor?.distinct === true &&
    locate(anchor, linesOf(side(path))).length > locate(anchor, linesOf(baseSide(path))).length;

  // The range holds the version of the file that was faulted, or brings in the very lines.
  const holdsFault = (sighting: Sighting): boolean => {
    const { mark } = sighting;
    const path = pathNow(mark);
    if (path === null || !entryOf(sighting)) return false;
    return path !== mark.path || passes(path, mark.side) || bringsLines(mark, path);
  };

  // The work went back to what an older review saw, which restores that review's findings.
  const wentBack = (sighting: Sighting): boolean => {
    const faulted = entryOf(sighting);
    return (linksByPath.get(faulted?.path ?? '') ?? []).some(({ link, entry }) => {
      if (link.timestamp >= sighting.mark.since || (entry.from !== faulted?.from && entry.to !== faulted?.to))
        return false;
      const restored = new Set(link.review.entries.map(({ path }) => path));
      return (
        chain.length === 1 ||
        sighting.record.review.entries.every(({ path }) => restored.has(path) || !lineage.changes(path))
      );
    });
  };

  const belongs = (sighting: Sighting): boolean => {
    const { record, mark } = sighting;
    if (mark.state !== 'open') return false;
    return previous.includes(record) || contains(record) || (holdsFault(sighting) && !wentBack(sighting));
  };

  const holds = ({ record, mark }: Sighting): boolean =>
    previous.includes(record) || contains(record) || (mark.path !== null && passes(mark.path, mark.side));

  const clears = (fix: Sighting, sighting: Sighting): boolean => {
    const [fixed, faulted] = [fix.mark, sighting.mark];
    const path = faulted.path ?? '';
    if (isExact(sighting.record)) return false;
    if (fixed.side !== faulted.side || fixed.path !== faulted.path) {
      // The fix was undone: the file is as it was, or the lines that the fix removed are back.
      const isBack = fixed.anchor === null && fixed.side !== side(path) && bringsLines(faulted, path);
      if (side(path) === faulted.side || isBack) return false;
      // Where the range holds both versions, their order there decides, whatever the clocks said.
      const bothPassed = fixed.path === faulted.path && passes(path, fixed.side) && passes(path, faulted.side);
      return bothPassed ? lineage.ancestors(path, fixed.side).has(faulted.side) : fixed.since > faulted.since;
    }
    // The fix lies in another file, so all of it must be here, and it must not be an earlier state of the work.
    if (fixed.since <= faulted.since || !(previous.includes(fix.record) || contains(fix.record))) return false;
    const faultedSides = new Map(sighting.record.review.entries.map((entry) => [entry.path, entry.to]));
    const precedes = fix.record.review.entries.every(
      ({ path, to }) => faultedSides.has(path) && lineage.ancestors(path, faultedSides.get(path) ?? '').has(to),
    );
    return !(precedes && contains(sighting.record));
  };

  const liesInBase = (sighting: Sighting, fixes: Sighting[]): boolean => {
    const { record, mark } = sighting;
    if (mark.path === null || !lineage.changes(mark.path)) return false;
    const base = baseSide(mark.path);
    const later = fixes.filter((fix) => fix.mark.since > mark.since);
    if (base === mark.side) {
      const landed = record.review.entries.some(({ path, to }) => baseSide(path) === to);
      return landed && !later.some((fix) => fix.mark.side === base);
    }
    return later.length === 0 && mark.anchor?.distinct === true && locate(mark.anchor, linesOf(base)).length > 0;
  };

  return { pathNow, belongs, holds, clears, liesInBase };
}

// A record that came through sync has no body, and a later round may have raised the priority.
function describe(versions: Finding[], relevant: Sighting[], nearest: Sighting): Finding {
  const listedIn = ({ record, mark }: Sighting): Finding[] => record.review.findings.filter(({ id }) => id === mark.id);
  const finding = listedIn(nearest)[0] ?? (versions.at(-1) as Finding);
  const priority = [finding, ...relevant.flatMap(listedIn)].reduce(
    (least, { priority }) => Math.min(least, priority ?? 3),
    3,
  );
  return { ...finding, priority, body: finding.body || (versions.find(({ body }) => body)?.body ?? '') };
}

function relocate(
  finding: Finding,
  mark: Mark,
  path: string | null,
  lineage: Lineage,
): { finding: Finding; mark: Mark } {
  const side = lineage.side(path ?? '');
  if (side === mark.side) return { finding: { ...finding, path }, mark: { ...mark, path } };
  const starts = locate(mark.anchor, lineage.linesOf(side));
  const distance = (line: number): number => Math.abs(line - (finding.line_start ?? 0));
  const [start] = starts.toSorted((a, b) => distance(a) - distance(b));
  if (start === undefined || mark.anchor === null)
    return { finding: { ...finding, path }, mark: { ...mark, path, side, anchor: null } };
  return {
    finding: { ...finding, path, line_start: start, line_end: start + mark.anchor.lines - 1 },
    mark: { ...mark, path, side, anchor: { ...mark.anchor, copies: starts.length } },
  };
}

// Without lines to hold on to, a dismissal holds for that version of the file.
function stillHolds({ anchor, sides }: Dismissal, mark: Mark, lineage: Lineage): boolean {
  if (sides.includes(mark.side)) return true;
  return anchor !== null && locate(anchor, lineage.linesOf(mark.side)).length === anchor.copies;
}
