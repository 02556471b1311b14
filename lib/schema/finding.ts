import * as z from 'zod';

export const thresholdSchema = z.enum(['auto', 'P0', 'P1', 'P2', 'P3']);

export const dismissalSchema = z.object({
  by: z.string(),
  at: z.string(),
  reason: z.string(),
  source: z
    .literal('comment')
    .optional()
    .describe('Set if it was given in a comment. Otherwise `by` is self-declared.'),
  agent: z.string().optional().describe('The coding agent that gave it, in the name of `by`.'),
  signer: z.string().optional().describe('The listed key that signed it.'),
});

export const reviewerSchema = z.enum(['native', 'review', 'challenge', 'callers']);

export const findingSchema = z.lazy(() =>
  z.object({
    id: z.string().describe('Stays the same from round to round.'),
    priority: z.int().min(0).max(3).nullable().describe('0 is the most severe. Null: the reviewer gave none.'),
    title: z.string(),
    body: z.string(),
    also: z.array(z.object({ title: z.string(), body: z.string() })).describe('The same defect in other words.'),
    path: z.string().nullable().describe("Relative to the repository's root."),
    line_start: z.int().nullable(),
    line_end: z.int().nullable(),
    confidence: z.number().nullable(),
    seen_by: z.array(reviewerSchema).describe('The reviewers that reported it.'),
    state: z.enum(['open', 'fixed', 'dismissed']),
    in_doubt: z.boolean().describe('It is open, but the content has changed and no reviewer has judged it since.'),
    patch_incorrect: z.boolean().describe('The latest verdict on this finding is that the patch is incorrect.'),
    blocking: z.boolean().describe("It is open, and fails the gate under this result's `fail_on`."),
    new: z.boolean().describe('First reported in this run.'),
    dismissal: dismissalSchema.nullable(),
    ended_dismissal: dismissalSchema
      .extend({ why: z.enum(['lines_changed', 'more_severe', 'reopened']) })
      .optional()
      .describe('It is open again after this dismissal. `reopened`: the reviewer found that its reason became untrue.'),
    fix_edited: z
      .boolean()
      .optional()
      .describe('It is in doubt only because a fix that a reviewer had confirmed was edited since.'),
    excerpt: z
      .object({ start: z.int(), lines: z.array(z.string()) })
      .optional()
      .describe('From `findings`: its lines, masked.'),
  }),
);

export type Finding = z.infer<typeof findingSchema>;
export type ReviewerName = z.infer<typeof reviewerSchema>;
export type Threshold = z.infer<typeof thresholdSchema>;

export function isBlocking(finding: Finding, threshold: Threshold | null): boolean {
  return finding.state === 'open' && !finding.in_doubt && isSevereEnough(finding, threshold);
}

export function isSevereEnough(
  { priority, patch_incorrect }: Pick<Finding, 'priority' | 'patch_incorrect'>,
  threshold: Threshold | null,
): boolean {
  if (threshold === null || priority === null) return false;
  // Real reviewers give half of the serious bugs that they find a P2, and then call the patch incorrect.
  if (threshold === 'auto') return priority <= (patch_incorrect ? 2 : 1);
  return priority <= Number(threshold[1]);
}

/** All that reviewers said of a finding. */
export function bodyOf({ body, also }: Finding): string {
  return [body, ...also.map((words) => `Also reported as: ${words.title.replace(/\.$/, '')}. ${words.body}`.trim())]
    .filter(Boolean)
    .join('\n\n');
}

export function placeOf({ path, line_start }: Pick<Finding, 'path' | 'line_start'>): string {
  if (path === null) return 'no location';
  return line_start === null ? path : `${path}:${line_start}`;
}

/** Sorts the most severe first. */
export function bySeverity(a: Pick<Finding, 'priority'>, b: Pick<Finding, 'priority'>): number {
  return (a.priority ?? 4) - (b.priority ?? 4);
}

/** Sorts what blocks first, then what is in doubt, advice, dismissed and fixed. Within each, the most severe is first. */
export function byUrgency(a: Finding, b: Finding): number {
  const rank = ({ state, blocking, in_doubt, fix_edited }: Finding): number =>
    [blocking, in_doubt && !fix_edited, state === 'open', state === 'dismissed', true].indexOf(true);
  return rank(a) - rank(b) || bySeverity(a, b);
}

export function nameDismisser({ by, agent }: { by: string; agent?: string }): string {
  return agent ? `an agent (${agent}) for ${by}` : by;
}
