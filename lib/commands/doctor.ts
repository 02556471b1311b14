import { type Codex, findCodex } from '../codex/binary.js';
import { probeSandbox, type Run, readLogin, runCodex } from '../codex/run.js';
import type { Config } from '../config/config.js';
import { gitVersion } from '../git/repository.js';
import { checkWritable, withScratch } from '../log/project.js';
import { cleanFailure } from '../review/clean.js';
import { loadConfig, openPlace, type Place } from '../review/workspace.js';
import type { Context } from '../schema/options.js';
import { Problem, toProblem } from '../schema/reasons.js';
import { withDeadline } from '../util/deadline.js';
import { isOlder } from '../util/version.js';

export interface Check {
  name: 'git' | 'state folder' | 'config' | 'codex' | 'sandbox' | 'login' | 'model';
  /** Null where a failure before it kept it from running. */
  ok: boolean | null;
  detail: string;
  fix: string | null;
}

const oldestGit = '2.34.0';
const sandboxFix =
  'On Linux, allow unprivileged user namespaces and check any `bwrap` on PATH; in a container, run it with a seccomp profile that permits them. Until then, reviews see only the diff.';

/** Checks everything that a review needs. Only the model check costs anything: one tiny request. */
export async function doctor({ cwd = process.cwd(), env = process.env, signal: interrupt }: Context): Promise<Check[]> {
  const signal = withDeadline(interrupt, 90);
  const checks: Check[] = [];
  const check = async <Value>(
    name: Check['name'],
    run: () => Promise<[Value, string]> | undefined,
  ): Promise<Value | undefined> => {
    try {
      const [value, detail] = (await run()) ?? [undefined, 'not checked, because of the failure above'];
      checks.push({ name, ok: value === undefined ? null : true, detail, fix: null });
      return value;
    } catch (error) {
      const problem = signal.aborted
        ? new Problem('timeout', 'The check did not finish.', 'Check the network, then run it again.')
        : toProblem(error);
      checks.push({ name, ok: false, detail: problem.message, fix: problem.next });
      return undefined;
    }
  };

  const hasGit = await check('git', async () => {
    const version = await gitVersion({ root: cwd, env, signal });
    if (isOlder(version, oldestGit))
      throw new Problem('git_failed', `git ${version} is too old.`, `Install git ${oldestGit} or later.`);
    return [true, version];
  });
  const place = await check('state folder', () => (hasGit ? checkState({ cwd, env, signal }) : undefined));
  const config = await check(
    'config',
    () => place && loadConfig(place, []).then((loaded): [Config, string] => [loaded, `fail_on is ${loaded.fail_on}`]),
  );
  const codex = await check('codex', async () => {
    const found = await findCodex(place?.root ?? cwd, env, signal);
    return [found, `${found.version} (${found.file})`];
  });
  await check('sandbox', () => codex && checkSandbox(codex, signal));

  const run = codex && place && (await askOnce(codex, place, config, signal));
  await check('login', () => codex && checkLogin(codex, run, signal));
  await check('model', () => (run && run.failure?.reason !== 'auth' ? checkModel(run) : undefined));
  return checks;
}

async function checkState(context: Context): Promise<[Place, string]> {
  const place = await openPlace(context);
  checkWritable(place.project, place.repository?.branch ?? null);
  return [place, place.project.folder];
}

async function checkSandbox(codex: Codex, signal: AbortSignal): Promise<[true, string]> {
  const failure = await probeSandbox(codex, signal);
  if (failure !== null) throw new Problem('codex_failed', `The sandbox does not start: ${failure}`, sandboxFix);
  return [true, 'starts, and runs git'];
}

async function askOnce(
  codex: Codex,
  { project }: Place,
  config: Config | undefined,
  signal: AbortSignal,
): Promise<Run> {
  const task = { kind: 'conversation', instructions: 'Answer in one word.', prompt: 'Say OK.' } as const;
  const call = { codex, model: config?.model, effort: 'low', hidden: [], signal, onProgress: () => {} };
  const run = await withScratch(project.home, (scratch) => runCodex(task, { ...call, scratch }));
  return { ...run, failure: await cleanFailure(run.failure) };
}

// Codex says "Not logged in" for a custom provider that works, so the request decides.
async function checkLogin(
  codex: Codex,
  run: Run | undefined,
  signal: AbortSignal,
): Promise<[true | undefined, string]> {
  if (run?.failure?.reason === 'auth') throw run.failure;
  const { loggedIn, said } = await readLogin(codex, signal);
  if (loggedIn) return [true, said];
  return run && !run.failure
    ? [true, 'the provider accepted the request']
    : [undefined, `not confirmed; Codex says: ${said}`];
}

async function checkModel({ failure, message, model }: Run): Promise<[true, string]> {
  if (failure || message.trim() === '') throw failure ?? new Problem('empty_output');
  return [true, `${model ?? 'the default model'} answered`];
}
