import { defaultEffort, isUnderCodex } from '../codex/settings.js';
import type { Config } from '../config/config.js';
import type { Logged } from '../log/log.js';
import type { Setting } from '../reviewer/setup.js';
import type { Job } from '../run/context.js';
import type { Session } from '../run/target.js';
import type { ChallengeOptions, ReviewOptions, RunOptions } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { isGated } from '../schema/record.js';
import type { Access, Threshold } from '../schema/result.js';
import { digest } from '../util/digest.js';

/** What a review or a challenge asks, with the config applied. */
export interface Request {
  mode: 'review' | 'challenge';
  options: ChallengeOptions & ReviewOptions;
  focus: string | null;
  /** Undefined leaves the choice to Codex. */
  model: string | undefined;
  /** Undefined where neither a flag nor the config names one. */
  effort: string | undefined;
  /** Null for an advisory challenge. */
  threshold: Threshold | null;
  engine: Config['engine'];
  /** A profile of Codex's config. */
  profile: string | undefined;
  /** What the reviewer should get. A shell becomes the file tools where it would not work. */
  access: Access;
  isDeep: boolean;
  notes: string[];
}

export const usualEffort = 'high';

export function createRequest(
  { config, repository }: Session,
  mode: Request['mode'],
  options: Request['options'],
): Request {
  const focus = options.focus?.trim() || null;
  const isRef =
    focus !== null &&
    (/^HEAD\S*$/.test(focus) ||
      ['heads', 'remotes', 'tags'].some((kind) => repository.refs.has(`refs/${kind}/${focus}`)));
  return {
    mode,
    options,
    focus,
    model: options.model ?? config.model,
    effort: effortOf(options, config),
    threshold: mode === 'review' || options.gate ? (options.failOn ?? config.fail_on) : null,
    // Only the flag insists on native. From the config it is a preference, or no fix round could run.
    engine: options.engine ?? (config.engine === 'native' ? 'auto' : config.engine),
    isDeep: mode === 'review' && (options.deep ?? config.deep ?? false),
    profile: options.profile ?? config.profile,
    access: wantedAccess(options, config),
    notes: isRef ? [`${focus} was taken as a focus. To compare with it, use --base ${focus}.`] : [],
  };
}

export function refuseUnderCodex(job: Job, { force }: RunOptions): void {
  if (isUnderCodex(job.env) && !force)
    throw new Problem('under_codex', 'This runs under Codex, which would be reviewing its own work.');
}

export function effortOf({ effort, xhigh }: RunOptions, config: Config): string | undefined {
  if (xhigh && effort !== undefined && effort !== 'xhigh')
    throw new Problem('usage', `--xhigh and --effort ${effort} cannot be combined.`);
  return xhigh ? 'xhigh' : (effort ?? config.effort);
}

export function wantedAccess({ diffOnly, noShell }: RunOptions, config: Config): Access {
  if (diffOnly ?? config.diff_only) return 'diff';
  return noShell || !config.shell ? 'files' : 'shell';
}

/** The records that the gate goes by. */
export function forTheGate({ stored, dismissal }: Logged): boolean {
  return isGated(stored) || dismissal !== null;
}

/** The records whose findings a run answers for. An advisory challenge's never reach a review. */
export function concerning({ mode, threshold }: Request, records: Logged[]): Logged[] {
  return records.flatMap((record) => {
    if (record.dismissal || (threshold !== null && forTheGate(record))) return record;
    if (mode !== 'challenge' || record.stored.review.mode !== mode) return [];
    // `status` does not go by an advisory run's "fixed", so a gated run cannot either.
    return threshold === null ? record : { ...record, fix: null };
  });
}

/** Whether a record answers this request. What the request does not name, any review may have had. */
export function answers({ mode, focus, model, effort, profile, options }: Request, { stored }: Logged): boolean {
  const { question, ...review } = stored.review;
  return (
    !options.full &&
    (mode === 'review' ? isGated(stored) : review.mode === mode) &&
    (focus === null || question?.focus === digest(focus) || review.focus === focus) &&
    (model === undefined || question?.model === model || review.model === model) &&
    (profile === undefined || question?.profile === profile) &&
    (effort === undefined || question?.effort === effort)
  );
}

export function settingOf({ job, repository, project, config, folders }: Session, request: Request): Setting {
  const { model, profile } = request;
  // This also refuses a profile that does not exist.
  const effort = defaultEffort({ env: job.env, profile }, usualEffort);
  return {
    job,
    place: { root: repository.root, repository, project },
    read: config.read,
    model,
    profile,
    effort: request.effort ?? effort,
    scratch: folders.scratch,
  };
}
