// Decides whether a job may spend money on a request.
import type { Forge } from '../forges/forge.js';
import type { Ledger } from '../forges/ledger.js';
import type { Discussion } from '../publish/discussion.js';
import { Problem } from '../schema/reasons.js';
import type { Job } from './job.js';

export interface GoAhead {
  /** The time of the `/codex-review review` that this run uses up. Each is good for one run. */
  at?: string;
  /** Set if the model must not be called. What the log already says still counts. */
  refusal?: Problem;
}

export async function findGoAhead(
  { context, options, trigger }: Job,
  forge: Forge,
  { request, commands }: Discussion,
  ledger: Ledger | undefined,
): Promise<GoAhead> {
  // GitHub drops a queued run when a newer one arrives, so the comments decide, and not this run's own event.
  const times = commands.filter(({ verb }) => verb === 'review').map(({ comment }) => comment.createdAt);
  const at = times.sort().at(-1);
  if (at !== undefined && at > (ledger?.goAheadAt ?? '')) return { at };

  const { commenter } = trigger;
  if (commenter && ledger?.head === request.head && !(await forge.mayWrite(commenter)))
    return { refusal: new Problem('nothing_to_do', 'Only someone with write access can start a review.') };

  // Under `pull_request`, an outsider's job has no key to spend, and no comment or change of state starts it again.
  if (!options.commitStatus && context.env.GITHUB_EVENT_NAME === 'pull_request') return {};
  if (request.isDraft) {
    const next = options.commitStatus
      ? 'Mark it ready, or comment `/codex-review review`.'
      : 'Mark it ready or comment `/codex-review review`, then run this job again.';
    return { refusal: new Problem('waiting', 'A draft is not reviewed.', next) };
  }
  // On GitLab, a fork's pipeline has our variables only if a member has started it in this project.
  if (context.env.GITHUB_REPOSITORY && !(await forge.mayWrite(request.author)))
    return { refusal: new Problem('waiting', 'The author has no write access.') };
  return {};
}
