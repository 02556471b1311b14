// Scripted reviewers. None reads the code: each says what the scenario needs it to say.
import type { Answer, Report } from '../../../lib/schema/answer.js';
import type { Quote } from '../../../lib/schema/evidence.js';
import type { Finding } from '../../../lib/schema/finding.js';

/** Gets the earlier findings. Whatever it leaves out is as in a complete answer that finds nothing. */
export type Reviewer = (told: Finding[], quotes: Map<string, Quote>) => Partial<Answer>;

/** Finds nothing, and says nothing about earlier findings. */
export const silent: Reviewer = () => ({});

export const callsFixed = judging('open', 'fixed');
export const callsOpen = judging('open', 'open');
export const reopens = judging('dismissed', 'reopened');

/** Reports one finding, by default a P1. */
export function reports(path: string, line: number, details: Partial<Report> = {}): Reviewer {
  const report = createReport(path, line, details);
  return () => ({ reports: [report], incorrect: report.patch_incorrect });
}

export function createReport(path: string, line: number, details: Partial<Report>): Report {
  return {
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
}

/** One answer with all that these reviewers say. */
export function together(...reviewers: Reviewer[]): Reviewer {
  return (told, quotes) => {
    const answers = reviewers.map((reviewer) => reviewer(told, quotes));
    return {
      reports: answers.flatMap((answer) => answer.reports ?? []),
      judgements: answers.flatMap((answer) => answer.judgements ?? []),
      incorrect: answers.some((answer) => answer.incorrect),
    };
  };
}

function judging(current: Finding['state'], state: Answer['judgements'][number]['state']): Reviewer {
  return (told) => ({
    judgements: told.filter((finding) => finding.state === current).map(({ id }) => ({ id, state, note: '' })),
  });
}
