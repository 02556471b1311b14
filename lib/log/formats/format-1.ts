import * as z from 'zod';
import { anchorSchema, type RecordedReview, storedDismissalSchema } from '../../schema/evidence.js';
import { commonSchema, readCommon, storedFindingSchema, toFinding } from './common.js';

/** Each record lists its whole change, and marks every finding as open or fixed at its content. */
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
        side: z.string(),
        anchor: anchorSchema.nullable(),
      }),
    ),
    dismissal: storedDismissalSchema.nullable(),
  }),
);

export function readFormat1(review: z.infer<typeof format1Schema>): RecordedReview {
  const { covered, entries, marks, findings, dismissal } = review;
  const byId = new Map(findings.map((finding) => [finding.id, finding]));
  const reports = marks.flatMap(({ id, state, side, anchor }) => {
    const finding = byId.get(id);
    return state === 'open' && finding ? { id, version: side, anchor, finding: toFinding(finding) } : [];
  });
  // The record does not say which edits made a fix, so the fix rests on all of its files as they were.
  const fixed = marks.filter(({ state }) => state === 'fixed');
  const files = [
    ...entries.map(({ path, to }) => ({ path, version: to })),
    ...fixed.flatMap(({ path, side }) => (path ? { path, version: side } : [])),
  ];
  return {
    ...readCommon(review),
    covered,
    entries,
    cause: reports.length > 0 ? entries.map((entry) => ({ ...entry, snippets: [] })) : [],
    reports,
    confirmed: [],
    inherited: marks.filter(({ state }) => state === 'inherited').map(({ id }) => id),
    unanswered: [],
    fix:
      fixed.length > 0
        ? {
            findings: fixed.map(({ id }) => id),
            titles: null,
            upholds: [],
            files: files.map((file) => ({ ...file, lines: null })),
          }
        : null,
    dismissal,
  };
}
