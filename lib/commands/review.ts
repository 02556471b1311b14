import { runJob, splitInput } from '../review/job.js';
import { runReview } from '../review/run.js';
import type { ChallengeOptions, Context, ReviewOptions } from '../schema/options.js';
import type { Result } from '../schema/result.js';

/** Reviews a change and applies the gate. */
export function review(input: ReviewOptions & Context = {}): Promise<Result> {
  const [options, context] = splitInput(input);
  return runJob('review', context, (job) => runReview(job, 'review', options));
}

/** Looks for the ways in which a change fails in production. Advisory, unless `gate` is set. */
export function challenge(input: ChallengeOptions & Context = {}): Promise<Result> {
  const [options, context] = splitInput(input);
  return runJob('challenge', context, (job) => runReview(job, 'challenge', options));
}
