import * as z from 'zod';
import {
  type EditSample,
  emptyRecord,
  fixSchema,
  type RecordedReview,
  type ReportedFinding,
  reviewedEntrySchema,
} from '../../schema/evidence.js';
import { commonSchema, hasTextOfReports, readCommon, withFindings } from './common.js';
import { oldAnchorSchema, oldDismissalSchema, readOldAnchor, readOldDismissal, toOldProbe } from './old-anchor.js';

/** Each record has only what its round added: the files that were unread, and what the reviewer said. */
export const format2Schema = z.lazy(() =>
  commonSchema
    .unwrap()
    .extend({
      covered: z.boolean(),
      entries: z.array(reviewedEntrySchema),
      cause: z.array(
        z.object({
          path: z.string(),
          from: z.string(),
          to: z.string(),
          /** Fingerprints. A removed line's starts with "-", and a replaced line's with "~". */
          snippets: z.array(z.string()),
          words: z.array(z.int()).optional(),
        }),
      ),
      reports: z.array(z.object({ id: z.string(), version: z.string(), anchor: oldAnchorSchema.nullable() })),
      confirmed: z.array(z.string()),
      inherited: z.array(z.string()),
      unanswered: z.array(z.string()),
      fix: fixSchema.nullable(),
      findings: z.array(z.looseObject({ id: z.string() })),
      dismissal: oldDismissalSchema.nullable(),
      knew_of: z.array(z.string()),
    })
    .refine(hasTextOfReports),
);

type Format2 = z.infer<typeof format2Schema>;

export function readFormat2(review: Format2): RecordedReview {
  const { covered, entries, confirmed, inherited, unanswered, fix } = review;
  const cause = review.cause.map(readSample);
  return {
    ...emptyRecord,
    ...readCommon(review),
    covered,
    entries,
    reports: withFindings(review.reports.map(readReport), review.findings),
    cause,
    work: cause,
    confirmed,
    inherited,
    unanswered,
    // The record does not say whether a finding's code had been rewritten, so we assume that it had.
    rewritten: [...confirmed, ...unanswered],
    fix,
    dismissal: readOldDismissal(review.dismissal),
  };
}

function readReport({ id, version, anchor }: Format2['reports'][number]): Omit<ReportedFinding, 'finding'> {
  return {
    id,
    version,
    anchor: readOldAnchor(anchor),
    blame: anchor?.distinct ? 'lines' : 'edit',
    added: [],
    before: [],
  };
}

function readSample({ path, from, to, snippets, words = [] }: Format2['cause'][number]): EditSample {
  const markedWith = (sign: string): string[] =>
    snippets.filter((snippet) => snippet.startsWith(sign)).map((snippet) => snippet.slice(1));
  return {
    path,
    from,
    to,
    added: snippets.filter((snippet) => /^\d/.test(snippet)),
    removed: markedWith('-'),
    replaced: markedWith('~'),
    probes: words.map(toOldProbe),
  };
}
