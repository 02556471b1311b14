import { setTimeout as sleep } from 'node:timers/promises';
import { mainRemote, withObjectStore } from '../git/repository.js';
import { fetchShared, pushShared } from '../git/shared-ref.js';
import { appendLines, toLines } from '../log/append.js';
import { countsForGate, openLog } from '../log/log.js';
import { readBatches } from '../log/received.js';
import { openCheckout } from '../run/checkout.js';
import { splitInput } from '../run/context.js';
import type { Caller } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { isGated } from '../schema/record.js';
import { withLock } from '../state/lock.js';
import { sharedFile } from '../state/project.js';
import { withScratch } from '../state/scratch.js';
import { planExchange } from '../sync/exchange.js';

export interface SyncReport {
  remote: string;
  sent: number;
  /** Records that were not sent, because the remote does not have their content. */
  kept_back: number;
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
    const checkout = { root: repository.root, project, repository: withObjectStore(repository, scratch) };
    let received = 0;
    for (let attempt = 1; attempt <= attempts; attempt++) {
      const shared = await fetchShared(checkout.repository, remote);
      const { records, markers, newer, rejected } = readBatches(shared.batches, new Date().toISOString());
      const theirs = records.filter((record) => isGated(record) || record.review.dismissal !== null);
      const log = openLog(project);
      const ours = log.all().filter(countsForGate);
      const { incoming, outgoing, keptBack } = await planExchange(checkout, { remote, scratch }, ours, theirs);

      const marked = new Set(log.unreadable.map(({ id }) => id));
      const unmarked = markers.filter(
        (marker) => !marked.has(marker.damaged_on_remote ?? marker.newer_on_remote ?? ''),
      );
      if (incoming.length + unmarked.length > 0)
        await appendLines(sharedFile(project), toLines([...incoming, ...unmarked]));
      received += incoming.length;
      if (outgoing.length === 0 || (await pushShared(checkout.repository, remote, shared, toLines(outgoing)))) {
        const passedOver = rejected + records.length - theirs.length;
        return { remote, sent: outgoing.length, kept_back: keptBack, received, rejected: passedOver, newer };
      }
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
