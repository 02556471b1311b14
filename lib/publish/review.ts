import { status } from '../commands/status.js';
import { openForge, withoutForgeTokens } from '../forges/locate.js';
import { baseFromCi } from '../git/base.js';
import { runReview } from '../review/run.js';
import { openCheckout } from '../run/checkout.js';
import { loadConfig } from '../run/config.js';
import type { Context } from '../run/context.js';
import { runCommand } from '../run/result.js';
import type { HandedOver } from '../run/target.js';
import { type ReviewOptions, scopeOf } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import type { Result } from '../schema/result.js';
import { type Discussion, readDiscussion } from './discussion.js';
import { type Dismissals, recordDismissCommands } from './dismissals.js';
import { explain } from './explain.js';
import { findLostFailures, restoreFindings } from './lost-records.js';
import { publish } from './publish.js';
import { replyToCommands } from './replies.js';
import { findRequestBase } from './request-match.js';

/** `review --publish`: reads the request, reviews, and posts. A failure of the forge is only a warning. */
export async function reviewAndPublish(context: Context, given: ReviewOptions, frozen?: HandedOver): Promise<Result> {
  const warnings: string[] = [];
  const discussion = await openForge(context, given.pr)
    .then(async (forge) => readDiscussion(forge, await forge.readState()))
    .catch((error) => void warnings.push(explain('The comments were not read', error, context)));

  const options = { ...given };
  const hasOwnBase = given.base || given.commit || given.uncommitted || given.staged || baseFromCi(context.env);
  if (discussion && !hasOwnBase)
    options.base = findRequestBase((await openCheckout(context)).repository, discussion.request);

  const withoutTokens = { ...context, env: withoutForgeTokens(context.env) };
  // The first review has the command's id, which `wait` may know. A second one needs its own.
  const unusedIds = [context.id];
  const review = (asked: ReviewOptions): Promise<Result> =>
    runCommand('review', withoutTokens, (own) => runReview(own, asked, frozen), unusedIds.pop());
  const { result, remarks } = discussion
    ? await judgeRequest(withoutTokens, options, discussion, review)
    : { result: await review(options), remarks: [] };

  const live = { head: options.commit ?? options.head, focus: options.focus, warnings, remarks };
  const published = await publish(result, context, options, live);
  return discussion ? replyToCommands(published, context, options, discussion) : published;
}

export interface Judged {
  result: Result;
  remarks: string[];
  hasNewDismissals: boolean;
}

/** The verdict on a request, given what its comments say. `review` is called only if they do not settle it. */
export async function judgeRequest(
  context: Context,
  options: ReviewOptions,
  discussion: Discussion,
  review: (options: ReviewOptions) => Promise<Result>,
): Promise<Judged> {
  const scope = scopeOf(options);
  const checkout = await openCheckout(context);
  const config = (await loadConfig(checkout, context.env).catch(leaveToReview))?.config;
  if (!config) return { result: await review(options), remarks: discussion.remarks, hasNewDismissals: false };
  const recordDismissals = (): Promise<Dismissals> => recordDismissCommands(context, checkout, config, discussion);

  const lost = findLostFailures(checkout.project, config, discussion.summaries);
  const hadFailed = await restoreFindings(context, scope, lost).catch(leaveToReview);
  let dismissals = await recordDismissals().catch(leaveToReview);
  const hasNewDismissals = dismissals !== undefined && dismissals.recorded > 0;

  const { cwd, env, signal } = context;
  const stored = hadFailed ? await status({ cwd, env, signal, ...scope, failOn: options.failOn }) : undefined;
  let result =
    stored?.verdict === 'fail'
      ? { ...stored, mode: 'review' as const, reused: true, gaps: undefined, chain: undefined, evidence: undefined }
      : await review(options);

  // Where CI keeps no records, a dismissed finding is known only once it has been reported again.
  const wereSomeRefused = dismissals !== undefined && dismissals.remarks.length > 0;
  if (wereSomeRefused && result.verdict === 'fail') {
    dismissals = await recordDismissals();
    if (dismissals.recorded > 0) result = await review({ ...options, full: false });
  }
  return { result, remarks: [...discussion.remarks, ...(dismissals?.remarks ?? [])], hasNewDismissals };
}

// The review will meet the same trouble with the change or the config, and report it.
function leaveToReview(error: unknown): undefined {
  const reasons = ['no_changes', 'bad_config', 'bad_ref', 'shallow_clone', 'usage'];
  if (error instanceof Problem && reasons.includes(error.reason)) return undefined;
  throw error;
}
