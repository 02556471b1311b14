// Decides whether a job may spend money on a request.
import type { Forge } from '../forges/forge.js';
import { findSummary, useUpGoAhead, versionOf } from '../forges/ledger.js';
import type { Discussion } from '../publish/discussion.js';
import { identifyJob } from '../publish/publish.js';
import { Problem } from '../schema/reasons.js';
import { checkName } from './commit-status.js';
import type { Job } from './job.js';

/** Why the model must not be called, if it must not. What the log already says still counts. */
export async function findRefusal(
  job: Job,
  forge: Forge,
  { request, commands, summaries }: Discussion,
): Promise<Problem | undefined> {
  const { context, options, trigger } = job;
  const id = identifyJob(context.env, checkName(job), options.focus);
  const summary = findSummary(summaries, id);

  // GitHub drops a queued run when a newer one arrives, so the comments decide, and not this run's own event.
  const times = commands.filter(({ verb }) => verb === 'review').map(({ comment }) => comment.createdAt);
  const goAheadAt = times.sort().at(-1) ?? '';
  if (goAheadAt > (summary?.ledger?.goAheadAt ?? '')) {
    // Before the review, because a push during it keeps its result from being posted.
    await useUpGoAhead(forge, summary, { job: id, head: request.head, goAheadAt, approved: versionOf(request) });
    return undefined;
  }

  // If this commit has had no run yet, the stranger's comment may have displaced that run, and stands in for it.
  const hasHadRun = summary?.ledger?.tried === versionOf(request);
  if (trigger.commenter && hasHadRun && !(await forge.mayWrite(trigger.commenter)))
    return new Problem('nothing_to_do', 'Only someone with write access can start a review.');

  // The approved run may have ended without a verdict.
  if (summary?.ledger?.approved === versionOf(request)) return undefined;

  // Under `pull_request`, an outsider's job has no key to spend, and no comment or change of state starts it again.
  if (!options.commitStatus && context.env.GITHUB_EVENT_NAME === 'pull_request') return undefined;
  if (request.isDraft) {
    const next = options.commitStatus
      ? 'Mark it ready, or comment `/codex-review review`.'
      : 'Mark it ready or comment `/codex-review review`, then run this job again.';
    return new Problem('waiting', 'A draft is not reviewed.', next);
  }
  // On GitLab, a fork's pipeline has our variables only if a member has started it in this project.
  const isOutsider = context.env.GITHUB_REPOSITORY && !(await forge.mayWrite(request.author));
  return isOutsider ? new Problem('waiting', 'The author has no write access.') : undefined;
}
