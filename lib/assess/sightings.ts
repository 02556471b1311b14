import { posix } from 'node:path';
import type { Dismissal, Entry, LogRecord, Mark } from '../schema/record.js';
import { groupBy } from '../util/collections.js';
import { locate } from './anchor.js';
import { type Lineage, type Range, traceLineage } from './range.js';

/** One record's word on a finding. */
export interface Sighting {
  record: LogRecord;
  mark: Mark;
}

export interface History {
  records: LogRecord[];
  dismissals: Dismissal[];
  /** The reviews that cover the range, if any do. */
  chain: LogRecord[];
  /** Earlier rounds of the same work, oldest first, for a review that is about to run. */
  previous: LogRecord[];
}

/** A range with its history, ready for the questions below. */
export interface View {
  range: Range;
  lineage: Lineage;
  previous: LogRecord[];
  chain: LogRecord[];
  chainKeys: Set<string | null>;
  linksByPath: Map<string, { link: LogRecord; entry: Entry }[]>;
  added: Entry[];
}

export function createView(range: Range, { chain, previous }: History): View {
  const touched = chain.flatMap((link) => link.review.entries.map((entry) => ({ link, entry })));
  return {
    range,
    lineage: traceLineage(range, chain),
    previous,
    chain,
    chainKeys: new Set(chain.map(({ review }) => review.change_key)),
    linksByPath: groupBy(touched, ({ entry }) => entry.path),
    added: range.entries.filter(({ from }) => from === ''),
  };
}

/** Whether an open finding is this range's to answer for. */
export function belongs(sighting: Sighting, view: View): boolean {
  if (sighting.mark.state !== 'open') return false;
  if (isPartOf(sighting.record, view) || (holdsFault(sighting, view) && !wentBack(sighting, view))) return true;
  return isLastWord(sighting, view) && whereIs(sighting, view) === 'changed';
}

/** Whether the work has taken back its change to the faulted file. Then only the reviewer's word keeps the finding open. */
export function isWithdrawn(sighting: Sighting, view: View): boolean {
  return sighting.mark.state === 'open' && isLastWord(sighting, view) && whereIs(sighting, view) === 'withdrawn';
}

// What has become of the change that an earlier round faulted.
function whereIs(sighting: Sighting, { lineage, added }: View): 'changed' | 'withdrawn' | 'in the base' {
  const { entries } = sighting.record.review;
  const faulted = faultedEntry(sighting);
  if (!faulted) return entries.some(({ path, to }) => lineage.baseSide(path) === to) ? 'in the base' : 'changed';
  if (lineage.baseSide(faulted.path) === faulted.to) return 'in the base';
  if (lineage.changes(faulted.path)) return 'changed';
  if (lineage.baseSide(faulted.path) !== faulted.from) return 'in the base';
  const mayBeRenamed = faulted.from === '' && added.some((entry) => !entries.some(({ path }) => path === entry.path));
  return mayBeRenamed ? 'changed' : 'withdrawn';
}

/** Whether a finding is in the base, in a file that this range changes and so could fix. */
export function liesInBase({ record, mark }: Sighting, fixes: Sighting[], { lineage }: View): boolean {
  if (mark.path === null || !lineage.changes(mark.path)) return false;
  const base = lineage.baseSide(mark.path);
  const later = fixes.filter((fix) => fix.mark.since > mark.since);
  if (base === mark.side) {
    const hasLanded = record.review.entries.some(({ path, to }) => lineage.baseSide(path) === to);
    return hasLanded && !later.some((fix) => fix.mark.side === base);
  }
  return later.length === 0 && mark.anchor?.distinct === true && locate(mark.anchor, lineage.linesOf(base)).length > 0;
}

/** Whether all of a record's change is in the range. */
export function isPartOf(record: LogRecord, { chainKeys, lineage }: View): boolean {
  return chainKeys.has(record.review.change_key) || lineage.contains(record);
}

/** Whether this is what the earlier rounds of the work last said of the finding. */
export function isLastWord({ record, mark }: Sighting, { previous }: View): boolean {
  const overrules = ({ review }: LogRecord): boolean => {
    const said = review.marks.find(({ id }) => id === mark.id);
    // A round from the same base that does not know the finding went back to content without it.
    return said
      ? said.state !== 'inherited'
      : review.answered && review.change?.base_tree === record.review.change?.base_tree;
  };
  const round = previous.indexOf(record);
  return round >= 0 && !previous.slice(round + 1).some(overrules);
}

/** Follows a file that was renamed. */
export function pathNow({ path, side, anchor }: Mark, { lineage, added }: View): string | null {
  if (path === null || lineage.side(path) !== '' || side === '') return path;
  const holdsLines = (entry: Entry): boolean =>
    anchor?.distinct === true &&
    posix.extname(entry.path) === posix.extname(path) &&
    locate(anchor, lineage.linesOf(entry.to)).length > 0;
  return added.find((entry) => entry.to === side || holdsLines(entry))?.path ?? path;
}

/** Whether the range adds the very lines that a finding points to. */
export function bringsLines({ anchor }: Mark, path: string, { lineage }: View): boolean {
  const copiesIn = (side: string): number => locate(anchor, lineage.linesOf(side)).length;
  return anchor?.distinct === true && copiesIn(lineage.side(path)) > copiesIn(lineage.baseSide(path));
}

function holdsFault(sighting: Sighting, view: View): boolean {
  const { mark } = sighting;
  const path = pathNow(mark, view);
  if (path === null || !faultedEntry(sighting)) return false;
  return path !== mark.path || view.lineage.passes(path, mark.side) || bringsLines(mark, path, view);
}

// The work went back to what an older review saw, which restores that review's findings.
function wentBack(sighting: Sighting, { linksByPath, chain, lineage }: View): boolean {
  const faulted = faultedEntry(sighting);
  return (linksByPath.get(faulted?.path ?? '') ?? []).some(({ link, entry }) => {
    const isSameWork = entry.from === faulted?.from || entry.to === faulted?.to;
    if (!isSameWork || link.timestamp >= sighting.mark.since) return false;
    const restored = new Set(link.review.entries.map(({ path }) => path));
    return (
      chain.length === 1 ||
      sighting.record.review.entries.every(({ path }) => restored.has(path) || !lineage.changes(path))
    );
  });
}

function faultedEntry({ record, mark }: Sighting): Entry | undefined {
  return record.review.entries.find(({ path }) => path === mark.path);
}
