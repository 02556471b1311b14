import type { VersionedFile } from '../schema/change.js';
import type { Dismissal, RecordedReview, ReportedFinding } from '../schema/evidence.js';
import { collectFixes, type Fix } from './fixes.js';

/** A report, with the record that made it. */
export interface SourcedReport extends ReportedFinding {
  record: RecordedReview;
}

/** A version of a file in which a record had the finding unfixed. */
export interface Sighting extends VersionedFile {
  record: RecordedReview;
}

/** Everything that the records say of one finding. */
export interface FindingHistory {
  id: string;
  reports: SourcedReport[];
  /** Where later rounds had it, after its file was edited or renamed. */
  sightings: Sighting[];
  /** The records that reported it, or whose reviewer called it open later. */
  openIn: RecordedReview[];
  /** The records whose reviewer was asked about it and said nothing. */
  unansweredIn: RecordedReview[];
  /** The records whose reviewer called it open in their base. */
  inheritedIn: RecordedReview[];
  /** The records at which it was still open although its code had been rewritten. */
  rewrittenIn: RecordedReview[];
  /** The records whose reviewer called the patch incorrect because of it. */
  objections: RecordedReview[];
  /** The records whose reviewer left it open and called the patch correct, with the ids of the objections before. */
  acceptances: { record: RecordedReview; objections: string[] }[];
  fixes: Fix[];
  /** Its dismissals that were not undone. Each has the id of its record. */
  dismissals: (Dismissal & { id: string })[];
  /** The records whose reviewer ended dismissals, with the ids of those. */
  reopenings: { record: RecordedReview; dismissals: string[] }[];
}

/** Groups the records by finding. They are sorted by id first, so that the result does not depend on their order. */
export function collectHistories(records: RecordedReview[]): FindingHistory[] {
  const sorted = records.toSorted((a, b) => (a.id < b.id ? -1 : 1));
  const histories = new Map<string, FindingHistory>();
  for (const record of sorted) {
    for (const report of record.reports) {
      const history = histories.get(report.id) ?? emptyHistory(report.id);
      histories.set(report.id, history);
      history.reports.push({ ...report, record });
      history.openIn.push(record);
      if (report.finding.patch_incorrect) history.objections.push(record);
    }
  }

  const undone = new Set(sorted.flatMap(({ dismissal }) => dismissal?.undoes ?? []));
  for (const record of sorted) {
    for (const id of record.confirmed) histories.get(id)?.openIn.push(record);
    for (const id of record.unanswered) histories.get(id)?.unansweredIn.push(record);
    for (const id of record.inherited) histories.get(id)?.inheritedIn.push(record);
    for (const { id, path, version } of record.located) histories.get(id)?.sightings.push({ path, version, record });
    for (const id of record.rewritten) histories.get(id)?.rewrittenIn.push(record);
    for (const id of record.objected) histories.get(id)?.objections.push(record);
    for (const { id, dismissals } of record.reopened) histories.get(id)?.reopenings.push({ record, dismissals });
    for (const { id, objections } of record.accepted) histories.get(id)?.acceptances.push({ record, objections });
    const { dismissal } = record;
    if (dismissal && !dismissal.undoes && !undone.has(record.id))
      histories.get(dismissal.finding)?.dismissals.push({ ...dismissal, id: record.id });
  }

  for (const fix of collectFixes(sorted)) {
    for (const id of fix.findings) histories.get(id)?.fixes.push(fix);
  }
  return [...histories.values()];
}

/** The files in which later rounds had the finding. */
export function laterPathsOf({ sightings }: FindingHistory): string[] {
  return [...new Set(sightings.map(({ path }) => path))];
}

function emptyHistory(id: string): FindingHistory {
  return {
    id,
    reports: [],
    sightings: [],
    openIn: [],
    unansweredIn: [],
    inheritedIn: [],
    rewrittenIn: [],
    objections: [],
    acceptances: [],
    fixes: [],
    dismissals: [],
    reopenings: [],
  };
}
