import * as z from 'zod';
import { evidenceSchema, type RecordedReview, storedDismissalSchema } from '../../schema/evidence.js';
import { commonSchema, hasTextOfReports, readCommon, withFindings } from './common.js';

/** The format that this release writes. Its evidence is what the gate works with, so it needs no conversion. */
export const format3Schema = z.lazy(() =>
  commonSchema
    .unwrap()
    .extend({
      ...evidenceSchema.unwrap().shape,
      findings: z.array(z.looseObject({ id: z.string() })),
      dismissal: storedDismissalSchema.nullable(),
      knew_of: z.array(z.string()),
    })
    .refine(hasTextOfReports),
);

export function readFormat3(review: z.infer<typeof format3Schema>): RecordedReview {
  return {
    ...readCommon(review),
    ...pickEvidence(review),
    reports: withFindings(review.reports, review.findings),
    dismissal: review.dismissal,
  };
}

type PlainEvidence = Omit<z.infer<typeof evidenceSchema>, 'reports'>;

/** The fields that are the same in a stored record and in the gate's view of it. */
export function pickEvidence(source: PlainEvidence): PlainEvidence {
  const { covered, entries, cause, work, confirmed, inherited, unanswered } = source;
  const { located, rewritten, objected, accepted, reopened, fix } = source;
  return {
    covered,
    entries,
    cause,
    work,
    confirmed,
    inherited,
    unanswered,
    located,
    rewritten,
    objected,
    accepted,
    reopened,
    fix,
  };
}
