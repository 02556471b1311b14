import { isAncestor, resolveCommit } from '../git/base.js';
import type { Repository } from '../git/repository.js';
import { keys } from '../log/keys.js';
import { openLog } from '../log/log.js';
import { findPreviousTag } from '../release/previous-tag.js';
import { openCheckout } from '../run/checkout.js';
import { buildFailure } from '../run/result.js';
import { isPassOrFail, type Result } from '../schema/result.js';
import type { Project } from '../state/project.js';
import { reportOn, setStatus } from './commit-status.js';
import { fetchCommit, fetchEarlierCommits, fetchMissingBranches } from './fetch.js';
import { type Job, passIfEmpty, receiveRecords, reviewOptionsOf, runMode, sendRecords, withToken } from './job.js';
import type { Trigger } from './trigger.js';

/** A job that posts no comments: for a merge group, a push, or a request without `--publish`. */
export async function judgeCommits(job: Job): Promise<Result> {
  const { context, trigger } = job;
  const result = await judge(job).catch((error) => buildFailure(context, error));
  if (trigger.queueTarget && trigger.head) await setStatus(job, trigger.head, trigger.queueTarget, reportOn(result));
  return result;
}

async function judge(job: Job): Promise<Result> {
  const { context, options, trigger } = job;
  const { repository, project } = await openCheckout(withToken(context));
  // The commit, and not what earlier steps left in the checkout.
  const head = options.head ?? trigger.head ?? (trigger.tag ? `refs/tags/${trigger.tag}` : 'HEAD');
  // The config is read from the default branch.
  await fetchMissingBranches(repository, [trigger.defaultBranch, context.env.GITHUB_BASE_REF]);
  await fetchCommit(repository, head);
  await receiveRecords(job);
  if (trigger.request) {
    const { GITHUB_HEAD_REF: branch = context.env.CI_MERGE_REQUEST_SOURCE_BRANCH_NAME } = context.env;
    await fetchEarlierCommits(repository, project, branch ?? null);
  }

  const base = options.base ?? (await findStart(repository, project, trigger, head));
  const result = await runMode(job, { ...reviewOptionsOf(options), head, base });
  // Where the event does not say what changed, an empty change more likely means a wrong base.
  const isBaseFromEvent = options.base === undefined && (trigger.request ?? trigger.base) !== undefined;
  const publication = { posted: false, warnings: await sendRecords(job) };
  return { ...(isBaseFromEvent ? passIfEmpty(result) : result), publication };
}

async function findStart(
  repository: Repository,
  project: Project,
  { base, queueTarget, defaultBranch, isCatchUp, tag }: Trigger,
  tip: string,
): Promise<string | undefined> {
  if (isCatchUp) return `refs/tags/${await findPreviousTag(repository, await resolveCommit(repository, tip), tag)}`;
  if (base === undefined) return undefined;
  if (/^0+$/.test(base)) return repository.emptyTree;
  await fetchCommit(repository, base);
  if (queueTarget) return base;
  // If the job of an earlier push failed or was cancelled, this one starts where the last finished job ended.
  for (const { head, stored } of openLog(project)
    .find([keys.branch(defaultBranch ?? null)], 20)
    .toReversed()) {
    const isFinishedJob = stored.review.links !== undefined && isPassOrFail(stored.review);
    if (isFinishedJob && head && (await isAncestor(repository, head, base))) return head;
  }
  return base;
}
