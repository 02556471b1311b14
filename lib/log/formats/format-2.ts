import * as z from 'zod';
import { evidenceSchema, type RecordedReview, storedDismissalSchema } from '../../schema/evidence.js';
import { commonSchema, readCommon, storedFindingSchema, toFinding } from './common.js';

/** Each record holds only what its round added: the files that were unread, and what the reviewer said. */
export const format2Schema = z.lazy(() =>
  commonSchema
    .unwrap()
    .extend({
      format: z.literal(2),
      ...evidenceSchema.unwrap().shape,
      findings: z.array(z.looseObject({ id: z.string() })),
      dismissal: storedDismissalSchema.nullable(),
      knew_of: z.array(z.string()),
    })
    .refine(({ reports, findings }) => {
      const byId = new Map(findings.map((finding) => [finding.id, finding]));
      return reports.every(({ id }) => storedFindingSchema.safeParse(byId.get(id)).success);
    }),
);

export function readFormat2(review: z.infer<typeof format2Schema>): RecordedReview {
  const { covered, entries, cause, confirmed, inherited, unanswered, fix, dismissal } = review;
  const byId = new Map(review.findings.map((finding) => [finding.id, finding]));
  const reports = review.reports.map((report) => ({ ...report, finding: toFinding(byId.get(report.id) ?? {}) }));
  return { ...readCommon(review), covered, entries, cause, reports, confirmed, inherited, unanswered, fix, dismissal };
}
