import { judgeCommits } from '../ci/commits.js';
import { judgePullRequest } from '../ci/request.js';
import { readTrigger } from '../ci/trigger.js';
import { splitInput } from '../run/context.js';
import { runCommand } from '../run/result.js';
import { type Caller, type CiOptions, ciOptions, parseOptions, wantsPublishing } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import type { Result } from '../schema/result.js';

/** Does all that a CI job needs for the event that started it: fetch, sync, review, publish and set the status. */
export function ci(input: CiOptions & Caller = {}): Promise<Result> {
  const [given, caller] = splitInput(input);
  return runCommand('review', caller, async (started) => {
    const options = parseOptions(ciOptions, given);
    const postsReview = wantsPublishing(options) && (options.mode ?? 'review') === 'review';
    if (options.commitStatus && !postsReview)
      throw new Problem('usage', '--commit-status needs --publish, and the mode review.');

    const trigger = readTrigger(started.env);
    // A runner's clone does not know which branch is the default one.
    const context = { ...started, env: { ...started.env, CI_DEFAULT_BRANCH: trigger.defaultBranch } };
    const job = { context, options, trigger };
    const request = options.pr ?? trigger.request;
    if (request !== undefined && postsReview) return judgePullRequest(job, request);
    if (request === undefined && trigger.commenter)
      throw new Problem('nothing_to_do', 'The comment is not on a request.');
    // The checkout is then the default branch, and has nothing to do with the request.
    const lacksCommit =
      request !== undefined && (options.head ?? trigger.head ?? started.env.CI_COMMIT_SHA) === undefined;
    if (lacksCommit)
      throw new Problem(
        'usage',
        "This event does not name the request's commit.",
        'Add --publish to a review, or give --head.',
      );
    return judgeCommits(job);
  });
}
