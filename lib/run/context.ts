import { randomBytes } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { resolve } from 'node:path';
import type { Caller, Environment, Progress } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import type { Result } from '../schema/result.js';

/** One call of a command, from its start to its result. */
export interface Context {
  id: string;
  mode: Result['mode'];
  cwd: string;
  env: Environment;
  /** Aborts with a `Problem`: the caller's interrupt, or the deadline. */
  signal: AbortSignal;
  /** In milliseconds, like `deadline`. */
  startedAt: number;
  deadline: () => number;
  /** The seconds are counted from the start of the command. */
  setDeadline: (seconds: number) => void;
  onProgress: (progress: Progress) => void;
  /** Runs the function when the command ends, however it ends. The last one that was added runs first. */
  defer: (cleanUp: () => unknown) => void;
  /** Fields for the result. Each step adds what it learns, so that a failure reports it too. */
  facts: Partial<Result>;
  notes: Set<string>;
}

export function createId(): string {
  return randomBytes(6).toString('hex');
}

/** Runs `work` with a new context, and cleans up after it. */
export async function withContext<Value>(
  mode: Result['mode'],
  caller: Caller,
  work: (context: Context) => Promise<Value>,
  id: string = createId(),
): Promise<Value> {
  const startedAt = Date.now();
  const cleanUps: (() => unknown)[] = [];
  let deadline = Number.POSITIVE_INFINITY;
  let timer: NodeJS.Timeout | undefined;

  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  const interrupt = (): void => controller.abort(new Problem('interrupted'));
  if (caller.signal?.aborted) interrupt();
  caller.signal?.addEventListener('abort', interrupt);

  const setDeadline = (seconds: number): void => {
    clearTimeout(timer);
    deadline = startedAt + seconds * 1000;
    const timeOut = (): void => controller.abort(new Problem('timeout', `The deadline of ${seconds} s passed.`));
    timer = setTimeout(timeOut, deadline - Date.now());
  };

  try {
    return await work({
      id,
      mode,
      cwd: resolve(caller.cwd ?? '.'),
      env: caller.env ?? process.env,
      signal: controller.signal,
      startedAt,
      deadline: () => deadline,
      setDeadline,
      onProgress: (progress) => caller.onProgress?.(progress),
      defer: (cleanUp) => cleanUps.unshift(cleanUp),
      facts: {},
      notes: new Set(),
    });
  } finally {
    // A temporary folder that cannot be removed must not replace the result. It is pruned later.
    for (const cleanUp of cleanUps)
      await Promise.resolve()
        .then(cleanUp)
        .catch(() => {});
    clearTimeout(timer);
    caller.signal?.removeEventListener('abort', interrupt);
  }
}

/** Separates a library call's options from what its caller supplies beside them. */
export function splitInput<Options extends object>(input: Options & Caller): [Omit<Options, keyof Caller>, Caller] {
  const { cwd, env, signal, onProgress, ...options } = input;
  return [options, { cwd, env, signal, onProgress }];
}
