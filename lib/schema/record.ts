import * as z from 'zod';
import { dismissalSchema, resultSchema } from './result.js';

const sideSchema = z.string().describe('One version of a file, as "mode:blob". Empty where there is no file.');

const entrySchema = z.object({ path: z.string(), from: sideSchema, to: sideSchema });

const anchorSchema = z.lazy(() =>
  z
    .object({
      first: z.int().describe('CRC-32 of the first line.'),
      hash: z.string(),
      lines: z.int().min(1),
      copies: z.int().describe('How often the lines stand in the file.'),
      distinct: z.boolean().describe('The change added them, and they are long enough to recognise it by.'),
    })
    .describe('The lines that a finding points to, as hashes.'),
);

const markSchema = z.lazy(() =>
  z
    .object({
      id: z.string(),
      state: z.enum(['open', 'fixed', 'inherited']).describe('Inherited: still open, but it lies in the base.'),
      since: z.string().describe('When the finding was raised, or fixed.'),
      path: z.string().nullable(),
      side: sideSchema,
      anchor: anchorSchema.nullable(),
    })
    .describe("A finding's state at the record's content."),
);

const reviewSchema = z.lazy(() =>
  resultSchema
    .unwrap()
    .omit({ chain: true, gaps: true, preview: true })
    .extend({
      change_key: z.string().nullable().describe('Digest of the entries.'),
      patch_key: z.string().nullable().describe('Digest of the changed lines alone, which a rebase keeps.'),
      question: z
        .object({ key: z.string(), model: z.string().nullable(), effort: z.string(), rubric: z.string() })
        .nullable(),
      branch: z.string().nullable(),
      head: z.string().nullable().describe('The commit that the content is, or was edited from.'),
      committed: z.boolean().describe("The content is that commit's tree."),
      codex_version: z.string().nullable(),
      answered: z.boolean().describe('The reviewer finished, and was shown the whole change.'),
      covered: z.boolean().describe('Answered, and the content did not move meanwhile.'),
      previous: z.string().nullable().describe('The record of the round before.'),
      entries: z.array(entrySchema),
      marks: z.array(markSchema),
      dismissal: dismissalSchema
        .extend({
          finding: z.string(),
          anchor: anchorSchema.nullable(),
          priority: z.int(),
          versions: z
            .array(z.string())
            .describe('The versions of the file, or else the changes, that it was given for.'),
        })
        .nullable(),
      checksum: z.string().describe('Digest of the other fields of `review`.'),
    }),
);

export const recordSchema = z.lazy(() =>
  z.object({
    skill: z.enum(['codex-review', 'codex-challenge', 'codex-consult', 'codex-dismiss']),
    timestamp: z.iso.datetime(),
    status: z.enum(['clean', 'issues_found']).nullable(),
    gate: z.enum(['pass', 'fail']).nullable().describe('Null where no gate applies.'),
    findings: z.int(),
    findings_fixed: z.int(),
    commit: z.string().nullable(),
    commit_full: z.string().nullable(),
    tree: z.string().nullable(),
    dirty: z.boolean(),
    wtree: z.string().nullable(),
    completed: z.boolean(),
    converged: z.boolean(),
    review_binding: z.object({
      state: z.enum(['verified', 'changed', 'incomplete']),
      start_wtree: z.string().nullable(),
      end_wtree: z.string().nullable(),
      started_at: z.string(),
    }),
    review: reviewSchema,
  }),
);

export type LogRecord = z.infer<typeof recordSchema>;
export type Review = LogRecord['review'];
/** One version of a file, as "mode:blob". */
export type FileVersion = string;
/** The version of a file that is not there. */
export const ABSENT: FileVersion = '';

export type Entry = z.infer<typeof entrySchema>;
export type Anchor = z.infer<typeof anchorSchema>;
export type Mark = z.infer<typeof markSchema>;
export type Dismissal = NonNullable<Review['dismissal']>;

/** A commit of a range, with its entries against each of its parents. */
export interface Commit {
  id: string;
  tree: string;
  subject: string;
  parents: string[];
  diffs: Entry[][];
}

/** Read from the checksummed part of a record, unlike `skill`. */
export function isGated(record: LogRecord): boolean {
  return record.review.fail_on !== null;
}

/** A total order that does not depend on the order in which records were stored. */
export function byTime(a: LogRecord, b: LogRecord): number {
  const [left, right] = [a.timestamp + a.review.id, b.timestamp + b.review.id];
  return left < right ? -1 : Number(left > right);
}
