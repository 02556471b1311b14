import { emptyAnswer } from '../codex/answers.js';
import { findFlaw } from '../gate/judge.js';
import type { Rubric } from '../prompt/engine.js';
import { halvePart, type Part, type Plan } from '../prompt/plan.js';
import { instructionsFor } from '../prompt/prompts.js';
import { toProblem } from '../schema/reasons.js';
import type { Calls } from './calls.js';
import type { FinishedParts } from './finished-parts.js';
import { combineReplies, emptyReply, type Reply } from './reply.js';

/** Sends every part of the plan with one of our own rubrics. A part that is too large is sent again in halves. */
export async function askInline(plan: Plan, reviewer: Rubric, calls: Calls, finished: FinishedParts): Promise<Reply> {
  const instructions = instructionsFor(reviewer, plan.access, plan.isFixRound);

  const askPart = async (part: Part): Promise<Reply> => {
    const earlier = openIdsIn(part);
    const stored = finished.find(part, reviewer);
    if (stored) {
      const attempt = { failure: null, answer: stored.answer, earlier, reviewer };
      return { ...emptyReply, attempts: [attempt], model: stored.model, reused: 1 };
    }
    const knownHalves = finished.wasTooLarge(part, reviewer) ? halvePart(part) : null;
    if (knownHalves) return askAll(knownHalves);

    const call = await calls.send({ kind: 'inline', instructions, prompt: () => plan.write(part) }, reviewer);
    const { failure, answer, model } = call;
    const halves = failure?.reason === 'context_overflow' ? halvePart(part) : null;
    const isOnlyCall = plan.parts.length * plan.reviewers.length === 1 && part.halvings === 0 && !halves;
    if (!isOnlyCall) await calls.saveEarly(answer, part);
    if (halves || call.wasTooSlow) finished.markTooLarge(part, reviewer);
    if (halves) return combineReplies([{ ...emptyReply, replaced: [answer] }, await askAll(halves)]);

    const attempt = { failure, answer, earlier, reviewer };
    const calledFixed = answer.judgements.filter(({ state }) => state === 'fixed').map(({ id }) => id);
    if (!isOnlyCall && !failure && !findFlaw(attempt, calledFixed)) finished.keep(part, reviewer, call);
    return { ...emptyReply, attempts: [attempt], model };
  };

  // An error in one part must not end the run while other parts are still running, so it becomes that part's failure.
  const askSafely = (part: Part): Promise<Reply> =>
    askPart(part).catch((error) => {
      const attempt = { failure: toProblem(error), answer: emptyAnswer, earlier: openIdsIn(part), reviewer };
      return { ...emptyReply, attempts: [attempt] };
    });
  const askAll = async (parts: Part[]): Promise<Reply> => combineReplies(await Promise.all(parts.map(askSafely)));

  const replies = plan.parts.map(async (part) => {
    const reply = await askSafely(part);
    if (reply.attempts.every(({ failure }) => !failure)) calls.markPartDone();
    return reply;
  });
  return combineReplies(await Promise.all(replies));
}

function openIdsIn({ earlier }: Part): string[] {
  return earlier.filter(({ state }) => state === 'open').map(({ id }) => id);
}
