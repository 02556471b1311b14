import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { inspect } from 'node:util';
import type { Caller } from '../schema/options.js';
import { type Problem, toProblem } from '../schema/reasons.js';
import { createResult, type Result, type Verdict, verdictOf } from '../schema/result.js';
import { removeDamagedObjects } from '../state/objects.js';
import { isWithin, stateHome } from '../util/files.js';
import { type Context, withContext } from './context.js';

/** Runs a command. It never rejects: whatever goes wrong becomes a result that is not a PASS. */
export async function runCommand(
  mode: Result['mode'],
  caller: Caller,
  work: (context: Context) => Promise<Result>,
  id?: string,
): Promise<Result> {
  const attempt = (context: Context): Promise<Result> => work(context).catch((error) => buildFailure(context, error));
  const result = await withContext(mode, caller, attempt, id);
  // Git gives up on an object that a power cut has left half written. Without that object, it only takes a longer way.
  const home = stateHome(caller.env ?? process.env, caller.cwd ?? '.');
  const wasRepaired = result.reason === 'git_failed' && removeDamagedObjects(home) > 0;
  return wasRepaired ? withContext(mode, caller, attempt) : result;
}

/** Builds every command's result, from a verdict, these fields and what the context has collected. */
export function buildResult(context: Context, verdict: Verdict, fields: Partial<Result> = {}): Result {
  return createResult({
    id: context.id,
    mode: context.mode,
    ...verdict,
    ...context.facts,
    ...fields,
    notes: [...context.notes, ...(fields.notes ?? [])],
    duration_ms: Date.now() - context.startedAt,
  });
}

/** The result for something that was thrown. */
export function buildFailure(context: Context, error: unknown): Result {
  // An interrupt also stops git. Git's failure is then only a symptom.
  const cause = context.signal.aborted ? context.signal.reason : error;
  return buildResult(context, verdictOf(explainError(cause, context)));
}

/** The problem behind whatever was thrown. With CODEX_REVIEW_DEBUG set, the stack of a crash goes to stderr. */
export function explainError(error: unknown, { env, cwd }: Pick<Context, 'env' | 'cwd'>): Problem {
  const home = stateHome(env, cwd);
  const spellings = [home, existsSync(home) ? realpathSync.native(home) : home];
  const problem = toProblem(error, (path) =>
    spellings.some((folder) => isWithin(resolve(path), folder) || isWithin(folder, resolve(path))),
  );
  if (env.CODEX_REVIEW_DEBUG && problem.cause) process.stderr.write(`${inspect(problem.cause)}\n`);
  return problem;
}
