// Scripted reviewers. None reads the code: each says what the scenario needs it to say.
import type { Answer, Report } from '../../../lib/schema/answer.js';
import type { Finding } from '../../../lib/schema/result.js';

/** Gets the earlier findings that are open. Whatever it leaves out is as in a complete answer that finds nothing. */
export type Reviewer = (earlier: Finding[]) => Partial<Answer>;

/** Finds nothing, and says nothing about earlier findings. */
export const silent: Reviewer = () => ({});

export const callsFixed: Reviewer = (earlier) => ({
  judgements: earlier.map(({ id }) => ({ id, state: 'fixed', note: '' })),
});

export const callsOpen: Reviewer = (earlier) => ({
  judgements: earlier.map(({ id }) => ({ id, state: 'open', note: '' })),
});

/** Reports one finding, by default a P1. */
export function reports(path: string, line: number, details: Partial<Report> = {}): Reviewer {
  const report: Report = {
    priority: 1,
    title: 'Something is wrong',
    body: 'It breaks.',
    path,
    line_start: line,
    line_end: line,
    confidence: null,
    seen_by: [],
    patch_incorrect: true,
    ...details,
  };
  return () => ({ reports: [report], incorrect: true });
}
