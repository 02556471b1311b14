import { type RemoteRefs, readPushed } from '../git/pushed.js';
import type { SharedLog } from '../git/shared-ref.js';
import { fullnessOf, isFuller } from '../log/fullness.js';
import { findingsOf, keys } from '../log/keys.js';
import { toEvidence } from '../log/line.js';
import type { Log, Logged } from '../log/log.js';
import { readSigningKey } from '../log/signature.js';
import type { Checkout } from '../run/checkout.js';
import { identityOf, type StoredRecord } from '../schema/record.js';
import { indexFindings } from './finding-ids.js';
import type { RemoteIndex } from './progress.js';
import { redactRecords } from './redact.js';
import { selectRecords } from './select.js';
import { openStandIns } from './stand-ins.js';

/** What we know of the remote. */
export interface RemoteState {
  refs: RemoteRefs;
  shared: SharedLog;
  index: RemoteIndex;
}

/** Whether the remote lacks the record, or has it with less in it. */
export function isLacking({ copies }: RemoteIndex, record: StoredRecord): boolean {
  return isFuller(fullnessOf(record), copies.get(identityOf(record)));
}

/** Those of the candidates that may go to the remote, redacted, and how many may not. */
export async function prepareOutgoing(
  checkout: Checkout,
  { log, scratch }: { log: Log; scratch: string },
  candidates: Logged[],
  { refs, shared, index }: RemoteState,
): Promise<{ outgoing: StoredRecord[]; keptBack: number }> {
  const { repository, project } = checkout;
  const mentioned = candidates.flatMap((record) => [
    ...findingsOf(record),
    ...record.stored.review.findings.map(({ id }) => id),
  ]);
  const related = log.find([...new Set(mentioned)].map(keys.finding));
  const findings = indexFindings(related);

  const dismissed = candidates.flatMap(({ dismissal }) => findings.get(dismissal?.finding ?? '') ?? []);
  const reviews = [...candidates, ...dismissed.map(({ record }) => record)].filter(({ tree }) => tree !== null);
  const pushed = await readPushed(repository, refs, {
    bases: [...new Set(reviews.map(({ base }) => base))],
    branches: reviews.flatMap(({ branch }) => branch ?? []),
  });

  const copyOf = ({ stored }: Logged) => index.copies.get(identityOf(stored));
  const onRemote = [...candidates, ...related].filter(copyOf);
  const reportedIn = (records: Logged[]): Set<string> =>
    new Set(records.flatMap(({ reports }) => reports.map(({ id }) => id)));
  const remote = { pushed, recordIds: new Set(onRemote.map(({ id }) => id)), findingIds: reportedIn(onRemote) };
  const selection = await selectRecords(checkout, scratch, candidates, remote);
  const keptBack = candidates.length - selection.records.length;
  if (selection.records.length === 0) return { outgoing: [], keptBack };

  const reminders = selection.reminders.map((stored) => ({ ...toEvidence(stored), stored, file: '' }));
  const redacted = await redactRecords(
    repository,
    { ...selection, records: [...selection.records, ...reminders] },
    {
      pushed,
      sharedIds: await listSharedIds(shared),
      // A copy that is sent again must not lose the bodies that went the first time.
      withBodies: reportedIn(onRemote.filter((record) => copyOf(record)?.bodies === fullnessOf(record.stored).bodies)),
      standInFor: await openStandIns(project),
      key: readSigningKey(repository.env),
      findings,
    },
  );
  return { outgoing: redacted.filter((record) => isLacking(index, record)), keptBack };
}

// A search of the text takes a fraction of the time that parsing every record would.
async function listSharedIds({ files, read }: SharedLog): Promise<Set<string>> {
  const ids = new Set<string>();
  for (const batch of await read([...files.values()].filter(Boolean))) {
    for (const id of batch.toString('latin1').match(/(?<=[":])(?:[0-9a-f]{32,64}|f[0-9a-f]{10})(?=")/g) ?? [])
      ids.add(id);
  }
  return ids;
}
