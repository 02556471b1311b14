import * as z from 'zod';
import { thresholdSchema } from './finding.js';
import { Problem } from './reasons.js';

// Each option is declared once, here. The flags, their help, the MCP tools and the docs derive from it.
const text = z.string().trim().min(1, 'it cannot be empty');
const flag = (description: string) => z.boolean().optional().meta({ description });
const valued = <Schema extends z.ZodType>(schema: Schema, value: string, description: string, short?: string) =>
  schema.optional().meta({ description, value, short });
const anyCase = <Schema extends z.ZodType>(schema: Schema, fold: (value: string) => string) =>
  z.preprocess((value) => (typeof value === 'string' ? fold(value) : value), schema);

/** Values that a flag and a config key share. */
export const settingSchemas = {
  base: text,
  failOn: anyCase(thresholdSchema, (value) => value.toLowerCase().replace(/^p/, 'P')),
  model: text,
  profile: text.regex(/^[\w-]+$/, 'it must be a plain name, such as work'),
  // Efforts differ by model, so the provider is the judge of the word.
  effort: anyCase(z.string().regex(/^[a-z]+$/, 'it must be one word, such as high'), (value) =>
    value.trim().toLowerCase(),
  ),
  timeout: z.number('it must be a number of seconds').positive().max(86_400),
  maxCost: z.number('it must be a number of US dollars, such as 1.50').min(0),
  jobs: z.int().min(1).max(64),
  engine: anyCase(z.enum(['auto', 'native', 'inline']), (value) => value.toLowerCase()),
};

const scope = {
  base: valued(settingSchemas.base, 'REF', 'start from the merge base with REF'),
  head: valued(text, 'REF', 'take this commit in place of the working tree'),
  commit: valued(text, 'SHA', 'one commit, against its first parent'),
  uncommitted: flag('from HEAD to the working tree'),
  staged: flag('from HEAD to the index'),
  exclude: valued(z.array(text), 'GLOB', 'leave out what matches, as in .gitignore; can be repeated'),
  only: valued(z.array(text), 'PATH', 'leave out all but this folder or file; can be repeated'),
};

const failOn = valued(
  settingSchemas.failOn,
  'LEVEL',
  'auto (default), or the least severe priority that blocks, P0 to P3',
);

const run = {
  model: valued(settingSchemas.model, 'NAME', "the model (default: Codex's own setting)", 'm'),
  profile: valued(settingSchemas.profile, 'NAME', "a profile of Codex's config: $CODEX_HOME/NAME.config.toml"),
  effort: valued(
    settingSchemas.effort,
    'LEVEL',
    'low, medium, high, xhigh, max or what else the model takes (default: high; consult: medium)',
  ),
  xhigh: flag('short for --effort xhigh'),
  timeout: valued(
    settingSchemas.timeout,
    'SECONDS',
    'deadline for the whole run (default: 330; more for large runs in CI and the background)',
  ),
  maxCost: valued(settingSchemas.maxCost, 'DOLLARS', 'call no model if the estimated cost is above this'),
  noShell: flag('give the reviewer read and search tools in place of a shell, so that no code runs'),
  diffOnly: flag('give the reviewer only the prompt, with no files and no commands'),
  dryRun: flag('show what would be sent, and call nothing'),
  force: flag('run even under Codex'),
};

const signed = flag('count only the reviews, fixes and dismissals that a listed key signed');

export const statusOptions = z.strictObject({ ...scope, failOn, signed });

const publishOptions = z.strictObject({
  publish: flag('post the result to the pull request'),
  pr: valued(z.int().positive(), 'N', "the request's number (default: from the CI's variables)"),
  check: valued(text, 'NAME', "tells this job's summary and status from those of others (default: the job's name)"),
});

export const showOptions = publishOptions.extend({
  remark: valued(text, 'TEXT', 'a warning of your own for the summary comment'),
});

export const reviewOptions = z.strictObject({
  focus: z.string().max(20_000).optional().describe('a concern to look at closely, on top of the full review'),
  ...scope,
  failOn,
  ...run,
  engine: valued(settingSchemas.engine, 'ENGINE', 'auto, native or inline (default: auto)'),
  rules: valued(text, 'FILE', "more rules for the reviewer, on top of the base's"),
  deep: flag('ask three different reviewers at once, and join their findings'),
  full: flag('send the whole change, and reuse nothing'),
  jobs: valued(settingSchemas.jobs, 'N', 'parts that run at once (default: 8)'),
  ...publishOptions.shape,
});

export const challengeOptions = reviewOptions
  .omit({ deep: true, publish: true, pr: true, check: true })
  .extend({ gate: flag('apply the gate, and count like a review') });

export const consultOptions = z.strictObject({
  question: z.string().optional().describe('what to ask'),
  continue: flag("resume this branch's last conversation"),
  plan: valued(text, 'FILE', 'a plan to criticise'),
  head: scope.head,
  ...run,
});

export const dismissOptions = z.strictObject({
  finding: text.or(z.array(text).min(1)).describe('the id of each finding, or a unique start of it'),
  reason: valued(text, 'TEXT', 'why the finding does not block (required, but for --undo)'),
  undo: flag('take the dismissal back'),
});

export const fixOptions = z
  .strictObject({
    finding: text.or(z.array(text)).optional().describe('the ids of the findings to fix (default: all that block)'),
    apply: flag('write the patch to the working tree if it passed; reuses an earlier patch'),
    output: valued(text, 'FILE', 'write the patch to FILE, for `git apply`'),
    ...scope,
    failOn,
    ...run,
  })
  .omit({ dryRun: true });

export const findingsOptions = z.strictObject({ ...scope, failOn, all: flag('every local branch') });

export const ciOptions = reviewOptions
  .omit({ commit: true, uncommitted: true, staged: true, dryRun: true, noShell: true })
  .extend({
    mode: valued(
      z.enum(['review', 'challenge', 'status']),
      'MODE',
      'review (default), challenge, or status, which calls no model',
    ),
    gate: challengeOptions.shape.gate,
    signed,
    sync: flag('exchange records with the remote, before and after'),
    commitStatus: flag('on GitHub, give the verdict as a commit status, and let drafts and outsiders wait'),
  });

export const releaseOptions = z.strictObject({
  base: valued(settingSchemas.base, 'REF', 'the last release (default: the newest version tag before this one)'),
  exclude: scope.exclude,
  only: scope.only,
  failOn,
  signed: flag('fail unless the config lists signers; if it does, only signed records count anyway'),
  offline: flag('do not fetch the shared records'),
  publish: flag("attach the evidence to the tag's release on GitHub"),
});

export const syncOptions = z.strictObject({ fetchOnly: flag('receive records, and send none') });

export const doctorOptions = z.strictObject({
  offline: flag('leave out the login and the model, and send no request to the model'),
  profile: run.profile,
});

export const logOptions = z.strictObject({
  all: flag('every branch, and records received by sync'),
  since: valued(
    text,
    'WHEN',
    'a date such as 2027-01-31, or an age such as 12h, 7d or 2w; adds totals for every branch and person',
  ),
});

export type Scope = z.infer<z.ZodObject<typeof scope>>;
export type RunOptions = z.infer<z.ZodObject<typeof run>>;
export type StatusOptions = z.infer<typeof statusOptions>;
export type ReviewOptions = z.infer<typeof reviewOptions>;
export type ChallengeOptions = z.infer<typeof challengeOptions>;
export type FixOptions = z.infer<typeof fixOptions>;
export type FindingsOptions = z.infer<typeof findingsOptions>;
export type ConsultOptions = z.infer<typeof consultOptions>;
export type DismissOptions = z.infer<typeof dismissOptions>;
export type DoctorOptions = z.infer<typeof doctorOptions>;
export type CiOptions = z.infer<typeof ciOptions>;
export type ReleaseOptions = z.infer<typeof releaseOptions>;
export type LogOptions = z.infer<typeof logOptions>;

/** Inside an agent host's 360 s. */
export const defaultTimeout = 330;

export type Environment = Record<string, string | undefined>;

export interface Progress {
  /** A step of the run, something that Codex thinks or runs, or a warning such as a reconnect. */
  kind: 'step' | 'activity' | 'warning';
  text: string;
}

/** What a caller supplies beside the options. The library exports it as `Context`. */
export interface Caller {
  cwd?: string;
  env?: Environment;
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

export function scopeOf({ base, head, commit, uncommitted, staged, exclude, only }: Scope): Scope {
  return { base, head, commit, uncommitted, staged, exclude, only };
}

export function wantsPublishing({ publish, pr, remark }: z.infer<typeof showOptions>): boolean {
  if (!publish && (pr ?? remark) !== undefined)
    throw new Problem('usage', `--${pr ? 'pr' : 'remark'} needs --publish.`);
  return publish === true;
}

export function flagName(key: string): string {
  return key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

export function parseOptions<Schema extends z.ZodType>(schema: Schema, options: unknown): z.infer<Schema> {
  const parsed = schema.safeParse(options, { reportInput: true });
  if (parsed.success) return parsed.data;
  throw new Problem(
    'usage',
    describeIssues(parsed.error, (key) => `--${flagName(key)}`),
  );
}

/** Names each bad key and its value. Parse with `reportInput`. */
export function describeIssues(error: z.ZodError, nameOf: (key: string) => string = String): string {
  return error.issues
    .map(({ path, input, message }) => {
      if (path.length === 0) return message;
      const value = typeof input === 'object' || input === undefined ? '' : ` ${JSON.stringify(input).slice(0, 80)}`;
      return `${nameOf(path.join('.'))}${value}: ${message}`;
    })
    .join('; ');
}
