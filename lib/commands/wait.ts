// `wait` and `cancel`.
import { existsSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { type BackgroundRun, isAlive, openRunStores, type RunStores, silentForMs } from '../run/background-runs.js';
import { openCheckout } from '../run/checkout.js';
import type { Context } from '../run/context.js';
import { buildResult, runCommand } from '../run/result.js';
import type { Caller } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { isPassOrFail, type Result, verdictOf } from '../schema/result.js';
import { status } from './status.js';

interface FoundRun extends RunStores {
  id: string;
  run: BackgroundRun;
}

const pollMs = 50;

/** The result of a background run: the one named, else this branch's newest. Its verdict is as of now. */
export function waitForRun(id: string | undefined, caller: Caller): Promise<Result> {
  return runCommand('review', caller, async (context) => {
    const found = await findRun(context, id);
    if (!hasEnded(found)) context.onProgress({ kind: 'step', text: `waiting for review ${found.id}` });
    const result = await awaitResult(context, found);
    const { subject, isFromHook } = found.run;
    if (!subject) return result;
    // Not every commit starts a review, so the hook's newest may be of an older one than the user has in mind.
    const followsHead = isFromHook === true && id === undefined;
    const question = { ...caller, ...subject.options, ...(followsHead && { head: 'HEAD' }), cwd: subject.cwd };
    let now = await status(question);
    // The content has become the base, as after a push to the default branch, so we ask about the run's own range.
    const base = result.change?.merge_base;
    if (now.reason === 'no_changes' && base) now = await status({ ...question, base, uncommitted: undefined });
    return bringUpToDate(result, now, subject, followsHead);
  });
}

/** Ends a background run, and returns how it ended. */
export async function cancelRun(id: string | undefined, caller: Caller): Promise<Result> {
  const found = await findRun(caller, id);
  if (!hasEnded(found)) found.runs.write(`${found.id}.cancel`, found.run);
  return runCommand('review', caller, (context) => awaitResult(context, found));
}

// Since the run ended, a finding may have been dismissed, another review may have run, or the files may have changed.
function bringUpToDate(
  ended: Result,
  now: Result,
  subject: NonNullable<BackgroundRun['subject']>,
  followsHead: boolean,
): Result {
  // These say if there are uncommitted edits that a verdict on a commit leaves out.
  const result = { ...ended, notes: [...new Set([...ended.notes, ...now.notes])] };
  const { verdict, reason, message, recommendation, next, findings, change } = now;
  const verdictNow = { verdict, reason, message, recommendation, next };
  if (change?.tree !== subject.tree) {
    if (followsHead && isPassOrFail(now)) {
      const notes = [...now.notes, 'This is the verdict on HEAD. The last background review was of an earlier commit.'];
      return { ...now, notes };
    }
    if (result.verdict !== 'pass')
      return { ...result, notes: [...result.notes, 'The content has changed since this review.'] };
    const changed = Problem.solvedBy(
      'codex-review status',
      'content_changed',
      'The review passed, but the content has changed since.',
    );
    return { ...result, ...(change ? verdictOf(changed) : verdictNow) };
  }
  if (reason === 'no_changes') return result;

  const brokeOff = !isPassOrFail(result) && result.reason !== 'content_changed';
  // Such a run says best why there is no verdict. Nor may a plain PASS stand in for a special review.
  const isSettledSince = verdict === 'fail' || (verdict === 'pass' && !subject.isSpecial);
  if (brokeOff && !isSettledSince) return result;
  if (verdict === result.verdict && reason === result.reason && listOpen(now) === listOpen(result)) return result;
  const notes = [...result.notes, 'This is the verdict as of now, which differs from what the run itself ended with.'];
  return { ...result, ...verdictNow, findings, change, fail_on: now.fail_on, notes };
}

function listOpen({ findings }: Result): string {
  return findings
    .flatMap(({ id, state }) => (state === 'open' ? id : []))
    .sort()
    .join();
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
  const stores = openRunStores(project);
  const found: FoundRun[] = [];
  for (const id of stores.runs.names()) {
    const run = /^\w+$/.test(id) && id.startsWith(wanted ?? '') ? stores.runs.read(id) : undefined;
    if (!run) continue;
    const candidate = { ...stores, id, run };
    const belongsHere = run.root === repository.root && (run.branch === repository.branch || !hasEnded(candidate));
    if (wanted !== undefined || belongsHere) found.push(candidate);
  }
  found.sort((a, b) => b.run.startedAt.localeCompare(a.run.startedAt));
  if (wanted !== undefined && found.length > 1)
    throw new Problem('usage', `${wanted} is the start of several runs' ids.`, 'Give more of the id.');
  const newest = found.find(({ run }) => run.branch === repository.branch) ?? found[0];
  if (newest) return newest;
  throw new Problem(
    'usage',
    wanted ? `There is no background run ${wanted}.` : 'This branch has no background run.',
    'Start one with `codex-review review --background`.',
  );
}

function hasEnded({ id, results }: FoundRun): boolean {
  return existsSync(results.path(`${id}.result`));
}
