import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { listRemoteRefs, type RemoteRefs } from '../git/pushed.js';
import { fetchShared, readRemoteTip } from '../git/shared-ref.js';
import { toLines } from '../log/append.js';
import { keys } from '../log/keys.js';
import { countsForGate, type Log, type Logged, openLog } from '../log/log.js';
import type { Checkout } from '../run/checkout.js';
import { Problem } from '../schema/reasons.js';
import { identityOf } from '../schema/record.js';
import { sharedFileName } from '../state/project.js';
import { uniqueBy } from '../util/collections.js';
import { digest } from '../util/digest.js';
import { isLacking, prepareOutgoing } from './outgoing.js';
import { addCopies, type LastSync, noProgress, openProgress } from './progress.js';
import { receive } from './receive.js';

export interface Task {
  remote: string;
  ref: string;
  maySend: boolean;
  scratch: string;
}

export interface Outcome extends Pick<LastSync, 'keptBack' | 'rejected' | 'newer'> {
  sent: number;
  received: number;
  /** The ref no longer has records that an earlier sync saw there. */
  wasRewound: boolean;
}

const mostAttempts = 12;

/** Takes a remote's new records into the log, and sends ours. */
export async function exchange(checkout: Checkout, task: Task): Promise<Outcome> {
  let received = 0;
  let wasRewound = false;
  for (let attempt = 1; attempt <= mostAttempts; attempt++) {
    const { hasLostRace, ...outcome } = await tryExchange(checkout, task);
    received += outcome.received;
    wasRewound ||= outcome.wasRewound;
    if (!hasLostRace) return { ...outcome, received, wasRewound };
    await sleep(Math.random() * 100 * attempt);
  }
  const message = `Others pushed to ${task.remote} first, ${mostAttempts} times in a row.`;
  throw new Problem('git_failed', message, 'Run `codex-review sync` again.');
}

async function tryExchange(
  checkout: Checkout,
  { remote, ref, maySend, scratch }: Task,
): Promise<Outcome & { hasLostRace: boolean }> {
  const { repository, project } = checkout;
  const name = digest([remote, ref]);
  const sharedRef = { remote, ref, folder: join(project.folder, 'mirrors', name) };
  const log = openLog(project);
  const progress = openProgress(project, name, log);
  const hasNewRecords = log.since(progress.summary.counts).some(countsForGate);
  const hasUnsent = hasNewRecords || progress.summary.waiting.length > 0;
  const [tip, knownRefs] = await Promise.all([
    readRemoteTip(repository, sharedRef),
    maySend && hasUnsent ? listContentRefs(checkout, remote, ref) : undefined,
  ]);

  // With the same records and the same refs on both sides, the last sync's answer still holds.
  const hasNewRefs = knownRefs !== undefined && knownRefs.digest !== progress.summary.refs;
  if (tip === progress.summary.tip && !hasNewRefs && !(maySend && hasNewRecords))
    return { ...progress.summary, sent: 0, received: 0, wasRewound: false, hasLostRace: false };

  const shared = await fetchShared(repository, sharedRef, tip);
  const lastIndex = progress.readIndex();
  const wasRewound = lastIndex !== null && !lastIndex.blobs.isSubsetOf(new Set(shared.files.values()));
  const isContinued = lastIndex !== null && !wasRewound;
  const last = isContinued ? progress.summary : noProgress;
  const index = isContinued ? lastIndex : { blobs: new Set<string>(), copies: new Map() };

  const received = await receive(project, log, shared, index);
  const candidates = listUnsent(log, last).filter(({ stored }) => isLacking(index, stored));
  const summary: LastSync = {
    tip: shared.commit,
    // What was just received came from this remote, and need not be looked at again.
    counts: { ...log.counts, [sharedFileName]: (log.counts[sharedFileName] ?? 0) + received.records },
    waiting: candidates.map(({ id }) => id),
    refs: '',
    keptBack: 0,
    rejected: last.rejected + received.rejected,
    newer: last.newer + received.newer,
  };
  const outcome = { sent: 0, received: received.records, wasRewound, hasLostRace: false };

  if (maySend && candidates.length > 0) {
    const refs = knownRefs ?? (await listContentRefs(checkout, remote, ref));
    const { outgoing, keptBack } = await prepareOutgoing(checkout, { log, scratch }, candidates, {
      refs,
      shared,
      index,
    });
    const pushed = outgoing.length > 0 ? await shared.push(toLines(outgoing)) : undefined;
    outcome.hasLostRace = pushed === null;
    if (pushed) {
      summary.tip = pushed.commit;
      index.blobs.add(pushed.blob);
      addCopies(index, outgoing);
      outcome.sent = outgoing.length;
    }
    summary.waiting = candidates.filter(({ stored }) => isLacking(index, stored)).map(({ id }) => id);
    summary.keptBack = keptBack;
    if (!outcome.hasLostRace) summary.refs = refs.digest;
  }
  progress.save(summary, index);
  return { ...summary, ...outcome };
}

// Oldest first.
function listUnsent(log: Log, { waiting, counts }: LastSync): Logged[] {
  const records = [...log.find(waiting.map(keys.id)), ...log.since(counts)].filter(countsForGate);
  return uniqueBy(records, ({ stored }) => identityOf(stored));
}

// The digest covers the clone's own refs too, because a fetch can show that the remote has more.
async function listContentRefs(
  { repository }: Checkout,
  remote: string,
  sharedRef: string,
): Promise<RemoteRefs & { digest: string }> {
  const listed = await listRemoteRefs(repository, remote);
  listed.refs.delete(sharedRef);
  return { ...listed, digest: digest([[...listed.refs], [...repository.refs]]) };
}
