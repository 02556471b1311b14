import { setMaxListeners } from 'node:events';
import pMap from 'p-map';
import * as z from 'zod';
import { type Attempt, type Evidence, findFlaw } from '../assess/verdict.js';
import { emptyAnswer } from '../codex/answers.js';
import { type Call, type Run, runCodex } from '../codex/run.js';
import { price } from '../config/prices.js';
import { openJsonStore } from '../log/json-store.js';
import { instructions } from '../prompt/prompts.js';
import { type Answer, answerSchema } from '../schema/answer.js';
import { toProblem } from '../schema/reasons.js';
import type { Usage } from '../schema/result.js';
import { digest } from '../util/digest.js';
import { count } from '../util/words.js';
import { cleanAnswer, cleanFailure } from './clean.js';
import type { Prepared } from './prepare.js';
import type { Request } from './request.js';
import type { Session } from './session.js';

/** What came back from Codex for a whole change. */
export interface Outcome extends Pick<Evidence, 'attempts' | 'coverage'> {
  engine: 'native' | 'inline';
  /** The findings of a native run that was replaced. They were reported, so they stay. */
  kept: Answer[];
  usages: (Usage | null)[];
  model: string | null;
  /** Drops the finished parts, once the log has the run. */
  forgetParts: () => void;
}

const partSchema = z.object({ answer: answerSchema, model: z.string().nullable() });
export const blindNote =
  "Codex's sandbox could not start here, so the reviewer could read nothing beyond the diff. Run `codex-review doctor`.";

/** Sends the parts, several at once. Each that finishes is kept, so that a second run pays only for the rest. */
export async function runInline(session: Session, request: Request, prepared: Prepared, call: Call): Promise<Outcome> {
  const { job, project, change, config } = session;
  const { parts } = prepared;
  const finished = openJsonStore(project, 'parts', partSchema);
  const names = parts.map((part) => digest([request.question.key, change.key, part.key]));
  const halt = new AbortController();
  const signal = AbortSignal.any([job.signal, halt.signal]);
  setMaxListeners(0, signal);
  const runs: Run[] = [];
  let model: string | null = null;
  let done = 0;
  const tellProgress = (): void => {
    const what = prepared.fixBase
      ? 'the edits since the last review'
      : `${count(change.entries.length, 'file')} against ${change.base.name}`;
    job.tell({
      kind: 'step',
      text: `reviewing ${what}${parts.length > 1 ? `: ${done}/${parts.length} parts done` : ''}`,
    });
  };

  const ask = async (index: number): Promise<Attempt> => {
    const { earlier, prompt } = parts[index] as Prepared['parts'][number];
    const name = names[index] as string;
    const known = finished.read(name);
    model ??= known?.model ?? null;
    if (known) return { failure: null, answer: known.answer, earlier };

    const run = await runCodex(
      { kind: 'inline', instructions: instructions[request.mode], prompt: prompt() },
      { ...call, signal },
    );
    runs.push({ ...run, outputs: [] });
    model ??= run.model;
    const attempt = {
      failure: await cleanFailure(run.failure),
      answer: await cleanAnswer(run.answer, session, prepared),
      earlier,
    };
    if (attempt.failure && ['auth', 'quota'].includes(attempt.failure.reason)) halt.abort(attempt.failure);
    const calledFixed = attempt.answer.judgements.filter(({ state }) => state === 'fixed');
    const isSound = !attempt.failure && !findFlaw(attempt, calledFixed);
    if (parts.length > 1 && isSound) finished.write(name, { answer: attempt.answer, model: run.model });
    return attempt;
  };

  tellProgress();
  const attempts = await pMap(
    parts.keys(),
    async (index) => {
      // Whatever one part throws, the others must end before the run does.
      const attempt = await ask(index).catch((error) => ({
        failure: toProblem(error),
        answer: emptyAnswer,
        earlier: [],
      }));
      done += Number(!attempt.failure);
      if (parts.length > 1 && !attempt.failure) tellProgress();
      return attempt;
    },
    { concurrency: request.options.jobs ?? config.jobs },
  );

  if (runs.length < parts.length)
    job.known.notes.push(`${parts.length - runs.length} of ${parts.length} parts were answered in an earlier run.`);
  if (parts.length > 1 && done < parts.length)
    job.known.notes.push(`${done} of ${parts.length} parts finished. The next run sends only the rest.`);
  if (runs.some((run) => run.sandboxFailed) && !job.known.notes.includes(blindNote)) job.known.notes.push(blindNote);
  return {
    engine: 'inline',
    // What stopped the whole run outranks what one part met.
    attempts: attempts.map((attempt) =>
      attempt.failure && signal.aborted ? { ...attempt, failure: toProblem(signal.reason) } : attempt,
    ),
    coverage: 'shown',
    kept: [],
    usages: runs.map((run) => run.tokens && price(run.tokens, run.model, config.prices)),
    model,
    forgetParts: () => names.forEach(finished.remove),
  };
}
