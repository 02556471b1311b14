import { readCodexSettings } from '../codex/settings.js';
import { instructions } from '../prompt/prompts.js';
import { type ChallengeOptions, challengeOptions, parseOptions, reviewOptions } from '../schema/options.js';
import type { Result } from '../schema/result.js';
import { digest } from '../util/digest.js';
import { openSessionLog } from './history.js';
import type { Job } from './job.js';
import { effortOf, type Request, refuseUnderCodex } from './request.js';
import { reuseAnswer } from './reuse.js';
import { type Session, withSession } from './session.js';

/** A review or a challenge: from the log if it can be, else by a round with Codex. */
export async function examine(job: Job, mode: Request['mode'], given: unknown): Promise<Result> {
  const options: ChallengeOptions = parseOptions(mode === 'review' ? reviewOptions : challengeOptions, given);
  refuseUnderCodex(job, options);
  job.setDeadline(options.timeout ?? 330);
  return withSession(job, options, async (session) => {
    job.setDeadline(options.timeout ?? session.config.timeout);
    const request = createRequest(session, mode, options);
    job.known.fail_on = request.threshold;

    const log = openSessionLog(session);
    const reused = await reuseAnswer(session, request, log);
    if (reused) return reused;
    // Loaded only now, so that a reused answer does not wait for the secret rules to load.
    if (options.dryRun) return (await import('./preview.js')).previewRun(session, request, log);
    return (await import('./round.js')).askCodex(session, request);
  });
}

function createRequest(
  { job, config, repository }: Session,
  mode: Request['mode'],
  options: ChallengeOptions,
): Request {
  const focus = options.focus?.trim() || null;
  if (
    focus !== null &&
    (/^HEAD\S*$/.test(focus) ||
      repository.refs.has(`refs/heads/${focus}`) ||
      repository.refs.has(`refs/remotes/${focus}`))
  ) {
    job.known.notes.push(`${focus} was taken as a focus. To compare with it, use --base ${focus}.`);
  }
  const model = options.model ?? config.model;
  const effort = effortOf(options, config, 'high');
  // A change of model in Codex's own config makes a new question too.
  const settings = model === undefined ? readCodexSettings(job.env) : {};
  const named = model ?? settings.review_model ?? settings.model ?? null;
  const rubric = digest(instructions[mode]).slice(0, 12);
  return {
    mode,
    options,
    focus,
    model,
    threshold: mode === 'review' || options.gate ? (options.failOn ?? config.fail_on) : null,
    question: { key: digest([mode, focus, named, effort, rubric]), model: named, effort, rubric },
    engine: options.engine ?? config.engine,
    diffOnly: options.diffOnly ?? config.diff_only,
  };
}
