import { byTime, type Dismissal, type Mark } from '../schema/record.js';
import type { Finding } from '../schema/result.js';
import { groupBy } from '../util/collections.js';
import { locate } from './anchor.js';
import { clears, holds } from './fixes.js';
import type { Lineage, Range } from './range.js';
import {
  belongs,
  createView,
  type History,
  isPartOf,
  isWithdrawn,
  liesInBase,
  pathNow,
  type Sighting,
  type View,
} from './sightings.js';

/** An earlier finding that has not been fixed, as it stands in a range. */
export interface Standing {
  finding: Finding;
  mark: Mark;
  /** One that is inherited lies in the base: the change may fix it, and is not to blame for it. */
  role: 'counts' | 'withdrawn' | 'inherited';
  sightings: Sighting[];
}

export interface Ledger {
  standing: Standing[];
  /** Fixes that the next record repeats, so that they hold for its content too. */
  settled: Mark[];
  view: View;
}

/** Works out which findings are open in a range. The order of the records does not matter. */
export function readLedger(range: Range, history: History): Ledger {
  const view = createView(range, history);
  const { lineage } = view;
  const records = history.records.toSorted(byTime);
  const words = records.flatMap((record) => record.review.marks.map((mark) => ({ record, mark })));
  const texts = groupBy(
    records.flatMap(({ review }) => review.findings),
    ({ id }) => id,
  );
  const dismissals = groupBy(history.dismissals, ({ finding }) => finding);
  const ledger: Ledger = { standing: [], settled: [], view };

  for (const [id, all] of groupBy(words, ({ mark }) => mark.id)) {
    const fixes = all.filter(({ mark }) => mark.state === 'fixed');
    const sightings = all.filter(({ mark }) => mark.state !== 'fixed');
    const belonging = sightings.filter((sighting) => belongs(sighting, view));
    const held = fixes.filter((fix) => holds(fix, view));
    const isUncleared = (sighting: Sighting): boolean => !held.some((fix) => clears(fix, sighting, view));
    const open = belonging.filter(isUncleared);
    const withdrawn = sightings.filter((sighting) => isWithdrawn(sighting, view) && isUncleared(sighting));
    const fix = held.at(-1);
    if (open.length === 0 && fix && belonging.length > 0) {
      ledger.settled.push({ ...fix.mark, side: lineage.side(fix.mark.path ?? '') });
      continue;
    }
    const role = open.length > 0 ? 'counts' : withdrawn.length > 0 ? 'withdrawn' : 'inherited';
    const relevant =
      role === 'inherited'
        ? sightings.filter((sighting) => liesInBase(sighting, fixes, view))
        : [...open, ...withdrawn];
    const nearest = relevant.findLast(({ mark }) => mark.side === lineage.side(mark.path ?? '')) ?? relevant.at(-1);
    const versions = texts.get(id);
    if (!nearest || !versions) continue;

    const { finding, mark } = relocate(
      describe(versions, relevant, nearest),
      nearest.mark,
      pathNow(nearest.mark, view),
      lineage,
    );
    const given = dismissals.get(id)?.findLast((dismissal) => stillHolds(dismissal, finding, mark, relevant, view));
    const dismissal = given ? { by: given.by, at: given.at, reason: given.reason } : null;
    ledger.standing.push({
      finding: { ...finding, new: false, state: dismissal ? 'dismissed' : 'open', dismissal },
      mark,
      role,
      sightings: [...new Set([...relevant, ...belonging])],
    });
  }
  return ledger;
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

// Without lines to hold on to, a dismissal holds for that version of the file. Without a file, for that change.
function stillHolds(dismissal: Dismissal, finding: Finding, mark: Mark, sightings: Sighting[], view: View): boolean {
  const { anchor, versions, priority } = dismissal;
  if ((finding.priority ?? 0) < priority) return false;
  if (mark.path === null)
    return sightings.some(({ record }) => versions.includes(record.review.change_key ?? '') && isPartOf(record, view));
  if (versions.includes(mark.side)) return true;
  return anchor !== null && locate(anchor, view.lineage.linesOf(mark.side)).length === anchor.copies;
}
