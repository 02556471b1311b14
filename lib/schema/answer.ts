import * as z from 'zod';
import { findingSchema } from './finding.js';

const lineRange = z.strictObject({ start: z.int(), end: z.int() });

/** What an inline run must answer: Codex's own review shape, with three more fields. */
export const inlineAnswerSchema = z.strictObject({
  findings: z.array(
    z.strictObject({
      title: z.string(),
      body: z.string(),
      confidence_score: z.number(),
      priority: z.int(),
      code_location: z.strictObject({ absolute_file_path: z.string(), line_range: lineRange }),
    }),
  ),
  prior_findings: z.array(
    z.strictObject({ id: z.string(), state: z.enum(['open', 'fixed', 'reopened']), note: z.string() }),
  ),
  overall_correctness: z.enum(['patch is correct', 'patch is incorrect']),
  overall_explanation: z.string(),
  overall_confidence_score: z.number(),
  complete: z.boolean(),
  recommendation: z.string(),
});

/** An answer as we read it, from either engine. */
export const answerSchema = z.object({
  // Only a structured answer can pass. Prose can still fail.
  form: z.enum(['empty', 'prose', 'structured']),
  reports: z.array(
    findingSchema.unwrap().omit({
      id: true,
      state: true,
      new: true,
      also: true,
      excerpt: true,
      in_doubt: true,
      blocking: true,
      dismissal: true,
      ended_dismissal: true,
      fix_edited: true,
    }),
  ),
  judgements: inlineAnswerSchema.shape.prior_findings,
  incorrect: z.boolean(),
  complete: z.boolean(),
  explanation: z.string(),
  recommendation: z.string(),
});

export type Answer = z.infer<typeof answerSchema>;

/** A finding as the reviewer gave it, before it has an id and a state. */
export type Report = Answer['reports'][number];
