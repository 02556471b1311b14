import { spawn } from 'node:child_process';
import { existsSync, renameSync, statSync } from 'node:fs';
import { utimes } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { refuseUnderCodex } from '../reviewer/choices.js';
import { openCheckout } from '../run/checkout.js';
import { type Context, splitInput } from '../run/context.js';
import { buildResult, runCommand } from '../run/result.js';
import type { HandedOver } from '../run/target.js';
import { openTarget } from '../run/target.js';
import { type Caller, parseOptions, type ReviewOptions, reviewOptions } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { type Result, resultSchema, verdictOf } from '../schema/result.js';
import { type JsonStore, openJsonStore } from '../state/json-store.js';
import type { Project } from '../state/project.js';
import { removeScratch } from '../state/scratch.js';
import { listIfPresent } from '../util/files.js';
import { startReview } from './review.js';

// A run is one detached process. Each of its files is written once, because Windows cannot replace a file that a
// `wait` is reading:
// - ID describes the run. The process touches it for as long as it lives.
// - ID.result holds the result.
// - ID.cancel asks the process to stop. A signal would not do, because the pid may be another program's by then.
const runSchema = z.object({
  root: z.string(),
  branch: z.string().nullable(),
  startedAt: z.string(),
  /** Null if the run failed before its process started. */
  pid: z.int().nullable(),
});

/** What the process gets on its stdin. The change is frozen beforehand, because the user may switch branches at once. */
interface Assignment {
  options: unknown;
  frozen: HandedOver;
}

interface Stores {
  runs: JsonStore<z.infer<typeof runSchema>>;
  results: JsonStore<Result>;
}

interface FoundRun extends Stores {
  id: string;
  run: z.infer<typeof runSchema>;
}

const heartbeatMs = 200;
const pollMs = 50;
const silentForMs = 15_000;

/** `worker` is the command line that calls `runInBackground` with the id that is appended to it. */
export async function startInBackground(input: ReviewOptions & Caller, worker: string[]): Promise<Result> {
  const [given, caller] = splitInput(input);
  const result = await launch(given, caller, worker);
  if (result.reason === 'background') return result;
  // A `wait` that follows must get this failure, and not an older run's PASS.
  const checkout = await openCheckout({ ...caller, signal: undefined }).catch(() => null);
  if (checkout) {
    const { root, branch } = checkout.repository;
    const { runs, results } = openStores(checkout.project);
    results.write(`${result.id}.result`, result);
    runs.write(result.id, { root, branch, startedAt: new Date().toISOString(), pid: null });
  }
  return result;
}

function launch(given: unknown, caller: Caller, worker: string[]): Promise<Result> {
  return runCommand('review', caller, async (context) => {
    const options = parseOptions(reviewOptions, given);
    refuseUnderCodex(context.env, options);
    // A wrong ref or an empty change is reported now, and not by `wait`.
    const { repository, project, folders, change } = await openTarget(context, options);
    const { id } = context;
    // Under a new name, the scratch folder outlasts this command. The run removes it.
    const frozen = { change, scratch: `${folders.scratch}-${id}` };
    renameSync(folders.scratch, frozen.scratch);
    const child = spawn(process.execPath, [...worker, id], {
      cwd: context.cwd,
      env: context.env,
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
      windowsHide: true,
    });
    child.unref();
    const { root, branch } = repository;
    const startedAt = new Date(context.startedAt).toISOString();
    openStores(project).runs.write(id, { root, branch, startedAt, pid: child.pid ?? null });
    // Through a pipe, because the focus has not been masked yet.
    await new Promise((resolve, reject) => {
      child
        .on('error', reject)
        .stdin.on('error', reject)
        .end(JSON.stringify({ options, frozen } satisfies Assignment), () => resolve(null));
    });
    const command = `codex-review wait ${id}`;
    const message = `Review ${id} has started in the background.`;
    const problem = Problem.solvedBy(command, 'background', message, `Run \`${command}\` for its verdict.`);
    return buildResult(context, verdictOf(problem));
  });
}

export async function runInBackground(id: string, { options, frozen }: Assignment, caller: Caller): Promise<void> {
  const { runs, results } = await findRun(caller, id);
  const cancelled = new AbortController();
  const heartbeat = setInterval(() => {
    // A virus scanner can hold the file for a moment. One missed beat must not end the review.
    utimes(runs.path(id), new Date(), new Date()).catch(() => {});
    if (existsSync(runs.path(`${id}.cancel`))) cancelled.abort();
  }, heartbeatMs);
  const signal = AbortSignal.any([cancelled.signal, ...(caller.signal ? [caller.signal] : [])]);
  const result = await startReview(options, { ...caller, signal }, { id, frozen });
  clearInterval(heartbeat);
  results.write(`${id}.result`, result);
  removeScratch(frozen.scratch);
  runs.remove(`${id}.cancel`);
}

/** The result of a background run: the one named, else this branch's newest. */
export function waitForRun(id: string | undefined, caller: Caller): Promise<Result> {
  return runCommand('review', caller, async (context) => {
    const found = await findRun(context, id);
    context.onProgress({ kind: 'step', text: `waiting for review ${found.id}` });
    return awaitResult(context, found);
  });
}

/** Ends a background run, and returns how it ended. */
export async function cancelRun(id: string | undefined, caller: Caller): Promise<Result> {
  const found = await findRun(caller, id);
  if (!hasEnded(found)) found.runs.write(`${found.id}.cancel`, found.run);
  return runCommand('review', caller, (context) => awaitResult(context, found));
}

async function awaitResult(context: Context, { id, run, runs, results }: FoundRun): Promise<Result> {
  let lastBeat = 0;
  let silentPolls = 0;
  for (;;) {
    // Silence is counted in polls and not by the clock, which jumps when a laptop wakes up.
    const beat = statSync(runs.path(id)).mtimeMs;
    silentPolls = beat === lastBeat ? silentPolls + 1 : 0;
    lastBeat = beat;
    // Checked before the result is read, so that a run which has just finished is not taken for dead.
    const wasAlive = isAlive(run.pid) && silentPolls * pollMs < silentForMs;
    const result = results.read(`${id}.result`);
    if (result) return result;
    if (!wasAlive) {
      const problem = new Problem('run_died', `Review ${id} is dead: its process ended without a result.`);
      return buildResult(context, verdictOf(problem), { id });
    }
    await sleep(pollMs, null, { signal: context.signal });
  }
}

async function findRun(caller: Caller, wanted: string | undefined): Promise<FoundRun> {
  const { repository, project } = await openCheckout(caller);
  const stores = openStores(project);
  const found: FoundRun[] = [];
  for (const name of listIfPresent(dirname(stores.runs.path('any')))) {
    const id = basename(name, '.json');
    const run = /^\w+$/.test(id) && id.startsWith(wanted ?? '') ? stores.runs.read(id) : undefined;
    if (!run) continue;
    const candidate = { ...stores, id, run };
    const belongsHere = run.root === repository.root && (run.branch === repository.branch || !hasEnded(candidate));
    if (wanted !== undefined || belongsHere) found.push(candidate);
  }
  found.sort((a, b) => b.run.startedAt.localeCompare(a.run.startedAt));
  if (wanted !== undefined && found.length > 1)
    throw new Problem('usage', `${wanted} is the start of several runs' ids.`, 'Give more of the id.');
  if (found[0]) return found[0];
  throw new Problem(
    'usage',
    wanted ? `There is no background run ${wanted}.` : 'This branch has no background run.',
    'Start one with `codex-review review --background`.',
  );
}

function openStores(project: Project): Stores {
  return { runs: openJsonStore(project, 'runs', runSchema), results: openJsonStore(project, 'runs', resultSchema) };
}

function hasEnded({ id, results }: FoundRun): boolean {
  return existsSync(results.path(`${id}.result`));
}

function isAlive(pid: number | null): boolean {
  try {
    return pid !== null && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ESRCH';
  }
}
