import type { CommitStatus } from '../forges/github-repository.js';
import { openGithubRepository } from '../forges/locate.js';
import { explain } from '../publish/explain.js';
import { isInconclusive, outcomeOf } from '../report/summary.js';
import { Problem } from '../schema/reasons.js';
import type { Result } from '../schema/result.js';
import { findLinks } from '../util/ci-links.js';
import { shorten } from '../util/words.js';
import type { Job } from './job.js';

type Report = Pick<CommitStatus, 'state' | 'description'>;

export const underWay: Report = { state: 'pending', description: 'Codex is reviewing' };

export function checkName({ context, options }: Job): string {
  return options.check ?? context.env.GITHUB_JOB ?? context.env.CI_JOB_NAME ?? 'codex-review';
}

export function reportOn(result: Result): Report {
  if (result.reason === 'waiting') return { state: 'pending', description: result.message };
  if (isInconclusive(result)) return { state: 'error', description: result.message };
  return { state: result.verdict === 'fail' ? 'failure' : 'success', description: outcomeOf(result) };
}

/** Sets the status of a commit that is to be merged into `target`, if the job has one. */
export async function setStatus(job: Job, commit: string, target: string | undefined, report: Report): Promise<void> {
  const { context, options, trigger } = job;
  if (!options.commitStatus) return;
  // A status belongs to a commit, and not to a request. Under one name, a second request from the same commit into a
  // branch that already has its defects would turn the first one green.
  const isForDefault = target === undefined || target === trigger.defaultBranch;
  const status = {
    context: isForDefault ? checkName(job) : `${checkName(job)} (${target})`,
    state: report.state,
    // GitHub refuses a longer text, and any character beyond 16 bits.
    description: shorten(report.description.replace(/[\s\p{Cc}\u{10000}-\u{10ffff}]+/gu, ' '), 140),
    target_url: findLinks(context.env)?.run,
  };
  try {
    const { setCommitStatus } = await import('../forges/github-repository.js');
    await setCommitStatus(await openGithubRepository(context), commit, status);
  } catch (error) {
    const next = trigger.isFromReview
      ? 'On a request from a fork, comment `/codex-review review` in the conversation.'
      : 'The token needs `statuses: write`.';
    throw new Problem('forge_failed', explain('The commit status was not set', error, context), next);
  }
}
