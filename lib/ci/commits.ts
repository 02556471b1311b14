import { currentBranch } from '../git/base.js';
import { openCheckout } from '../run/checkout.js';
import { buildFailure } from '../run/result.js';
import type { Result } from '../schema/result.js';
import { reportOn, setStatus } from './commit-status.js';
import { fetchCommit, fetchEarlierCommits, fetchMissingBranches } from './fetch.js';
import { type Job, passIfEmpty, receiveRecords, reviewOptionsOf, runMode, sendRecords, withToken } from './job.js';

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
  const head = options.head ?? trigger.head ?? 'HEAD';
  const start = options.base ?? trigger.base;
  const base = /^0{40,}$/.test(start ?? '') ? repository.emptyTree : start;

  // The config is read from the default branch.
  await fetchMissingBranches(repository, [trigger.defaultBranch, context.env.GITHUB_BASE_REF]);
  await fetchCommit(repository, head);
  if (base && base !== repository.emptyTree) await fetchCommit(repository, base);
  await receiveRecords(job);
  if (trigger.request) await fetchEarlierCommits(repository, project, currentBranch({ ...repository, branch: null }));

  const result = await runMode(job, { ...reviewOptionsOf(options), head, base });
  const hasRealBase = options.base === undefined && (trigger.request ?? trigger.base) !== undefined;
  const publication = { posted: false, warnings: await sendRecords(job) };
  return { ...(hasRealBase ? passIfEmpty(result) : result), publication };
}
