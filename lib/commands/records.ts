import * as z from 'zod';
import { currentBranch } from '../git/base.js';
import { expand, toResult } from '../log/expand.js';
import { resolveId } from '../log/ids.js';
import { keys } from '../log/keys.js';
import { openLog } from '../log/log.js';
import { listRunning } from '../run/background-runs.js';
import { openCheckoutOrFolder } from '../run/checkout.js';
import { splitInput } from '../run/context.js';
import { type Caller, type LogOptions, logOptions, parseOptions } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import type { LogRecord } from '../schema/record.js';
import type { Result } from '../schema/result.js';
import { logFile } from '../state/project.js';
import { showFinding } from './show-finding.js';

/** This branch's records, oldest first. Unlike the modes, it rejects on a wrong call. */
export async function readLog(input: LogOptions & Caller = {}): Promise<LogRecord[]> {
  return (await listRecords(input)).records;
}

interface Listing {
  records: LogRecord[];
  damage: string[];
  running: { id: string; started_at: string; branch: string | null }[];
}

export async function listRecords(input: LogOptions & Caller): Promise<Listing> {
  const [given, caller] = splitInput(input);
  const { all, since } = parseOptions(logOptions, given);
  const earliest = since === undefined ? 0 : parseSince(since);
  const { project, repository, root } = await openCheckoutOrFolder(caller);
  const branch = repository && currentBranch(repository);
  const log = openLog(project);
  // Two branches can share a file.
  const records = all ? log.all() : log.all(logFile(project, branch)).filter((record) => record.branch === branch);
  return {
    records: expand(
      log,
      records.filter(({ stored }) => !(Date.parse(stored.timestamp) < earliest)),
    ),
    damage: log.unreadable.filter(({ kind }) => kind === 'damaged').map(({ place }) => place),
    running: listRunning({ project, root })
      .filter((run) => all || run.branch === branch)
      .map((run) => ({ id: run.id, started_at: run.startedAt, branch: run.branch })),
  };
}

/** A run's result or a finding, by its id or a unique start of it. With no id, this branch's newest run. */
export async function show(given: string | undefined, caller: Caller): Promise<Result> {
  if (given === undefined) return findResult(caller, undefined, ({ mode }) => mode !== 'dismiss' && mode !== 'fix');
  const log = openLog((await openCheckoutOrFolder(caller)).project);
  const { kind, id } = resolveId(log, given);
  return kind === 'run' ? findResult(caller, id, () => true) : showFinding(log, id, caller);
}

/** A stored result: the one with this id, else this branch's newest that `accepts` takes. */
export async function findResult(
  caller: Caller,
  id: string | undefined,
  accepts: (result: Pick<Result, 'mode' | 'verdict' | 'fail_on'>) => boolean,
): Promise<Result> {
  const { project, repository } = await openCheckoutOrFolder(caller);
  const log = openLog(project);
  const found =
    id === undefined
      ? log
          .find([keys.branch(repository && currentBranch(repository))], 100)
          .filter(({ stored }) => accepts(stored.review))
      : log.find([keys.id(id)]);
  const [record] = expand(
    log,
    [found.findLast(({ stored }) => stored.review.message !== '') ?? found.slice(-1)].flat(),
  );
  if (!record)
    throw new Problem('usage', 'This branch has no run on record.', 'Give an id from `codex-review log --all`.');
  const result = toResult(record);
  if (result.message !== '') return result;
  const message = 'This record came through sync, which carries the findings and not the rest of the answer.';
  return {
    ...result,
    message,
    recommendation: 'Run `codex-review status` because it judges the content as it is now.',
  };
}

const units: Record<string, number> = { m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

function parseSince(since: string): number {
  const [, amount, unit = ''] = /^(\d+) ?([mhdw])$/i.exec(since) ?? [];
  if (amount) return Date.now() - Number(amount) * (units[unit.toLowerCase()] as number);
  if (
    z.iso
      .date()
      .or(z.iso.datetime({ offset: true, local: true }))
      .safeParse(since).success
  )
    return Date.parse(since);
  throw new Problem(
    'usage',
    `--since ${since} is neither a date nor an age.`,
    'Write it as 2027-01-31, 30m, 12h, 7d or 2w.',
  );
}
