import { readPushed } from '../git/pushed.js';
import { compareFullness } from '../log/fullness.js';
import { toEvidence } from '../log/line.js';
import type { Logged } from '../log/log.js';
import type { Checkout } from '../run/checkout.js';
import type { StoredRecord } from '../schema/record.js';
import { addTitleHashes, indexFindings } from './finding-ids.js';
import { noProse, redactRecords } from './redact.js';
import { selectRecords } from './select.js';
import { listIds, openStandIns, replaceIds } from './stand-ins.js';

export interface Exchange {
  /** The remote's records that the log lacks. */
  incoming: StoredRecord[];
  outgoing: StoredRecord[];
  /** How many of our records stay here, because the remote does not have their content. */
  keptBack: number;
}

/** Works out what to add to the log and to the remote. `ours` must be oldest first. */
export async function planExchange(
  checkout: Checkout,
  { remote, scratch }: { remote: string; scratch: string },
  ours: Logged[],
  theirs: StoredRecord[],
): Promise<Exchange> {
  const theirsById = indexFullest(theirs);
  const oursById = new Map(ours.map(({ id, stored }) => [id, stored]));
  const findings = indexFindings(ours);
  const standInFor = await openStandIns(checkout.project, AbortSignal.timeout(30_000));

  // Others refer to our unpushed content by its stand-ins, as when they dismiss a finding in it.
  const redactedIds = new Set(theirs.filter(({ review }) => review.withheld).map(({ review }) => review.id));
  const withStandIns = ours.filter(({ id }) => redactedIds.has(id));
  const standIns = new Map(withStandIns.flatMap(({ stored }) => listIds(stored)).map((id) => [id, standInFor(id)]));
  addTitleHashes(findings, standIns);
  const realIds = new Map([...standIns].map(([id, standIn]) => [standIn, id]));
  const incoming = keepNewOrFuller([...theirsById.values()], oursById).map((record) =>
    replaceIds({ ...record, review: { ...record.review, ...noProse } }, realIds),
  );

  // A shared dismissal usually lacks its finding's body, and would always look new. It goes again only if it has stand-ins.
  const candidates = ours.filter(({ id, stored, dismissal }) =>
    dismissal ? !theirsById.has(id) || theirsById.get(id)?.review.withheld : isNewOrFuller(stored, theirsById),
  );
  if (candidates.length === 0) return { incoming, outgoing: [], keptBack: 0 };

  const dismissed = candidates.flatMap(({ dismissal }) => findings.get(dismissal?.finding ?? '') ?? []);
  const reviews = [...candidates, ...dismissed.map(({ record }) => record)].filter(({ tree }) => tree !== null);
  const pushed = await readPushed(checkout.repository, remote, {
    bases: [...new Set(reviews.map(({ base }) => base))],
    branches: reviews.flatMap(({ branch }) => branch ?? []),
  });
  const recordIds = new Set(theirsById.keys());
  const findingIds = new Set(
    ours.filter(({ id }) => recordIds.has(id)).flatMap(({ reports }) => reports.map(({ id }) => id)),
  );
  const selection = await selectRecords(checkout, scratch, candidates, { pushed, recordIds, findingIds });
  const withBodies = new Set(
    theirs.flatMap(({ review }) => review.findings.filter(({ body }) => body).map(({ id }) => id)),
  );
  const redaction = { pushed, sharedIds: new Set(theirs.flatMap(listIds)), withBodies, standInFor, findings };
  const reminders = selection.reminders.map((stored) => ({ ...toEvidence(stored), stored, file: '' }));
  const records = [...selection.records, ...reminders];
  const redacted = await redactRecords(checkout.repository, { ...selection, records }, redaction);
  return {
    incoming,
    outgoing: keepNewOrFuller(redacted, theirsById),
    keptBack: candidates.length - selection.records.length,
  };
}

function indexFullest(records: StoredRecord[]): Map<string, StoredRecord> {
  const fullest = new Map<string, StoredRecord>();
  for (const record of records) if (isNewOrFuller(record, fullest)) fullest.set(record.review.id, record);
  return fullest;
}

function keepNewOrFuller(records: StoredRecord[], held: Map<string, StoredRecord>): StoredRecord[] {
  return records.filter((record) => isNewOrFuller(record, held));
}

// Whether the other side lacks the record, or has it with less in it.
function isNewOrFuller(record: StoredRecord, held: Map<string, StoredRecord>): boolean {
  const other = held.get(record.review.id);
  return !other || compareFullness(record, other) > 0;
}
