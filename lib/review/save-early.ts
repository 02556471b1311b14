import { saveUnfinished } from '../log/unfinished.js';
import type { Part } from '../prompt/plan.js';
import { createId } from '../run/context.js';
import { buildRecord } from '../run/record.js';
import { buildResult } from '../run/result.js';
import type { Answer } from '../schema/answer.js';
import { Problem } from '../schema/reasons.js';
import { verdictOf } from '../schema/result.js';
import type { History } from './history.js';
import type { Prepared } from './prepare.js';
import type { Review } from './request.js';
import { settleRound } from './settle-round.js';

/** Saves findings as soon as a call reports them, in case the run is killed before it writes its record. */
export interface EarlySaves {
  save: (answer: Answer, part: Part) => Promise<void>;
  /** Call this once the run's own record is in the log. */
  remove: () => void;
}

export function openEarlySaves(review: Review, history: History, prepared: Prepared): EarlySaves {
  const { context, target } = review;
  const removers: (() => void)[] = [];

  const save = async (answer: Answer, { pieces }: Part): Promise<void> => {
    if (answer.reports.length === 0 || target.project.proposed) return;
    // Like an answer that was replaced, it adds its findings, but covers nothing and fixes nothing.
    const unfinished = new Problem(
      'interrupted',
      'This run has not finished. One of its parts reported these findings.',
    );
    const attempts = [{ failure: unfinished, answer, earlier: [], reviewer: 'review' as const }];
    const paths = new Set(pieces.map(({ path }) => path));
    const entries = prepared.entries.filter(({ path }) => paths.has(path));
    const { record } = await settleRound(review, history, { ...prepared, entries }, { attempts, replaced: [] });
    const findings = record.reports.map(({ finding }) => finding);
    const result = buildResult(context, verdictOf(unfinished), { ...prepared.facts, id: createId(), findings });
    removers.push(saveUnfinished(target.project, await buildRecord(context, target, result, { review: record })));
  };
  const remove = (): void => {
    for (const removeRecord of removers) removeRecord();
  };
  // If an early save fails, the answer must still reach the run's own record.
  return { save: (answer, part) => save(answer, part).catch(() => {}), remove };
}
