import { setTimeout as sleep } from 'node:timers/promises';
import { visitBlobs } from '../git/blobs.js';
import { mainRemote, type Repository, withObjectStore } from '../git/repository.js';
import { fetchShared, pushShared } from '../git/shared-ref.js';
import { appendLines, toLines } from '../log/append.js';
import { withLock } from '../log/lock.js';
import { openLog } from '../log/log.js';
import { sharedFile, withScratch } from '../log/project.js';
import { readBatches } from '../log/received.js';
import { toShared } from '../log/record.js';
import { splitInput } from '../review/job.js';
import { openWorkspace } from '../review/workspace.js';
import type { Context } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { isGated, type LogRecord } from '../schema/record.js';
import { uniqueBy } from '../util/collections.js';
import { readIfPresent } from '../util/files.js';

export interface SyncReport {
  remote: string;
  sent: number;
  received: number;
  /** Lines on the remote that are not valid gated records or dismissals. */
  rejected: number;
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
      const { records, markers, lines } = readBatches(shared.batches, new Date().toISOString());
      const theirs = records.filter(isShareable);
      const ours = openLog(project).all().filter(isShareable);
      const [incoming, outgoing] = [
        missingFrom(ours, theirs),
        await keepOwn(repository, missingFrom(theirs, ours), ours),
      ];
      const stored = markers.length > 0 ? (readIfPresent(sharedFile(project)) ?? '') : '';
      const added = toLines(incoming) + markers.flatMap(({ id, line }) => (stored.includes(id) ? [] : line)).join('');
      if (added !== '') await appendLines(sharedFile(project), added);
      received += incoming.length;
      if (outgoing.length === 0 || (await pushShared(place, remote, shared, toLines(outgoing)))) {
        return { remote, sent: outgoing.length, received, rejected: lines - theirs.length };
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
  const signal = context.signal ?? new AbortController().signal;
  return withLock(`${sharedFile(project)}.sync`, { signal }, () => withScratch(project.home, exchange));
}

function missingFrom(others: LogRecord[], records: LogRecord[]): LogRecord[] {
  const ids = new Set(others.map(({ review }) => review.id));
  return uniqueBy(records, ({ review }) => review.id)
    .filter(({ review }) => !ids.has(review.id))
    .map(toShared);
}

// Two repositories can share a slug. Only what starts from a commit of this one may go to its remote.
async function keepOwn(repository: Repository, outgoing: LogRecord[], all: LogRecord[]): Promise<LogRecord[]> {
  const startOf = ({ review, commit_full }: LogRecord): string =>
    review.change?.merge_base ?? review.head ?? commit_full ?? '';
  const dismissed = new Set(outgoing.map(({ review }) => review.dismissal?.finding));
  const faulted = all.filter(({ review }) => review.marks.some(({ id }) => dismissed.has(id)));
  const known = new Set<string>();
  await visitBlobs(
    repository,
    [...outgoing, ...faulted].map(startOf).filter((id) => /^[0-9a-f]+$/.test(id)),
    0,
    (id) => known.add(id),
  );
  const isOwn = (record: LogRecord): boolean => known.has(startOf(record));
  const ownFindings = new Set(faulted.filter(isOwn).flatMap(({ review }) => review.marks.map(({ id }) => id)));
  return outgoing.filter((record) =>
    record.review.dismissal ? ownFindings.has(record.review.dismissal.finding) : isOwn(record),
  );
}

function isShareable(record: LogRecord): boolean {
  return isGated(record) || record.review.dismissal !== null;
}
