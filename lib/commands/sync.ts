import { setTimeout as sleep } from 'node:timers/promises';
import { findCommits, mainRemote, type Repository, withObjectStore } from '../git/repository.js';
import { fetchShared, pushShared } from '../git/shared-ref.js';
import { appendLines, toLines } from '../log/append.js';
import { countsForGate, type Logged, openLog } from '../log/log.js';
import { readBatches } from '../log/received.js';
import { openCheckout } from '../run/checkout.js';
import { splitInput } from '../run/context.js';
import type { Caller } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { isGated, type StoredRecord } from '../schema/record.js';
import { withLock } from '../state/lock.js';
import { sharedFile } from '../state/project.js';
import { withScratch } from '../state/scratch.js';
import { findPublicBodies } from '../sync/share.js';
import { toShared, wordingsOf } from '../sync/wordings.js';
import { uniqueBy } from '../util/collections.js';

export interface SyncReport {
  remote: string;
  sent: number;
  received: number;
  /** Lines on the remote that are not valid gated records or dismissals. */
  rejected: number;
  /** Records on the remote that a later release wrote. */
  newer: number;
}

const attempts = 12;

/** Exchanges gated records and dismissals with a git remote. It rejects on failure. */
export async function sync(input: { remote?: string } & Caller = {}): Promise<SyncReport> {
  const [options, caller] = splitInput(input);
  const { repository, project } = await openCheckout(caller);
  const remote = options.remote ?? mainRemote(repository);
  if (!repository.settings.has(`remote.${remote}.url`))
    throw new Problem('usage', `There is no remote named ${remote}.`, '`git remote` lists them.');

  const exchange = async (scratch: string): Promise<SyncReport> => {
    const place = withObjectStore(repository, scratch);
    let received = 0;
    for (let attempt = 1; attempt <= attempts; attempt++) {
      const shared = await fetchShared(place, remote);
      const { records, markers, newer, rejected } = readBatches(shared.batches, new Date().toISOString());
      const theirs = records.filter((record) => isGated(record) || record.review.dismissal !== null);
      const log = openLog(project);
      const ours = log.all().filter(countsForGate);
      const incoming = findNews(
        theirs,
        ours.map(({ stored }) => stored),
      );
      const isPublic = await findPublicBodies(repository, remote, ours, new Set(theirs.flatMap(wordingsOf)));
      const shareable = new Map(ours.map((record) => [toShared(record.stored, isPublic), record]));
      const news = findNews([...shareable.keys()], theirs);
      const own = new Set(
        await keepOwn(
          repository,
          news.map((record) => shareable.get(record) as Logged),
          ours,
        ),
      );
      const outgoing = news.filter((record) => own.has(shareable.get(record) as Logged));

      const marked = new Set(log.unreadable.map(({ id }) => id));
      const unmarked = markers.filter(
        (marker) => !marked.has(marker.damaged_on_remote ?? marker.newer_on_remote ?? ''),
      );
      if (incoming.length + unmarked.length > 0)
        await appendLines(
          sharedFile(project),
          toLines([...incoming.map((record) => toShared(record, () => true)), ...unmarked]),
        );
      received += incoming.length;
      if (outgoing.length === 0 || (await pushShared(place, remote, shared, toLines(outgoing))))
        return { remote, sent: outgoing.length, received, rejected: rejected + records.length - theirs.length, newer };
      await sleep(Math.random() * 100 * attempt);
    }
    throw new Problem(
      'git_failed',
      `Others pushed to ${remote} first, ${attempts} times in a row.`,
      'Run `codex-review sync` again.',
    );
  };
  // Two syncs of one log would both import the same records.
  const signal = caller.signal ?? new AbortController().signal;
  return withLock(`${sharedFile(project)}.sync`, { signal }, () => withScratch(project.home, exchange));
}

// The records that the other side lacks, or has with fewer bodies.
function findNews(offered: StoredRecord[], held: StoredRecord[]): StoredRecord[] {
  const fullestFirst = (records: StoredRecord[]): [StoredRecord, number][] =>
    uniqueBy(
      records.map((record): [StoredRecord, number] => [record, wordingsOf(record).length]).sort((a, b) => b[1] - a[1]),
      ([{ review }]) => review.id,
    );
  const bodies = new Map(fullestFirst(held).map(([{ review }, amount]) => [review.id, amount]));
  const news = new Set(
    fullestFirst(offered).flatMap(([record, amount]) => (amount > (bodies.get(record.review.id) ?? -1) ? record : [])),
  );
  return offered.filter((record) => news.has(record));
}

// Two repositories can share a slug, and a private fork shares its history. Only this one's work may go to its remote.
async function keepOwn(repository: Repository, outgoing: Logged[], all: Logged[]): Promise<Logged[]> {
  const startOf = ({ stored, file, head, committed }: Logged): string => {
    if (file.startsWith('..')) return committed ? (head ?? '') : '';
    return stored.review.change?.merge_base ?? head ?? stored.commit_full ?? '';
  };
  const dismissed = new Set(outgoing.map(({ dismissal }) => dismissal?.finding));
  const faulted = all.filter(({ reports }) => reports.some(({ id }) => dismissed.has(id)));
  const known = await findCommits(repository, [...new Set([...outgoing, ...faulted].map(startOf))]);
  const isOwn = (record: Logged): boolean => known.has(startOf(record));
  const ownFindings = new Set(faulted.filter(isOwn).flatMap(({ reports }) => reports.map(({ id }) => id)));
  return outgoing.filter((record) => (record.dismissal ? ownFindings.has(record.dismissal.finding) : isOwn(record)));
}
