import * as z from 'zod';
import type { RecordedReview } from '../../schema/evidence.js';
import type { Finding } from '../../schema/finding.js';
import { digest } from '../../util/digest.js';

/** The fields that the gate reads in a record of any format. Every other field may hold anything. */
export const commonSchema = z.lazy(() =>
  z.looseObject({
    id: z.string(),
    mode: z.string(),
    fail_on: z.string().nullable(),
    reused: z.boolean(),
    change_key: z.string().nullable(),
    patch_key: z.string().nullable(),
    change: z
      .looseObject({
        merge_base: z.string().nullable(),
        base_tree: z.string(),
        tree: z.string(),
        omitted: z.array(z.looseObject({ path: z.string(), reason: z.string() })),
      })
      .nullable(),
    branch: z.string().nullable(),
    head: z.string().nullable(),
    committed: z.boolean(),
    checksum: z.string(),
  }),
);

export const storedFindingSchema = z.lazy(() =>
  z.looseObject({
    id: z.string(),
    priority: z.int().min(0).max(3).nullable(),
    title: z.string(),
    body: z.string(),
    path: z.string().nullable(),
    line_start: z.int().nullable(),
    line_end: z.int().nullable(),
  }),
);

type Common = z.infer<typeof commonSchema>;

export function readCommon(
  review: Common,
): Pick<
  RecordedReview,
  'id' | 'changeKey' | 'patchKey' | 'tree' | 'branch' | 'base' | 'head' | 'committed' | 'excluded' | 'nameOnly'
> {
  const { id, change_key, patch_key, change, branch, head, committed } = review;
  const omittedAs = (...reasons: string[]): string[] =>
    (change?.omitted ?? []).filter(({ reason }) => reasons.includes(reason)).map(({ path }) => path);
  return {
    id,
    changeKey: change_key,
    patchKey: patch_key,
    tree: change?.tree ?? null,
    branch,
    head,
    base: change?.merge_base ?? null,
    committed,
    excluded: omittedAs('excluded', 'generated'),
    nameOnly: omittedAs('secret_file', 'binary'),
  };
}

/** From format 2 on, a record's `reports` name findings whose text is in its `findings`. */
export function hasTextOfReports(review: { reports: { id: string }[]; findings: { id: string }[] }): boolean {
  const findings = new Map(review.findings.map((finding) => [finding.id, finding]));
  return review.reports.every(({ id }) => storedFindingSchema.safeParse(findings.get(id)).success);
}

/** Gives each report its text. */
export function withFindings<Report extends { id: string }>(
  reports: Report[],
  stored: { id: string }[],
): (Report & { finding: Finding })[] {
  const findings = new Map(stored.map((finding) => [finding.id, finding]));
  return reports.map((report) => ({ ...report, finding: toFinding(findings.get(report.id) ?? {}) }));
}

/** Adds the fields that format 1 did not have. */
export function toFinding(stored: Partial<Finding> | z.infer<typeof storedFindingSchema>): Finding {
  return { also: [], seen_by: [], in_doubt: false, patch_incorrect: false, blocking: false, ...stored } as Finding;
}

export function withChecksum<Review extends Record<string, unknown>>(review: Review): Review & { checksum: string } {
  return { ...review, checksum: checksumOf(review) };
}

/** Keys are sorted for the digest, so a tool that reorders or reformats the JSON does no harm. */
export function checksumOf({ checksum: _, ...review }: Record<string, unknown>): string {
  return digest(sortKeys(review));
}

export function sortKeys(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(sortKeys);
  const fields = value as Record<string, unknown>;
  const sorted: Record<string, unknown> = {};
  for (const key of Object.keys(fields).sort()) sorted[key] = sortKeys(fields[key]);
  return sorted;
}
