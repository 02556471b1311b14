import { unshownPaths } from '../coverage/native-output.js';
import { findFlaw } from '../gate/judge.js';
import type { Rubric } from '../prompt/engine.js';
import type { Part, Plan } from '../prompt/plan.js';
import type { Answer } from '../schema/answer.js';
import { Problem } from '../schema/reasons.js';
import { nameSome } from '../util/words.js';
import { askInline } from './ask-inline.js';
import type { Call, Calls } from './calls.js';
import type { FinishedParts } from './finished-parts.js';
import { combineReplies, emptyReply, type Reply } from './reply.js';

const reviewer = 'native' as const;

/** Runs Codex's own reviewer. If that gives no usable verdict, an inline run replaces it. */
export async function askNative(plan: Plan, calls: Calls, finished: FinishedParts): Promise<Reply> {
  const { replacement } = plan;
  // Only a change of one part goes to the native reviewer.
  const part = plan.parts[0] as Part;
  const hasOtherReviewers = plan.reviewers.length > 1;
  const replaceWith = async (rubric: Rubric, why: string, replaced: Answer[]): Promise<Reply> => {
    const notes = [`The native run was replaced by an inline one. ${why}`];
    return combineReplies([{ ...emptyReply, replaced, notes }, await askInline(plan, rubric, calls, finished)]);
  };

  const stored = finished.find(part, reviewer);
  if (stored) {
    const attempt = { failure: null, answer: stored.answer, earlier: [], reviewer };
    return { ...emptyReply, attempts: [attempt], model: stored.model, reused: 1 };
  }
  if (replacement && finished.wasTooLarge(part, reviewer))
    return replaceWith(replacement, 'The last one gave no usable verdict.', []);

  const call = await calls.send({ kind: 'native', guidance: plan.guidance }, reviewer);
  const { failure, answer, model } = call;
  const hasOverflowed = failure?.reason === 'context_overflow';
  if (hasOverflowed || call.wasTooSlow) {
    finished.markTooLarge(part, reviewer);
    finished.markTooLarge(part, replacement ?? 'review');
  }

  const attempt = { failure, answer, earlier: [], unshown: findUnshown(part, call), reviewer };
  const reply = { ...emptyReply, attempts: [attempt], model };
  const flaw = failure ?? (answer.form === 'empty' ? new Problem('empty_output') : findFlaw(attempt, []));
  if (flaw || hasOtherReviewers) await calls.saveEarly(answer, part);
  if (!flaw) {
    calls.markPartDone();
    if (hasOtherReviewers) finished.keep(part, reviewer, call);
    return reply;
  }

  // A failed login or a dead network would fail the inline run as well.
  const wouldFailAgain = calls.signal.aborted || (failure !== null && !hasOverflowed);
  if (!replacement || wouldFailAgain) return reply;
  // If another reviewer fails and the run is repeated, this mark makes it skip straight to the replacement's answer.
  if (hasOtherReviewers) finished.markTooLarge(part, reviewer);
  return replaceWith(replacement, flaw.message, [answer]);
}

// The native reviewer fetches the diff itself, so we check that its commands printed every changed line.
function findUnshown(part: Part, { outputs }: Call): Problem | undefined {
  const paths = unshownPaths(part.pieces, outputs);
  if (paths.length === 0) return undefined;
  const message = `The reviewer's commands never showed all of ${nameSome(paths)}.`;
  return new Problem('not_covered', message, 'Run again with --engine inline.');
}
