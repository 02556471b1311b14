import * as z from 'zod';
import { evidenceSchema, storedDismissalSchema } from './evidence.js';
import { type Finding, findingSchema, reviewerSchema } from './finding.js';
import { type Access, resultSchema } from './result.js';

const detailsSchema = z.lazy(() =>
  z.object({
    change_key: z.string().nullable().describe("Digest of the whole change's entries."),
    patch_key: z.string().nullable().describe('Digest of the changed lines alone, which a rebase keeps.'),
    question: z
      .object({
        focus: z.string().nullable().describe('Digest of the focus.'),
        model: z.string().nullable(),
        effort: z.string(),
        profile: z.string().optional(),
        rules: z.string().optional().describe('Digest of the masked file from `--rules`.'),
        rubric: z.string(),
      })
      .nullable(),
    stands_for: z.array(reviewerSchema).describe('The reviewers whose reading of the change this record continues.'),
    by: z.string().nullable().optional().describe('Who ran it.'),
    branch: z.string().nullable(),
    head: z.string().nullable().describe('The commit that the content is, or was edited from.'),
    committed: z.boolean().describe("The content is that commit's tree."),
    codex_version: z.string().nullable(),
    previous: z.string().nullable().describe('The record of the round before.'),
    dismissal: storedDismissalSchema.nullable(),
    links: z
      .object({ request: z.string().optional(), run: z.string().optional(), author: z.string().optional() })
      .optional()
      .describe('The addresses of the pull request and of the CI run that made the record, and whose change it was.'),
    signature: z
      .object({ key: z.string(), value: z.string() })
      .optional()
      .describe('An Ed25519 public key and its signature of the record, both in Base64.'),
    withheld: z
      .int()
      .optional()
      .describe('In a shared record: how many of its ids are stand-ins for unpushed content.'),
    knew_of: z.array(z.string()).describe('Digests of the unreadable lines that the log had when this run started.'),
  }),
);

/** A line as this release writes it. What is accepted when one is read stands in lib/log/formats. @public */
export const recordSchema = z.lazy(() =>
  z.object({
    skill: z.enum(['codex-review', 'codex-challenge', 'codex-consult', 'codex-dismiss', 'codex-fix']),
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
    review: resultSchema
      .unwrap()
      .omit({
        chain: true,
        gaps: true,
        preview: true,
        branches: true,
        history: true,
        publication: true,
        patch: true,
        patch_fixes: true,
        running: true,
      })
      .extend({
        format: z.literal(3),
        access: resultSchema.unwrap().shape.access.optional(),
        next: resultSchema.unwrap().shape.next.optional(),
        nothing_reviewed: resultSchema.unwrap().shape.nothing_reviewed.optional(),
        findings: z
          .array(findingSchema.unwrap().partial().required({ id: true }))
          .describe(
            'A finding from an earlier record has only the fields that have changed since it was first reported.',
          ),
        ...detailsSchema.unwrap().shape,
        ...evidenceSchema.unwrap().shape,
        checksum: z.string().describe('Digest of the other fields of `review`.'),
      }),
  }),
);

/** An older record has other fields for the gate, and in format 1 it lacks `format`, `knew_of` and `stands_for`. */
export type StoredRecord = z.infer<typeof recordSchema>;
/** The fields that describe a run, and that the gate does not read. */
export type Details = Pick<
  z.infer<typeof detailsSchema>,
  'question' | 'stands_for' | 'by' | 'codex_version' | 'previous' | 'knew_of' | 'links'
>;

/** A record with its findings written out. */
export type LogRecord = Omit<StoredRecord, 'review'> & {
  review: Omit<StoredRecord['review'], 'findings' | 'access'> & { findings: Finding[]; access: Access | null };
};

/** Read from the checksummed part of a record, unlike `skill`. */
export function isGated({ review }: Pick<StoredRecord, 'review'>): boolean {
  return review.fail_on !== null;
}

/** What the reviewer had. Format 1 does not say, and before `access` existed there was only the shell or the diff. */
export function accessOf({ review }: Pick<StoredRecord, 'review'>): Access | null {
  if (review.access !== undefined) return review.access;
  if (review.format === undefined || review.engine === null) return null;
  return review.diff_only ? 'diff' : 'shell';
}

/** The same for the copies of one record. Anyone can use a record's id, so a copy must have the same signer too. */
export function identityOf({ review }: StoredRecord): string {
  return review.signature ? `${review.id} ${review.signature.key}` : review.id;
}

/** For listing records. The gate never goes by it. */
export function byTime(a: StoredRecord, b: StoredRecord): number {
  const [left, right] = [a.timestamp + a.review.id, b.timestamp + b.review.id];
  return left < right ? -1 : Number(left > right);
}
