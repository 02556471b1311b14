import { randomBytes } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { resolve } from 'node:path';
import type { Context, Environment, Progress } from '../schema/options.js';
import { Problem, toProblem } from '../schema/reasons.js';
import { createResult, type Result, type Verdict, verdictOf } from '../schema/result.js';

/** One call of a mode, from its start to its result. */
export interface Job {
  cwd: string;
  env: Environment;
  /** Aborts with a `Problem`: the caller's interrupt, or the deadline. */
  signal: AbortSignal;
  startedAt: string;
  /** What is known so far, which a failure reports too. */
  known: Partial<Result> & Pick<Result, 'id' | 'mode' | 'notes'>;
  tell: (progress: Progress) => void;
  /** Counted from the start of the job. */
  setDeadline: (seconds: number) => void;
  /** When the run must have ended, in milliseconds. */
  deadline: () => number;
  result: (fields: Verdict & Partial<Result>) => Result;
  /** The result for something that was thrown. */
  failure: (error: unknown) => Result;
}

export function createId(): string {
  return randomBytes(6).toString('hex');
}

/** Never rejects: whatever goes wrong becomes a result that is not a PASS. */
export async function runJob(
  mode: Result['mode'],
  context: Context,
  work: (job: Job) => Promise<Result>,
): Promise<Result> {
  const started = Date.now();
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  const interrupt = (): void => controller.abort(new Problem('interrupted'));
  if (context.signal?.aborted) interrupt();
  context.signal?.addEventListener('abort', interrupt);
  let deadline: NodeJS.Timeout | undefined;
  let endsAt = Number.POSITIVE_INFINITY;

  const job: Job = {
    cwd: resolve(context.cwd ?? '.'),
    env: context.env ?? process.env,
    signal: controller.signal,
    startedAt: new Date(started).toISOString(),
    known: { id: createId(), mode, notes: [] },
    tell: (progress) => context.onProgress?.(progress),
    setDeadline: (seconds) => {
      clearTimeout(deadline);
      const expire = (): void => controller.abort(new Problem('timeout', `The deadline of ${seconds} s passed.`));
      endsAt = started + seconds * 1000;
      deadline = setTimeout(expire, endsAt - Date.now());
    },
    deadline: () => endsAt,
    result: (fields) => createResult({ ...job.known, ...fields, duration_ms: Date.now() - started }),
    // An interrupt reaches git too, whose failure is then only a symptom.
    failure: (error) => job.result(verdictOf(toProblem(controller.signal.aborted ? controller.signal.reason : error))),
  };
  try {
    return await work(job);
  } catch (error) {
    return job.failure(error);
  } finally {
    clearTimeout(deadline);
    context.signal?.removeEventListener('abort', interrupt);
  }
}

/** Separates a library call's context from its options. */
export function splitInput<Options>(input: Options & Context): [Omit<Options, keyof Context>, Context] {
  const { cwd, env, signal, onProgress, ...options } = input;
  return [options, { cwd, env, signal, onProgress }];
}
