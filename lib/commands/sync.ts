import { setTimeout as sleep } from 'node:timers/promises';
import { findCommits, mainRemote, type Repository, withObjectStore } from '../git/repository.js';
import { fetchShared, pushShared } from '../git/shared-ref.js';
import { appendLines, toLines } from '../log/append.js';
import { withLock } from '../log/lock.js';
import { type Logged, openLog } from '../log/log.js';
import { sharedFile, withScratch } from '../log/project.js';
import { readBatches } from '../log/received.js';
import { toShared } from '../log/record.js';
import { splitInput } from '../review/job.js';
import { forTheGate } from '../review/request.js';
import { openWorkspace } from '../review/workspace.js';
import type { Context } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { isGated } from '../schema/record.js';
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
export async function sync(input: { remote?: string } & Context = {}): Promise<SyncReport> {
  const [options, context] = splitInput(input);
  const { repository, project } = await openWorkspace(context);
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
      const ours = log.all().filter(forTheGate);
      const [ourIds, theirIds] = [new Set(ours.map(({ id }) => id)), new Set(theirs.map(({ review }) => review.id))];
      const incoming = uniqueBy(theirs, ({ review }) => review.id).filter(({ review }) => !ourIds.has(review.id));
      const outgoing = await keepOwn(
        repository,
        ours.filter(({ id }) => !theirIds.has(id)),
        ours,
      );

      const marked = new Set(log.unreadable.map(({ id }) => id));
      const unmarked = markers.filter(
        (marker) => !marked.has(marker.damaged_on_remote ?? marker.newer_on_remote ?? ''),
      );
      if (incoming.length + unmarked.length > 0)
        await appendLines(sharedFile(project), toLines([...incoming.map(toShared), ...unmarked]));
      received += incoming.length;
      if (
        outgoing.length === 0 ||
        (await pushShared(place, remote, shared, toLines(outgoing.map(({ stored }) => toShared(stored)))))
      )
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
  const signal = context.signal ?? new AbortController().signal;
  return withLock(`${sharedFile(project)}.sync`, { signal }, () => withScratch(project.home, exchange));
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
