import type { Config } from '../config/config.js';
import { countsForGate, type Logged } from '../log/log.js';
import { wantedAccess, wantedEffort } from '../reviewer/choices.js';
import type { RuleFile } from '../rules/read.js';
import type { Context } from '../run/context.js';
import type { Target } from '../run/target.js';
import type { Threshold } from '../schema/finding.js';
import type { ChallengeOptions, ReviewOptions } from '../schema/options.js';
import { isGated } from '../schema/record.js';
import type { Access } from '../schema/result.js';
import { digest } from '../util/digest.js';
import { readGivenRules } from './rules.js';

/** What a review or a challenge asks, with the config applied. */
export interface Request {
  mode: 'review' | 'challenge';
  options: ChallengeOptions & ReviewOptions;
  focus: string | null;
  /** The file from `--rules`. */
  rules: RuleFile | null;
  /** Undefined leaves the choice to Codex. */
  model: string | undefined;
  /** Undefined where neither a flag nor the config names one. */
  effort: string | undefined;
  /** A profile of Codex's config. */
  profile: string | undefined;
  /** Null for an advisory challenge. */
  threshold: Threshold | null;
  engine: Config['engine'];
  /** What the reviewer should get. A shell becomes the file tools where it would not work. */
  access: Access;
  isDeep: boolean;
}

/** The three things that every step of a review or a challenge works from. */
export interface Review {
  context: Context;
  target: Target;
  request: Request;
}

export const usualEffort = 'high';

export async function createRequest(context: Context, target: Target, options: Request['options']): Promise<Request> {
  const { config } = target;
  const mode = context.mode === 'challenge' ? 'challenge' : 'review';
  const focus = options.focus?.trim() || null;
  if (focus !== null && isRefName(target, focus))
    context.notes.add(`${focus} was taken as a focus. To compare with it, use --base ${focus}.`);
  const hasGate = mode === 'review' || options.gate;
  return {
    mode,
    options,
    focus,
    rules: options.rules === undefined ? null : await readGivenRules(context, target, options.rules),
    model: options.model ?? config.model,
    effort: wantedEffort(options, config),
    profile: options.profile ?? config.profile,
    threshold: hasGate ? (options.failOn ?? config.fail_on) : null,
    // `--engine native` fails where it cannot be used. In the config it falls back, or no fix round could run.
    engine: options.engine ?? (config.engine === 'native' ? 'auto' : config.engine),
    access: wantedAccess(options, config),
    isDeep: mode === 'review' && (options.deep ?? config.deep ?? false),
  };
}

/** The records that this request takes into account. A review never sees an advisory challenge's findings. */
export function selectRecords({ mode, threshold }: Request, records: Logged[]): Logged[] {
  const hasGate = threshold !== null;
  const selected: Logged[] = [];
  for (const record of records) {
    if (record.dismissal || (hasGate && countsForGate(record))) {
      selected.push(record);
    } else if (mode === 'challenge' && record.stored.review.mode === 'challenge') {
      // `status` ignores what an advisory run closes, so a gated challenge must ignore it too.
      selected.push(hasGate ? { ...record, fix: null, accepted: [] } : record);
    }
  }
  return selected;
}

/** Whether a record's review can be reused for this request. It must match only what the request names. */
export function canReuse(
  { mode, focus, rules, model, effort, profile, options }: Request,
  { stored }: Logged,
): boolean {
  const { question, ...review } = stored.review;
  return (
    !options.full &&
    (mode === 'review' ? isGated(stored) : review.mode === mode) &&
    (focus === null || question?.focus === digest(focus) || review.focus === focus) &&
    (rules === null || question?.rules === digest(rules.text)) &&
    (model === undefined || question?.model === model || review.model === model) &&
    (profile === undefined || question?.profile === profile) &&
    (effort === undefined || question?.effort === effort)
  );
}

function isRefName({ repository }: Target, word: string): boolean {
  const kinds = ['heads', 'remotes', 'tags'];
  return /^HEAD\S*$/.test(word) || kinds.some((kind) => repository.refs.has(`refs/${kind}/${word}`));
}
