import { addExcerpts } from '../change/excerpts.js';
import { readFaultedPatches } from '../change/shown.js';
import { tryGit } from '../git/run.js';
import { expand, listRounds } from '../log/expand.js';
import { openLog } from '../log/log.js';
import { openCheckout } from '../run/checkout.js';
import type { Caller } from '../schema/options.js';
import type { Patch } from '../schema/patch.js';
import type { LogRecord } from '../schema/record.js';
import type { Result } from '../schema/result.js';
import { withScratch } from '../state/scratch.js';

/** What the page shows beside a result: the masked diff of the faulted files, and the rounds that led here. */
export async function illustrate(result: Result, caller: Caller): Promise<{ patches: Patch[]; rounds: LogRecord[] }> {
  const { change } = result;
  if (change === null) return { patches: [], rounds: [] };
  const { repository, project } = await openCheckout(caller);
  const log = openLog(project);
  const patches = await withScratch(project.home, (scratch) =>
    readFaultedPatches(repository, change, result.findings, scratch),
  );
  return { patches, rounds: expand(log, listRounds(log, result.id)).filter(({ review }) => !review.reused) };
}

/** The result with the source lines of its findings, where its content is still stored. */
export async function withExcerpts(result: Result, caller: Caller): Promise<Result> {
  if (result.change === null) return result;
  const { repository } = await openCheckout(caller);
  return {
    ...result,
    findings: await addExcerpts(repository, result.change.tree, result.findings).catch(() => result.findings),
  };
}

/** The current folder, from the repository's root. */
export async function findFolder({ cwd = '.', env = process.env }: Caller): Promise<string> {
  return (await tryGit({ root: cwd, env }, ['rev-parse', '--show-prefix'])).stdout.toString().replace(/\n$/, '');
}
