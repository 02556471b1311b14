import { randomBytes } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { inspect } from 'node:util';
import type { Context, Environment, Progress } from '../schema/options.js';
import { Problem, toProblem } from '../schema/reasons.js';
import { createResult, type Result, type Verdict, verdictOf } from '../schema/result.js';
import { isWithin, stateHome } from '../util/files.js';

/** One call of a command, from its start to its result. */
export interface Job {
  id: string;
  cwd: string;
  env: Environment;
  /** Aborts with a `Problem`: the caller's interrupt, or the deadline. */
  signal: AbortSignal;
  startedAt: string;
  tell: (progress: Progress) => void;
  /** Counted from the start of the job. */
  setDeadline: (seconds: number) => void;
  /** When the run must have ended, in milliseconds. */
  deadline: () => number;
  result: (fields: Verdict & Partial<Result>) => Result;
  /** The result for something that was thrown, with what was known by then. */
  failure: (error: unknown, facts?: Partial<Result>) => Result;
}

export function createId(): string {
  return randomBytes(6).toString('hex');
}

/** Never rejects: whatever goes wrong becomes a result that is not a PASS. */
export async function runJob(
  mode: Result['mode'],
  context: Context,
  work: (job: Job) => Promise<Result>,
  id: string = createId(),
): Promise<Result> {
  const started = Date.now();
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  const interrupt = (): void => controller.abort(new Problem('interrupted'));
  if (context.signal?.aborted) interrupt();
  context.signal?.addEventListener('abort', interrupt);
  let timer: NodeJS.Timeout | undefined;
  let endsAt = Number.POSITIVE_INFINITY;

  const job: Job = {
    id,
    cwd: resolve(context.cwd ?? '.'),
    env: context.env ?? process.env,
    signal: controller.signal,
    startedAt: new Date(started).toISOString(),
    tell: (progress) => context.onProgress?.(progress),
    setDeadline: (seconds) => {
      clearTimeout(timer);
      endsAt = started + seconds * 1000;
      timer = setTimeout(
        () => controller.abort(new Problem('timeout', `The deadline of ${seconds} s passed.`)),
        endsAt - Date.now(),
      );
    },
    deadline: () => endsAt,
    result: (fields) => createResult({ id, mode, ...fields, duration_ms: Date.now() - started }),
    // An interrupt reaches git too, whose failure is then only a symptom.
    failure: (error, facts) =>
      job.result({
        ...facts,
        ...verdictOf(explainError(controller.signal.aborted ? controller.signal.reason : error, job)),
      }),
  };
  try {
    return await work(job);
  } catch (error) {
    return job.failure(error);
  } finally {
    clearTimeout(timer);
    context.signal?.removeEventListener('abort', interrupt);
  }
}

/** The problem behind whatever was thrown. With CODEX_REVIEW_DEBUG set, the stack of a crash goes to stderr. */
export function explainError(error: unknown, { env, cwd }: Pick<Job, 'env' | 'cwd'>): Problem {
  const home = stateHome(env, cwd);
  const spellings = [home, existsSync(home) ? realpathSync.native(home) : home];
  const problem = toProblem(error, (path) =>
    spellings.some((folder) => isWithin(resolve(path), folder) || isWithin(folder, resolve(path))),
  );
  if (env.CODEX_REVIEW_DEBUG && problem.cause) process.stderr.write(`${inspect(problem.cause)}\n`);
  return problem;
}

export function splitInput<Options extends object>(input: Options & Context): [Omit<Options, keyof Context>, Context] {
  const { cwd, env, signal, onProgress, ...options } = input;
  return [options, { cwd, env, signal, onProgress }];
}
