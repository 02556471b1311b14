import { spansBranch } from '../change/change.js';
import { isUnderCodex } from '../codex/settings.js';
import type { Config } from '../config/config.js';
import type { Binding, Details } from '../log/record.js';
import type { ChallengeOptions, RunOptions } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { isGated, type LogRecord, type Review } from '../schema/record.js';
import type { Result, Threshold } from '../schema/result.js';
import type { Job } from './job.js';
import type { Session } from './session.js';
import { recordRun, withCleanupDeadline } from './workspace.js';

/** What a review or a challenge asks, with the config applied. */
export interface Request {
  mode: 'review' | 'challenge';
  options: ChallengeOptions;
  focus: string | null;
  /** Undefined leaves the choice to Codex. */
  model: string | undefined;
  /** Null for an advisory challenge. */
  threshold: Threshold | null;
  question: NonNullable<Review['question']>;
  engine: Config['engine'];
  diffOnly: boolean;
}

export function refuseUnderCodex(job: Job, { force }: RunOptions): void {
  if (isUnderCodex(job.env) && !force)
    throw new Problem('under_codex', 'This runs under Codex, which would be reviewing its own work.');
}

export function effortOf({ effort, xhigh }: RunOptions, config: Config, fallback: string): string {
  if (xhigh && effort !== undefined && effort !== 'xhigh')
    throw new Problem('usage', `--xhigh and --effort ${effort} cannot be combined.`);
  return xhigh ? 'xhigh' : (effort ?? config.effort ?? fallback);
}

/** The least severe priority that is told to later changes of its file. */
export function leastRemembered({ threshold }: Request): number {
  return threshold === 'auto' ? 2 : Math.max(1, Number(threshold?.[1] ?? 1));
}

/** Whose findings a run answers for. An advisory challenge's never reach a review. */
export function concerns({ mode, threshold }: Request): (record: LogRecord) => boolean {
  return (record) => record.review.mode === mode || (threshold !== null && isGated(record));
}

/** Appends the run to the log, bound to the session's change. */
export async function recordReview(
  session: Session,
  request: Request,
  result: Result,
  details: Details,
  binding: Partial<Binding>,
): Promise<void> {
  const { job, change, config } = session;
  const hasLearned = details.answered || details.marks?.length;
  const bound: Details = {
    change_key: change.key,
    question: request.question,
    branch: change.tip.branch,
    head: change.tip.commit,
    committed: change.tree === change.tipTree,
    entries: hasLearned ? change.entries : [],
  };
  const spans =
    Boolean(details.answered) && (await spansBranch(withCleanupDeadline(session.repository), change, config.base));
  const isClean = change.source === 'worktree' && change.tree === change.tipTree;
  await recordRun(
    job,
    session,
    result,
    { ...bound, ...details },
    { spansBranch: spans, ...(isClean && { dirty: false }), ...binding },
  );
}
