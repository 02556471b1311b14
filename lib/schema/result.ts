import * as z from 'zod';
import { dismissalSchema, findingSchema, isBlocking, reviewerSchema, thresholdSchema } from './finding.js';
import { previewSchema } from './preview.js';
import { type Problem, type Reason, reasons } from './reasons.js';

// The larger shapes are lazy: building them all would take a tenth of the time of a `status`.
const accessSchema = z
  .enum(['shell', 'files', 'diff'])
  .nullable()
  .describe(
    'What the reviewer had: a shell in a sandbox, read and search tools, or the prompt alone. Null if none ran.',
  );

const omissionSchema = z.lazy(() =>
  z.object({
    path: z.string(),
    reason: z.enum([
      'binary',
      'nested_repository',
      'lock_file',
      'secret_file',
      'excluded',
      'generated',
      'embedded_data',
    ]),
    bytes: z.int().nullable(),
  }),
);

const changeSchema = z.lazy(() =>
  z.object({
    base: z.string(),
    merge_base: z.string().nullable().describe('Null when the base is the empty tree.'),
    base_tree: z.string(),
    tree: z.string().describe('The content that was judged.'),
    content: z
      .string()
      .optional()
      .describe('What it was: the working tree, the index, a commit or the patched content.'),
    files: z.int().describe('Changed files, omitted ones included.'),
    omitted: z.array(omissionSchema),
    rules: z.array(z.string()).optional().describe("The base's files of rules that applied."),
    masked: z.array(z.object({ path: z.string(), line: z.int().nullable(), rule: z.string() })),
  }),
);

const usageSchema = z.lazy(() =>
  z.object({
    input_tokens: z.int().describe('Tokens read from and written to the cache included.'),
    cached_input_tokens: z.int(),
    cache_write_input_tokens: z.int(),
    output_tokens: z.int(),
    cost_usd: z.number().nullable(),
  }),
);

const linkSchema = z.lazy(() =>
  z.object({
    record: z.string(),
    timestamp: z.string(),
    model: z.string().nullable(),
    base_tree: z.string(),
    tree: z.string(),
    carried: z.boolean().describe('The same entries were reviewed on another base.'),
    commits: z.array(z.object({ id: z.string(), subject: z.string() })).describe('Those whose edits it read.'),
    by: z.string().nullable().describe('Who ran it.'),
    signer: z.string().nullable().describe('The name under which the config lists the key that signed it.'),
    links: z
      .object({ request: z.string().optional(), run: z.string().optional() })
      .describe('The addresses of its pull request and its CI run.'),
    fixed: z
      .array(
        z.object({ finding: z.string(), title: z.string(), priority: z.int().nullable(), path: z.string().nullable() }),
      )
      .describe('The defects that an earlier round had found, and that this review called fixed.'),
    cost_usd: z.number().nullable(),
    access: accessSchema,
    diff_only: z.boolean(),
    omitted: z.array(omissionSchema),
    dismissals: z.array(dismissalSchema.extend({ finding: z.string(), title: z.string() })),
  }),
);

const gapSchema = z.lazy(() =>
  z.object({
    commit: z.string().nullable().describe('Null for uncommitted content.'),
    subject: z.string(),
    command: z.string(),
  }),
);

const eventSchema = z.lazy(() =>
  z.object({
    record: z.string(),
    timestamp: z.string(),
    branch: z.string().nullable(),
    event: z.enum(['reported', 'confirmed', 'unanswered', 'fixed', 'dismissed', 'undismissed', 'reopened']),
    detail: z.string(),
  }),
);

export const resultSchema = z.lazy(() =>
  z.object({
    schema_version: z.literal(1),
    id: z.string(),
    mode: z.enum(['review', 'challenge', 'consult', 'status', 'dismiss', 'findings', 'fix']),
    engine: z.enum(['native', 'inline']).nullable(),
    reviewers: z.array(reviewerSchema).describe('Who was asked in this run.'),
    reused: z.boolean(),
    carried: z.boolean(),
    incremental: z.boolean(),
    access: accessSchema,
    diff_only: z.boolean().describe('The reviewer saw the diff, and could read no file.'),
    duration_ms: z.int(),
    verdict: z.enum(['pass', 'fail', 'unverified', 'skipped', 'done', 'error']),
    reason: z.enum(Object.keys(reasons) as Reason[]).nullable(),
    message: z.string(),
    recommendation: z.string(),
    next: z.string().nullable().describe('The command to run next. Null where no one command is the next step.'),
    nothing_reviewed: z.boolean().describe('Every changed file is omitted, so the run passed with no reviewer.'),
    change: changeSchema.nullable(),
    findings: z.array(findingSchema),
    output: z.string().describe("Codex's own words, whole."),
    usage: usageSchema.nullable(),
    model: z.string().nullable(),
    focus: z.string().nullable(),
    fail_on: thresholdSchema.nullable().describe('Null where no gate applies.'),
    notes: z.array(z.string()),
    source: z.object({ id: z.string(), timestamp: z.string() }).optional().describe('The answer that was reused.'),
    chain: z.array(linkSchema).optional().describe('From `status`: the reviews that cover the range, oldest first.'),
    evidence: z
      .object({
        repository: z.string(),
        tag: z.string().nullable(),
        signed: z.boolean().describe('Only signed records counted.'),
        command: z.string().nullable().describe('Checks the same range in any clone. Null for uncommitted content.'),
      })
      .optional()
      .describe('From `status` and `release`: the terms of the verdict.'),
    gaps: z.array(gapSchema).optional().describe('From `status`: what no review covers.'),
    branches: z
      .array(z.object({ branch: z.string(), findings: z.array(findingSchema) }))
      .optional()
      .describe('From `findings --all`.'),
    history: z.array(eventSchema).optional().describe('From `show FINDING`, oldest first.'),
    patch: z
      .string()
      .optional()
      .describe(
        'From `fix`: the patch that the verdict is about, with any secrets masked. `--output` writes the exact one.',
      ),
    patch_fixes: z
      .boolean()
      .optional()
      .describe(
        'From `fix`: the patch fixes what it was asked to, and adds nothing that blocks. Other findings may still.',
      ),
    applied: z.boolean().optional().describe('From `fix`: the patch was written to the working tree.'),
    running: z
      .array(z.object({ id: z.string(), started_at: z.string(), is_this_content: z.boolean() }))
      .optional()
      .describe("From `status`: this checkout's background reviews that have not ended."),
    publication: z
      .object({ posted: z.boolean(), warnings: z.array(z.string()) })
      .optional()
      .describe('From `--publish`.'),
    preview: previewSchema.optional().describe('From `--dry-run`.'),
  }),
);

export type Result = z.infer<typeof resultSchema>;
export type ChangeSummary = z.infer<typeof changeSchema>;
export type Omission = z.infer<typeof omissionSchema>;
export type Masked = ChangeSummary['masked'][number];
export type Usage = z.infer<typeof usageSchema>;
export type Tokens = Omit<Usage, 'cost_usd'>;
export type Access = NonNullable<z.infer<typeof accessSchema>>;
export type FindingEvent = z.infer<typeof eventSchema>;
export type Link = z.infer<typeof linkSchema>;
export type Verdict = Pick<Result, 'verdict' | 'reason' | 'message' | 'recommendation'> &
  Partial<Pick<Result, 'next' | 'nothing_reviewed'>>;

export function describeReason(reason: Omission['reason']): string {
  if (reason === 'embedded_data') return 'only its outputs, embedded images and the like';
  return reason === 'lock_file' ? 'lock file, but for lines with a new source' : reason.replace('_', ' ');
}

export function verdictOf(problem: Problem): Verdict {
  const { verdict, cause, because = cause } = reasons[problem.reason];
  return {
    verdict,
    reason: problem.reason,
    message: problem.explain(),
    recommendation: `${problem.next.replace(/\.$/, '')} because ${because}.`,
    next: problem.command,
  };
}

export function createResult(fields: Pick<Result, 'id' | 'mode'> & Verdict & Partial<Result>): Result {
  return {
    schema_version: 1,
    next: null,
    nothing_reviewed: false,
    engine: null,
    reviewers: [],
    reused: false,
    carried: false,
    incremental: false,
    access: null,
    diff_only: false,
    duration_ms: 0,
    change: null,
    output: '',
    usage: null,
    model: null,
    focus: null,
    fail_on: null,
    notes: [],
    ...fields,
    findings: (fields.findings ?? []).map((finding) => ({
      ...finding,
      blocking: isBlocking(finding, fields.fail_on ?? null),
    })),
  };
}

/** The command's exit code for a result. */
export function exitCodeOf({ verdict, reason }: Pick<Result, 'verdict' | 'reason'>): number {
  if (reason === 'timeout') return 124;
  if (reason === 'interrupted') return 130;
  return { pass: 0, done: 0, fail: 1, error: 2, unverified: 3, skipped: 4 }[verdict];
}

/** Whether the gate decided, one way or the other. */
export function isPassOrFail({ verdict }: Pick<Result, 'verdict'>): boolean {
  return verdict === 'pass' || verdict === 'fail';
}
