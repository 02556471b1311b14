// The steps that every kind of CI job shares.
import { challenge, review } from '../commands/review.js';
import { status } from '../commands/status.js';
import { sync } from '../commands/sync.js';
import { withoutForgeTokens } from '../forges/locate.js';
import type { Context } from '../run/context.js';
import { type Caller, type CiOptions, type ReviewOptions, scopeOf } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import type { Result } from '../schema/result.js';
import { messageOf } from '../util/words.js';
import { withGitToken } from './fetch.js';
import type { Trigger } from './trigger.js';

export interface Job {
  context: Context;
  options: CiOptions;
  trigger: Trigger;
}

/** For git's talks with the remote. */
export function withToken({ cwd, env, signal }: Context): Caller {
  return { cwd, env: withGitToken(env), signal };
}

export async function receiveRecords({ context, options }: Job): Promise<void> {
  if (!options.sync) return;
  // Without the earlier records, a second run could pass what the first one failed.
  await sync({ ...withToken(context), fetchOnly: true }).catch((error) => {
    if (!(error instanceof Problem && error.reason === 'git_failed')) throw error;
    throw new Problem(
      'git_failed',
      `The earlier records could not be fetched, so nothing was judged. ${error.message}`,
    );
  });
}

/** Returns a warning if the records are lost with the runner. */
export async function sendRecords({ context, options }: Job): Promise<string[]> {
  if (options.mode === 'status') return [];
  const lost = "This run's records are not kept, so the next run pays in full.";
  if (!options.sync) return [`${lost} Turn sync on to keep them.`];
  try {
    await sync(withToken(context));
    return [];
  } catch (error) {
    return [`${lost} The token must be allowed to push: ${messageOf(error)}`];
  }
}

/** The job's options for a review. It never gets a shell, because the runner has secrets and the code may be anyone's. */
export function reviewOptionsOf(options: CiOptions): ReviewOptions {
  const { mode: _mode, gate: _gate, signed: _signed, sync: _sync, commitStatus: _status, ...rest } = options;
  const { publish: _publish, pr: _pr, check: _check, ...forReview } = rest;
  return { ...forReview, noShell: true };
}

/** Runs the job's mode. `options` names the change. */
export async function runMode(
  { context, options: { mode, gate, signed } }: Job,
  options: ReviewOptions,
): Promise<Result> {
  const { cwd, env, signal, onProgress } = context;
  const caller = { cwd, env: withoutForgeTokens(env), signal, onProgress };
  if (mode === 'status') return status({ ...caller, ...scopeOf(options), failOn: options.failOn, signed });
  return mode === 'challenge' ? challenge({ ...caller, ...options, gate }) : review({ ...caller, ...options });
}

/** A request, merge group or push that changes nothing has nothing to block. */
export function passIfEmpty(result: Result): Result {
  if (result.reason !== 'no_changes') return result;
  const words = { message: 'Nothing changed.', recommendation: 'Carry on because there is nothing to review.' };
  return { ...result, ...words, verdict: 'pass', reason: null, next: null, nothing_reviewed: true };
}
