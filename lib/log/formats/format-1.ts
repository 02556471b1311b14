import * as z from 'zod';
import { emptyRecord, type RecordedReview, type ReportedFinding } from '../../schema/evidence.js';
import { commonSchema, readCommon, storedFindingSchema, toFinding } from './common.js';
import { oldAnchorSchema, oldDismissalSchema, readOldDismissal } from './old-anchor.js';

/** Each record lists its whole change, and marks every finding as open or fixed in that content. */
export const format1Schema = z.lazy(() =>
  commonSchema.unwrap().extend({
    covered: z.boolean(),
    entries: z.array(z.object({ path: z.string(), from: z.string(), to: z.string() })),
    findings: z.array(storedFindingSchema),
    marks: z.array(
      z.object({
        id: z.string(),
        state: z.string(),
        path: z.string().nullable(),
        /** The version of the finding's file. */
        side: z.string(),
        anchor: oldAnchorSchema.nullable(),
      }),
    ),
    dismissal: oldDismissalSchema.nullable(),
  }),
);

type Format1 = z.infer<typeof format1Schema>;

export function readFormat1(review: Format1): RecordedReview {
  const { covered, entries, marks } = review;
  const findings = new Map(review.findings.map((finding) => [finding.id, finding]));
  const reports: ReportedFinding[] = [];
  for (const { id, state, side, anchor } of marks) {
    const finding = findings.get(id);
    if (state !== 'open' || !finding) continue;
    const blame = anchor?.distinct ? 'lines' : 'edit';
    reports.push({ id, version: side, anchor: null, blame, added: [], before: [], finding: toFinding(finding) });
  }
  const cause = reports.length > 0 ? entries.map((entry) => ({ ...entry, ...noSample })) : [];
  return {
    ...emptyRecord,
    ...readCommon(review),
    covered,
    entries,
    reports,
    cause,
    work: cause,
    inherited: marks.filter(({ state }) => state === 'inherited').map(({ id }) => id),
    fix: readFix(review),
    dismissal: readOldDismissal(review.dismissal),
  };
}

const noSample = { added: [], removed: [], replaced: [], probes: [] };

// The record does not say which edits made a fix, so the fix rests on all of its files exactly as they were.
function readFix({ entries, marks }: Format1): RecordedReview['fix'] {
  const fixed = marks.filter(({ state }) => state === 'fixed');
  if (fixed.length === 0) return null;
  const files = entries.map(({ path, to }) => ({ path, version: to, lines: null }));
  for (const { path, side } of fixed) if (path) files.push({ path, version: side, lines: null });
  return { findings: fixed.map(({ id }) => id), titles: null, upholds: [], files };
}
