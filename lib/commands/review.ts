import { runReview } from '../review/run.js';
import { splitInput } from '../run/context.js';
import { runCommand } from '../run/result.js';
import type { HandedOver } from '../run/target.js';
import {
  type Caller,
  type ChallengeOptions,
  challengeOptions,
  parseOptions,
  type ReviewOptions,
  reviewOptions,
  wantsPublishing,
} from '../schema/options.js';
import type { Result } from '../schema/result.js';

/** Reviews a change and applies the gate. */
export function review(input: ReviewOptions & Caller = {}): Promise<Result> {
  const [given, caller] = splitInput(input);
  return startReview(given, caller);
}

/** `background` has the id and the frozen change that a background run was given. @internal */
export function startReview(
  given: unknown,
  caller: Caller,
  background?: { id: string; frozen: HandedOver },
): Promise<Result> {
  return runCommand(
    'review',
    caller,
    async (context) => {
      const options = parseOptions(reviewOptions, given);
      if (!wantsPublishing(options) || options.dryRun) return runReview(context, options, background?.frozen);
      const { reviewAndPublish } = await import('../publish/review.js');
      return reviewAndPublish(context, options, background?.frozen);
    },
    background?.id,
  );
}

/** Looks for the ways in which a change fails in production. Advisory, unless `gate` is set. */
export function challenge(input: ChallengeOptions & Caller = {}): Promise<Result> {
  const [given, caller] = splitInput(input);
  return runCommand('challenge', caller, async (context) => runReview(context, parseOptions(challengeOptions, given)));
}
