import { mainRemote, withObjectStore } from '../git/repository.js';
import { defaultSharedRef } from '../git/shared-ref.js';
import { openCheckout } from '../run/checkout.js';
import { loadConfig } from '../run/config.js';
import { splitInput } from '../run/context.js';
import type { Caller } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { withLock } from '../state/lock.js';
import { sharedFile } from '../state/project.js';
import { withScratch } from '../state/scratch.js';
import { exchange } from '../sync/exchange.js';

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
  /** The shared ref had lost records that an earlier sync saw there. */
  rewound: boolean;
}

/** Exchanges gated records and dismissals with a git remote. It rejects on failure. */
export async function sync(input: { remote?: string; fetchOnly?: boolean } & Caller = {}): Promise<SyncReport> {
  const [options, caller] = splitInput(input);
  const opened = await openCheckout(caller);
  const { repository, project } = opened;
  const remote = options.remote ?? mainRemote(repository);
  if (!repository.settings.has(`remote.${remote}.url`))
    throw new Problem('usage', `There is no remote named ${remote}.`, '`git remote` lists them.');
  const { shared_ref: ref = defaultSharedRef } = (await loadConfig(opened, repository.env)).config;

  const run = async (scratch: string): Promise<SyncReport> => {
    const checkout = { ...opened, repository: withObjectStore(repository, scratch) };
    // A team that has moved to a ref of its own still has records on the usual one.
    const old =
      ref === defaultSharedRef
        ? null
        : await exchange(checkout, { remote, ref: defaultSharedRef, maySend: false, scratch });
    const outcome = await exchange(checkout, { remote, ref, maySend: !options.fetchOnly, scratch });
    const { sent, keptBack, rejected, newer, wasRewound } = outcome;
    const received = outcome.received + (old?.received ?? 0);
    return { remote, sent, kept_back: keptBack, received, rejected, newer, rewound: wasRewound };
  };
  // Two syncs of one log would both import the same records.
  const signal = caller.signal ?? new AbortController().signal;
  return withLock(`${sharedFile(project)}.sync`, { signal }, () => withScratch(project.home, run));
}
