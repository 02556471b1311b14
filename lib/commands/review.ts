import type { Change } from '../change/change.js';
import { runReview } from '../review/run.js';
import { type Job, runJob, splitInput } from '../run/context.js';
import {
  type ChallengeOptions,
  type Context,
  parseOptions,
  type ReviewOptions,
  reviewOptions,
  wantsPublishing,
} from '../schema/options.js';
import type { Result } from '../schema/result.js';

/** Reviews a change and applies the gate. */
export function review(input: ReviewOptions & Context = {}): Promise<Result> {
  const [options, context] = splitInput(input);
  return runJob('review', context, (job) => reviewFor(job, options));
}

/** @internal */
export async function reviewFor(job: Job, given: unknown, backgroundChange?: Change): Promise<Result> {
  const options = parseOptions(reviewOptions, given);
  const run = (own: Job, isRepeat = false): Promise<Result> =>
    runReview(own, 'review', isRepeat ? { ...options, full: false } : options, backgroundChange);
  if (!wantsPublishing(options) || options.dryRun) return run(job);
  const target = { pr: options.pr, head: options.commit ?? options.head };
  return (await import('../publish/publish.js')).reviewAndPublish(job, target, run);
}

/** Looks for the ways in which a change fails in production. Advisory, unless `gate` is set. */
export function challenge(input: ChallengeOptions & Context = {}): Promise<Result> {
  const [options, context] = splitInput(input);
  return runJob('challenge', context, (job) => runReview(job, 'challenge', options));
}
