import { setTimeout as sleep } from 'node:timers/promises';
import { mainRemote, withObjectStore } from '../change/repository.js';
import { fetchShared, pushShared } from '../change/shared-ref.js';
import { uniqueBy } from '../core/collections.js';
import type { Context } from '../core/options.js';
import { Problem } from '../core/reasons.js';
import { isGated, type LogRecord } from '../core/record.js';
import { appendRecords, toLines } from '../log/append.js';
import { readLine, splitLines } from '../log/lines.js';
import { withLock } from '../log/lock.js';
import { openLog } from '../log/log.js';
import { type Project, sharedFile, withScratch } from '../log/project.js';
import { toShared } from '../log/record.js';
import { splitInput } from './job.js';
import { openWorkspace } from './workspace.js';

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
      const lines = shared.batches.flatMap((batch) =>
        [...splitLines(batch)].filter(({ text }) => text.trim()).map(({ text }) => readLine(text)),
      );
      const theirs = lines.flatMap((line) => (line.kind === 'record' && isShareable(line.record) ? [line.record] : []));
      const { incoming, outgoing } = compare(project, theirs);
      if (incoming.length > 0) await appendRecords(sharedFile(project), incoming);
      received += incoming.length;
      if (outgoing.length === 0 || (await pushShared(place, remote, shared, toLines(outgoing)))) {
        return { remote, sent: outgoing.length, received, rejected: lines.length - theirs.length };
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

function compare(project: Project, theirs: LogRecord[]): { incoming: LogRecord[]; outgoing: LogRecord[] } {
  const ours = openLog(project).all().filter(isShareable);
  const missingFrom = (others: LogRecord[], records: LogRecord[]): LogRecord[] => {
    const ids = new Set(others.map(({ review }) => review.id));
    return uniqueBy(records, ({ review }) => review.id)
      .filter(({ review }) => !ids.has(review.id))
      .map(toShared);
  };
  return { incoming: missingFrom(ours, theirs), outgoing: missingFrom(theirs, ours) };
}

function isShareable(record: LogRecord): boolean {
  return isGated(record) || record.review.dismissal !== null;
}
