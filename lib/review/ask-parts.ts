import * as z from 'zod';
import { emptyAnswer } from '../codex/answers.js';
import type { Task } from '../codex/command.js';
import type { Run } from '../codex/run.js';
import { unshownPaths } from '../coverage/native-output.js';
import { type Attempt, findFlaw } from '../gate/judge.js';
import type { Rubric } from '../prompt/engine.js';
import { halvePart, type Part, type Plan } from '../prompt/plan.js';
import { instructionsFor } from '../prompt/prompts.js';
import type { Reviewer } from '../reviewer/reviewer.js';
import type { Job } from '../run/context.js';
import { type Answer, answerSchema } from '../schema/answer.js';
import { Problem, toProblem } from '../schema/reasons.js';
import type { ReviewerName } from '../schema/result.js';
import type { JsonStore } from '../state/json-store.js';
import type { Project } from '../state/project.js';
import { digest } from '../util/digest.js';
import { nameSome } from '../util/words.js';

export interface Inquiry {
  job: Job;
  project: Project;
  reviewer: Reviewer;
  plan: Plan;
  /** Names the question and the change. Finished parts are kept under it. */
  key: string;
  /** Whether parts that an earlier run finished may stand. */
  reusesParts: boolean;
  jobs: number;
  /** Makes an answer fit to store. */
  clean: (answer: Answer) => Promise<Answer>;
}

// `answer` is null for a part that has to be sent in halves.
export const partSchema = z.object({ answer: answerSchema.nullable(), model: z.string().nullable() });

interface Asking extends Inquiry {
  store: JsonStore<z.infer<typeof partSchema>>;
  call: (task: Task, reviewer: ReviewerName) => Promise<Run>;
  onDone: () => void;
}

/** An attempt, with what led up to it. */
export interface Reply {
  attempts: (Attempt & { reviewer: ReviewerName })[];
  /** Answers that were asked for again. They prove nothing, but their findings were reported, so they stay. */
  replaced: Answer[];
  model: string | null;
  notes: string[];
  /** The names of the stored parts. */
  stored: string[];
  reused: number;
}

const noReply: Reply = { attempts: [], replaced: [], model: null, notes: [], stored: [], reused: 0 };

// A native run that gives no usable verdict is replaced by an inline one.
export async function askNative(asking: Asking): Promise<Reply> {
  const { plan, job, store } = asking;
  const { replacement } = plan;
  const part = plan.parts[0] as Part;
  const name = nameOf(asking, part, 'native');
  const replace = async (rubric: Rubric, why: string, replaced: Answer[]): Promise<Reply> =>
    join([
      { ...noReply, replaced, notes: [`The native run was replaced by an inline one. ${why}`] },
      await askParts(asking, rubric),
    ]);
  const known = store.read(name);
  if (known?.answer && asking.reusesParts) return reuseReply(known.answer, known.model, name, 'native', []);
  if (replacement && known?.answer === null)
    return replace(replacement, 'The last one did not get through the whole change.', []);

  const started = Date.now();
  const run = await asking.call({ kind: 'native', guidance: plan.guidance }, 'native');
  const unshown = unshownPaths(part.pieces, run.outputs);
  const unread =
    unshown.length > 0
      ? new Problem(
          'not_covered',
          `The reviewer's commands never showed all of ${nameSome(unshown)}.`,
          'Run again with --engine inline.',
        )
      : undefined;
  const attempt = { failure: failureOf(run), answer: run.answer, earlier: [], unread, reviewer: 'native' as const };
  const isTooLong = attempt.failure?.reason === 'context_overflow';
  if (isTooLong || usedUpTheTime(run, started, job)) {
    for (const reviewer of ['native', replacement ?? 'review'] as const) markForHalving(asking, part, reviewer);
  }

  const flaw = attempt.failure ?? (run.answer.form === 'empty' ? new Problem('empty_output') : findFlaw(attempt, []));
  if (!flaw) asking.onDone();
  if (!flaw && plan.reviewers.length > 1) store.write(name, { answer: run.answer, model: run.model });
  // A failed login or a dead network would fail the second run as well.
  if (!flaw || !replacement || job.signal.aborted || (attempt.failure && !isTooLong))
    return { ...noReply, attempts: [attempt], model: run.model, stored: [name] };
  if (plan.reviewers.length > 1) markForHalving(asking, part, 'native');
  return replace(replacement, flaw.message, [run.answer]);
}

export async function askParts(asking: Asking, rubric: Rubric): Promise<Reply> {
  const replies = asking.plan.parts.map(async (part) => {
    const reply = await askPart(asking, part, rubric);
    if (reply.attempts.every(({ failure }) => !failure)) asking.onDone();
    return reply;
  });
  return join(await Promise.all(replies));
}

// Each part that finishes is kept, so that a second run pays only for the rest.
async function askPart(asking: Asking, part: Part, reviewer: Rubric): Promise<Reply> {
  const { store, plan } = asking;
  const name = nameOf(asking, part, reviewer);
  const earlier = part.earlier.filter(({ state }) => state === 'open').map(({ id }) => id);
  const askHalves = async (halves: Part[], replaced: Answer[]): Promise<Reply> =>
    join([{ ...noReply, replaced }, ...(await Promise.all(halves.map((half) => askPart(asking, half, reviewer))))]);

  try {
    const known = store.read(name);
    if (known?.answer && asking.reusesParts) return reuseReply(known.answer, known.model, name, reviewer, earlier);
    const halves = known?.answer === null ? halvePart(part) : null;
    if (halves) return await askHalves(halves, []);

    let started = 0;
    const prompt = (): string => {
      started = Date.now();
      return plan.write(part);
    };
    const run = await asking.call(
      { kind: 'inline', instructions: instructionsFor(reviewer, plan.access), prompt },
      reviewer,
    );
    const attempt = { failure: failureOf(run), answer: run.answer, earlier, reviewer };
    const smaller = attempt.failure?.reason === 'context_overflow' ? halvePart(part) : null;
    if (smaller || usedUpTheTime(run, started, asking.job)) markForHalving(asking, part, reviewer);
    if (smaller) return await askHalves(smaller, [run.answer]);

    const calledFixed = run.answer.judgements.filter(({ state }) => state === 'fixed').map(({ id }) => id);
    const isOnlyCall = plan.parts.length * plan.reviewers.length === 1 && part.halvings === 0;
    if (!isOnlyCall && !attempt.failure && !findFlaw(attempt, calledFixed))
      store.write(name, { answer: run.answer, model: run.model });
    return { ...noReply, attempts: [attempt], model: run.model, stored: [name] };
  } catch (error) {
    // Whatever one part throws, the others must end before the run does.
    return { ...noReply, attempts: [{ failure: toProblem(error), answer: emptyAnswer, earlier, reviewer }] };
  }
}

function reuseReply(
  answer: Answer,
  model: string | null,
  name: string,
  reviewer: ReviewerName,
  earlier: string[],
): Reply {
  return { ...noReply, attempts: [{ failure: null, answer, earlier, reviewer }], model, stored: [name], reused: 1 };
}

function failureOf({ failure, compacted }: Run): Problem | null {
  const cut = 'Codex compacted the conversation, so the reviewer no longer had the whole change.';
  return failure ?? (compacted ? new Problem('context_overflow', cut) : null);
}

// A part that only got its turn near the deadline is not too large.
function usedUpTheTime({ failure, threadId }: Run, started: number, job: Job): boolean {
  const begun = Date.parse(job.startedAt);
  return failure?.reason === 'timeout' && threadId !== null && started - begun < (job.deadline() - begun) * 0.75;
}

function markForHalving(asking: Asking, part: Part, reviewer: ReviewerName): void {
  asking.store.write(nameOf(asking, part, reviewer), { answer: null, model: null });
}

function nameOf({ key, plan }: Asking, part: Part, reviewer: ReviewerName): string {
  return digest([
    key,
    reviewer === 'native' ? reviewer : instructionsFor(reviewer, plan.access),
    part.pieces,
    part.halvings,
  ]);
}

export function join(replies: Reply[]): Reply {
  return {
    attempts: replies.flatMap(({ attempts }) => attempts),
    replaced: replies.flatMap(({ replaced }) => replaced),
    model: replies.find(({ model }) => model)?.model ?? null,
    notes: replies.flatMap(({ notes }) => notes),
    stored: replies.flatMap(({ stored }) => stored),
    reused: replies.reduce((total, { reused }) => total + reused, 0),
  };
}
