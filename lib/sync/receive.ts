import type { SharedLog } from '../git/shared-ref.js';
import { appendLines, toLines } from '../log/append.js';
import { openCatalog } from '../log/catalog.js';
import { fullnessOf, isFuller } from '../log/fullness.js';
import { keys } from '../log/keys.js';
import { isShared, type Log, type Logged } from '../log/log.js';
import { readBatches } from '../log/received.js';
import { hasFalseSignature, withoutSignature } from '../log/signature.js';
import { identityOf, isGated, type StoredRecord } from '../schema/record.js';
import { type Project, sharedFile } from '../state/project.js';
import { addTitleHashes, indexFindings } from './finding-ids.js';
import { addCopies, type RemoteIndex } from './progress.js';
import { noProse } from './redact.js';
import { listIds, openStandIns, replaceIds } from './stand-ins.js';

export interface Received {
  records: number;
  /** Lines that are not valid gated records or dismissals. */
  rejected: number;
  /** Lines that a later release wrote. */
  newer: number;
}

/** Reads the batches that the index lacks. It adds their records to the index, and the new ones to the log. */
export async function receive(project: Project, log: Log, shared: SharedLog, index: RemoteIndex): Promise<Received> {
  const unread = [...new Set(shared.files.values()).difference(index.blobs)].filter(Boolean);
  const { records, texts, markers, newer, rejected } = readBatches(await shared.read(unread), new Date().toISOString());
  const relevant = records.filter((record) => isGated(record) || record.review.dismissal !== null);
  const known = log.find(relevant.map(({ review }) => keys.id(review.id)));
  const theirs = dropFalseSignaturesOfCopies(relevant, known);
  for (const blob of unread) index.blobs.add(blob);
  addCopies(index, theirs);

  const ownIds = new Set(known.filter((record) => !isShared(record)).map(({ stored }) => identityOf(stored)));
  const fullest = new Map(known.map(({ stored }) => [identityOf(stored), fullnessOf(stored)]));
  const incoming = new Map<string, StoredRecord>();
  for (const record of theirs) {
    const identity = identityOf(record);
    if (ownIds.has(identity) || !isFuller(fullnessOf(record), fullest.get(identity))) continue;
    fullest.set(identity, fullnessOf(record));
    incoming.set(identity, record);
  }

  const realIds = incoming.size > 0 ? await mapStandIns(project, log, index) : new Map<string, string>();
  const restored = [...incoming.values()].map((record) => restore(record, realIds));
  const marked = new Set(log.unreadable.map(({ id }) => id));
  const unmarked = markers.filter((marker) => !marked.has(marker.damaged_on_remote ?? marker.newer_on_remote ?? ''));
  if (restored.length + unmarked.length > 0) {
    const byLine = new Map(restored.map((record) => [texts.get(record) ?? JSON.stringify(record), record]));
    await appendLines(sharedFile(project), [...byLine.keys(), toLines(unmarked)].join('\n'));
    // Otherwise the next command would parse and validate them all again.
    openCatalog(project, byLine);
  }
  return { records: restored.length, rejected: rejected + records.length - theirs.length, newer };
}

// The log checks a signature only when it uses the record. Where there are copies we cannot wait for that, because a
// forged one could take the place of the real one.
function dropFalseSignaturesOfCopies(records: StoredRecord[], known: Logged[]): StoredRecord[] {
  const byId = Map.groupBy([...records, ...known.map(({ stored }) => stored)], ({ review }) => review.id);
  return records.map((record) => {
    const hasCopies = (byId.get(record.review.id)?.length ?? 0) > 1;
    return hasCopies && hasFalseSignature(record) ? withoutSignature(record) : record;
  });
}

// Others refer to our unpushed content by its stand-ins, as when they dismiss a finding in it.
async function mapStandIns(project: Project, log: Log, { copies }: RemoteIndex): Promise<Map<string, string>> {
  const ids = [...copies].filter(([, copy]) => copy.hadStandIns).map(([identity]) => identity.split(' ')[0] as string);
  const redacted = log.find(ids.map(keys.id)).filter((record) => !isShared(record));
  if (redacted.length === 0) return new Map();
  const standInFor = await openStandIns(project);
  const standIns = new Map(redacted.flatMap(({ stored }) => listIds(stored)).map((id) => [id, standInFor(id)]));
  addTitleHashes(indexFindings(redacted), standIns);
  return new Map([...standIns].map(([id, standIn]) => [standIn, id]));
}

function restore(record: StoredRecord, realIds: Map<string, string>): StoredRecord {
  const { output, focus, notes, message, recommendation, next } = record.review;
  const hasProse = Boolean(output || focus || notes?.length || message || recommendation || next);
  const hasStandIns = realIds.size > 0 && listIds(record).some((id) => realIds.has(id));
  if (!hasProse && !hasStandIns) return record;
  const withoutProse = { ...record, review: { ...record.review, ...noProse } };
  const restored = replaceIds(withoutProse, realIds);
  // A signed record must stay as it was signed.
  return hasFalseSignature(restored) ? replaceIds(withoutProse, new Map()) : restored;
}
