import type { Entry } from '../schema/change.js';
import type { Dismissal, RecordedReview, ReportedFinding } from '../schema/evidence.js';
import { groupBy } from '../util/collections.js';
import { collectFixes, type Fix } from './fixes.js';

/** All that the records say of one finding. */
export interface FindingHistory {
  reports: ReportedFinding[];
  /** The records that reported it. */
  origins: RecordedReview[];
  /** Those, and the records that called it open later. */
  faulted: RecordedReview[];
  /** The records whose reviewer was asked about it and said nothing. */
  silences: RecordedReview[];
  /** The files as they stood wherever it was called open, in a change or in its base. */
  faultedFiles: Entry[];
  fixes: Fix[];
  dismissals: Dismissal[];
}

export function collectHistories(records: RecordedReview[]): FindingHistory[] {
  const ordered = records.toSorted((a, b) => (a.id < b.id ? -1 : 1));
  const originsOf = byFinding(ordered, ({ reports }) => reports.map(({ id }) => id));
  const confirmationsOf = byFinding(ordered, ({ confirmed }) => confirmed);
  const heirsOf = byFinding(ordered, ({ inherited }) => inherited);
  const silencesOf = byFinding(ordered, ({ unanswered }) => unanswered);
  const fixesOf = byFinding(collectFixes(ordered), ({ findings }) => findings);
  const undone = new Set(ordered.flatMap(({ dismissal }) => dismissal?.undoes ?? []));
  const dismissalsOf = byFinding(
    ordered.flatMap(({ id, dismissal }) => (dismissal && !dismissal.undoes && !undone.has(id) ? dismissal : [])),
    ({ finding }) => [finding],
  );

  return [
    ...groupBy(
      ordered.flatMap(({ reports }) => reports),
      ({ id }) => id,
    ),
  ].map(([id, reports]) => {
    const faulted = [...originsOf(id), ...confirmationsOf(id)];
    const faultedFiles = [...faulted.flatMap(({ cause }) => cause), ...heirsOf(id).flatMap(({ entries }) => entries)];
    return {
      reports,
      origins: originsOf(id),
      faulted,
      silences: silencesOf(id),
      faultedFiles,
      fixes: fixesOf(id),
      dismissals: dismissalsOf(id),
    };
  });
}

function byFinding<Item>(items: Item[], idsOf: (item: Item) => Iterable<string>): (id: string) => Item[] {
  const groups = groupBy(
    items.flatMap((item) => [...idsOf(item)].map((id) => ({ id, item }))),
    ({ id }) => id,
  );
  return (id) => (groups.get(id) ?? []).map(({ item }) => item);
}
