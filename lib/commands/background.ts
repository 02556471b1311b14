// Starts a review in a process of its own, and is that process.
import { spawn } from 'node:child_process';
import { existsSync, renameSync } from 'node:fs';
import { utimes } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { refuseUnderCodex } from '../reviewer/choices.js';
import { type BackgroundRun, listRunning, openRunStores } from '../run/background-runs.js';
import { type Checkout, openCheckout } from '../run/checkout.js';
import { type Context, splitInput } from '../run/context.js';
import { buildResult, runCommand } from '../run/result.js';
import { type HandedOver, openTarget, type Target } from '../run/target.js';
import { type Caller, parseOptions, type ReviewOptions, reviewOptions, scopeOf } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { createResult, type Result, verdictOf } from '../schema/result.js';
import { removeScratch } from '../state/scratch.js';
import { startReview } from './review.js';

/** What the process gets on its stdin. The change is frozen beforehand, because the user may switch branches at once. */
interface Assignment {
  options: unknown;
  frozen: HandedOver;
  isFromHook: boolean;
}

const heartbeatMs = 200;
// No one watches a review that a commit starts, so it has a limit even if the config names none.
const hookLimitDollars = 1;
// Such a review waits this long for a further commit.
const quietMs = 3000;

/** `worker` is the command line that calls `runInBackground` with the id that is appended to it. */
export async function startInBackground(
  input: ReviewOptions & Caller,
  worker: string[],
  isFromHook = false,
): Promise<Result> {
  const [given, caller] = splitInput(input);
  const result = await runCommand('review', caller, async (context) =>
    launch(context, parseOptions(reviewOptions, given), worker, isFromHook),
  );
  if (result.reason === 'background') return result;
  // A `wait` that follows must get this failure, and not an older run's PASS.
  const checkout = await openCheckout({ ...caller, signal: undefined }).catch(() => null);
  if (checkout) {
    const { root, branch } = checkout.repository;
    const { runs, results } = openRunStores(checkout.project);
    results.write(`${result.id}.result`, result);
    runs.write(result.id, { root, branch, startedAt: new Date().toISOString(), pid: null });
  }
  return result;
}

async function launch(context: Context, asked: ReviewOptions, worker: string[], isFromHook: boolean): Promise<Result> {
  refuseUnderCodex(context.env, asked);
  // A wrong ref or an empty change is reported now, and not by `wait`.
  const target = await openTarget(context, asked);
  const { repository, project, folders, change, config } = target;
  const options = isFromHook ? { ...asked, maxCost: config.max_cost ?? hookLimitDollars } : asked;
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
  openRunStores(project).runs.write(id, {
    root: repository.root,
    branch: repository.branch,
    startedAt: new Date(context.startedAt).toISOString(),
    pid: child.pid ?? null,
    isFromHook,
    subject: describeSubject(context, target, options),
  });
  // Through a pipe, because the focus has not been masked yet.
  await new Promise((resolve, reject) => {
    child
      .on('error', reject)
      .stdin.on('error', reject)
      .end(JSON.stringify({ options, frozen, isFromHook } satisfies Assignment), () => resolve(null));
  });
  const command = `codex-review wait ${id}`;
  const message = `Review ${id} has started in the background.`;
  const problem = Problem.solvedBy(command, 'background', message, `Run \`${command}\` for its verdict.`);
  return buildResult(context, verdictOf(problem));
}

function describeSubject({ cwd }: Context, { change }: Target, options: ReviewOptions): BackgroundRun['subject'] {
  const { head, commit, failOn, focus, full, deep, model, effort, xhigh, profile, rules } = options;
  // A name such as HEAD may mean another commit by the time of `wait`.
  const pinned = change.tip.commit ?? undefined;
  return {
    tree: change.tree,
    cwd,
    options: { ...scopeOf(options), head: head && pinned, commit: commit && pinned, failOn },
    isSpecial: [focus, full, deep, model, effort, xhigh, profile, rules].some(Boolean),
  };
}

export async function runInBackground(
  id: string,
  { options, frozen, isFromHook }: Assignment,
  caller: Caller,
): Promise<void> {
  const checkout = await openCheckout(caller);
  const { runs, results } = openRunStores(checkout.project);
  const cancelled = new AbortController();
  const heartbeat = setInterval(() => {
    // A virus scanner can hold the file for a moment. One missed beat must not end the review.
    utimes(runs.path(id), new Date(), new Date()).catch(() => {});
    if (existsSync(runs.path(`${id}.cancel`))) cancelled.abort();
  }, heartbeatMs);
  const signal = AbortSignal.any([cancelled.signal, ...(caller.signal ? [caller.signal] : [])]);

  const successor = isFromHook ? await waitForTurn(checkout, id, signal) : undefined;
  const replaced = Problem.solvedBy(
    `codex-review wait ${successor}`,
    'nothing_to_do',
    "A later commit's review took its place.",
  );
  const result = successor
    ? createResult({ id, mode: 'review', ...verdictOf(replaced) })
    : await startReview(options, { ...caller, signal }, { id, frozen });
  clearInterval(heartbeat);
  results.write(`${id}.result`, result);
  removeScratch(frozen.scratch);
  runs.remove(`${id}.cancel`);
}

// Waits until no further commit has come for a moment, and earlier runs have ended, so that only the new edits are
// sent. If a later commit on the branch has started a run meanwhile, it returns that run's id.
async function waitForTurn(checkout: Checkout, id: string, signal: AbortSignal): Promise<string | undefined> {
  const quietUntil = performance.now() + quietMs;
  while (!signal.aborted) {
    const running = listRunning(checkout);
    const place = running.findIndex((run) => run.id === id);
    const isSuccessor = ({ isFromHook, branch }: BackgroundRun): boolean =>
      isFromHook === true && branch === running[place]?.branch;
    const successor = running.slice(place + 1).find(isSuccessor);
    if (successor) return successor.id;
    if (place <= 0 && performance.now() >= quietUntil) break;
    await sleep(heartbeatMs);
  }
  return undefined;
}
