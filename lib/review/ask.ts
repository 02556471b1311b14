import { setMaxListeners } from 'node:events';
import * as z from 'zod';
import { unshownPaths } from '../assess/shown.js';
import { type Attempt, findFlaw } from '../assess/verdict.js';
import { emptyAnswer } from '../codex/answers.js';
import type { Run, Task } from '../codex/run.js';
import { createThrottle } from '../codex/throttle.js';
import { type JsonStore, openJsonStore } from '../log/json-store.js';
import type { Project } from '../log/project.js';
import { halvePart, type Part, type Plan } from '../prompt/plan.js';
import { type Answer, answerSchema } from '../schema/answer.js';
import { Problem, type Reason, toProblem } from '../schema/reasons.js';
import { digest } from '../util/digest.js';
import { nameSome } from '../util/words.js';
import type { Job } from './job.js';
import type { Reviewer } from './reviewer.js';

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

/** What came back from Codex for a whole change. */
export interface Outcome {
  engine: 'native' | 'inline';
  attempts: Attempt[];
  /** Answers that were asked for again. They prove nothing, but their findings were reported, so they stay. */
  replaced: Answer[];
  /** Every call that was made. */
  calls: Pick<Run, 'tokens' | 'model'>[];
  model: string | null;
  notes: string[];
  /** Drops the finished parts, once the log has the run. */
  forgetParts: () => void;
}

// `answer` is null for a part that has to be sent in halves.
const partSchema = z.object({ answer: answerSchema.nullable(), model: z.string().nullable() });

// These would end every other call in the same way.
const fatal: Reason[] = ['auth', 'quota', 'rate_limited', 'model_unavailable', 'codex_setup', 'sandbox_unavailable'];

interface Asking extends Inquiry {
  store: JsonStore<z.infer<typeof partSchema>>;
  call: (task: Task) => Promise<Run>;
}

/** An attempt, with what led up to it. */
interface Reply {
  attempts: Attempt[];
  replaced: Answer[];
  model: string | null;
  /** The names of the stored parts. */
  stored: string[];
  reused: number;
}

/** Puts the plan to Codex. A native run that gives no usable verdict is replaced by an inline one. */
export async function ask(inquiry: Inquiry): Promise<Outcome> {
  const { job, plan } = inquiry;
  const calls: Outcome['calls'] = [];
  const halt = new AbortController();
  const signal = AbortSignal.any([job.signal, halt.signal]);
  setMaxListeners(0, signal);
  const throttle = createThrottle(inquiry.jobs, signal, job.deadline);
  const call = async (task: Task): Promise<Run> => {
    const runs = await throttle(
      () => inquiry.reviewer.run(task, signal),
      (run) => {
        if (run.failure && fatal.includes(run.failure.reason)) halt.abort(run.failure);
      },
    );
    calls.push(...runs.map(({ tokens, model }) => ({ tokens, model })));
    const run = runs.at(-1) as Run;
    return { ...run, answer: await inquiry.clean(run.answer) };
  };
  const asking = { ...inquiry, call, store: openJsonStore(inquiry.project, 'parts', partSchema) };

  job.tell({ kind: 'step', text: `reviewing ${plan.subject}` });
  const native = plan.engine === 'native' ? await askNative(asking) : null;
  const isInline = native === null || native.replacedBecause !== undefined;
  const reply = join([...(native ? [native] : []), ...(isInline ? await askParts(asking) : [])]);
  const finished = reply.attempts.filter(({ failure }) => !failure).length;
  const notes = [
    native?.replacedBecause && `The native run was replaced by an inline one. ${native.replacedBecause.message}`,
    reply.reused > 0 && `${reply.reused} of ${reply.attempts.length} parts were answered in an earlier run.`,
    finished > 0 &&
      finished < reply.attempts.length &&
      `${finished} of ${reply.attempts.length} parts finished. The next run sends only the rest.`,
  ];
  return {
    engine: isInline ? 'inline' : 'native',
    // What stopped the whole run outranks what one part met.
    attempts: reply.attempts.map((attempt) =>
      attempt.failure && signal.aborted ? { ...attempt, failure: toProblem(signal.reason) } : attempt,
    ),
    replaced: reply.replaced,
    calls,
    model: reply.model,
    notes: notes.filter((note) => typeof note === 'string'),
    forgetParts: () => reply.stored.forEach(asking.store.remove),
  };
}

async function askNative(asking: Asking): Promise<Reply & { replacedBecause?: Problem }> {
  const { plan, job } = asking;
  const part = plan.parts[0] as Part;
  const reply = { attempts: [], replaced: [], model: null, stored: [], reused: 0 };
  if (!plan.isEngineForced && asking.store.read(nameOf(asking, part))?.answer === null)
    return { ...reply, replacedBecause: new Problem('timeout', 'The last one did not get through the whole change.') };

  const started = Date.now();
  const run = await asking.call({ kind: 'native', guidance: plan.guidance });
  const unshown = unshownPaths(part.pieces, run.outputs);
  const unread =
    unshown.length > 0
      ? new Problem(
          'not_covered',
          `The reviewer's commands never showed all of ${nameSome(unshown)}.`,
          'Run again with --engine inline.',
        )
      : undefined;
  const attempt = { failure: failureOf(run), answer: run.answer, earlier: [], unread };
  const isTooLong = attempt.failure?.reason === 'context_overflow';
  if (isTooLong || usedUpTheTime(run, started, job)) markForHalving(asking, part);

  // A failed login or a dead network would fail the second run as well.
  const flaw = attempt.failure ?? (run.answer.form === 'empty' ? new Problem('empty_output') : findFlaw(attempt, []));
  if (!flaw || plan.isEngineForced || job.signal.aborted || (attempt.failure && !isTooLong))
    return { ...reply, attempts: [attempt], model: run.model };
  return { ...reply, replaced: [run.answer], replacedBecause: flaw };
}

function askParts(asking: Asking): Promise<Reply[]> {
  const { job, plan } = asking;
  let done = 0;
  return Promise.all(
    plan.parts.map(async (part) => {
      const reply = await askPart(asking, part);
      if (plan.parts.length > 1 && reply.attempts.every(({ failure }) => !failure))
        job.tell({ kind: 'step', text: `reviewing ${plan.subject}: ${++done}/${plan.parts.length} parts done` });
      return reply;
    }),
  );
}

// Each part that finishes is kept, so that a second run pays only for the rest.
async function askPart(asking: Asking, part: Part): Promise<Reply> {
  const { store, plan } = asking;
  const name = nameOf(asking, part);
  const earlier = part.earlier.map(({ id }) => id);
  const reply: Reply = { attempts: [], replaced: [], model: null, stored: [name], reused: 0 };
  const askHalves = async (halves: Part[], replaced: Answer[]): Promise<Reply> =>
    join([{ ...reply, replaced }, ...(await Promise.all(halves.map((half) => askPart(asking, half))))]);

  try {
    const known = store.read(name);
    if (known?.answer && asking.reusesParts)
      return { ...reply, attempts: [{ failure: null, answer: known.answer, earlier }], model: known.model, reused: 1 };
    const halves = known?.answer === null ? halvePart(part) : null;
    if (halves) return await askHalves(halves, []);

    let started = 0;
    const prompt = (): string => {
      started = Date.now();
      return plan.write(part);
    };
    const run = await asking.call({ kind: 'inline', instructions: plan.instructions, prompt });
    const attempt = { failure: failureOf(run), answer: run.answer, earlier };
    if (usedUpTheTime(run, started, asking.job)) markForHalving(asking, part);
    const smaller = attempt.failure?.reason === 'context_overflow' ? halvePart(part) : null;
    if (smaller) {
      markForHalving(asking, part);
      return await askHalves(smaller, [run.answer]);
    }
    const calledFixed = run.answer.judgements.filter(({ state }) => state === 'fixed').map(({ id }) => id);
    const isOnlyPart = plan.parts.length === 1 && part.halvings === 0;
    if (!isOnlyPart && !attempt.failure && !findFlaw(attempt, calledFixed))
      store.write(name, { answer: run.answer, model: run.model });
    return { ...reply, attempts: [attempt], model: run.model };
  } catch (error) {
    // Whatever one part throws, the others must end before the run does.
    return { ...reply, attempts: [{ failure: toProblem(error), answer: emptyAnswer, earlier }] };
  }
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

function markForHalving(asking: Asking, part: Part): void {
  asking.store.write(nameOf(asking, part), { answer: null, model: null });
}

function nameOf({ key }: Asking, part: Part): string {
  return digest([key, part.pieces, part.halvings]);
}

function join(replies: Reply[]): Reply {
  return {
    attempts: replies.flatMap(({ attempts }) => attempts),
    replaced: replies.flatMap(({ replaced }) => replaced),
    model: replies.find(({ model }) => model)?.model ?? null,
    stored: replies.flatMap(({ stored }) => stored),
    reused: replies.reduce((total, { reused }) => total + reused, 0),
  };
}
