import { inspectCodex, locateCodex } from '../codex/binary.js';
import type { Launch } from '../codex/process.js';
import { type Run, readLogin } from '../codex/run.js';
import type { Config } from '../config/config.js';
import { gitVersion } from '../git/repository.js';
import { checkWritable, withScratch } from '../log/project.js';
import { explainError } from '../review/job.js';
import { type Material, type Reviewer, withReviewer } from '../review/reviewer.js';
import { loadConfig } from '../review/settings.js';
import { openPlace, type Place } from '../review/workspace.js';
import type { Context } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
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

/** Checks everything that a review needs. Only the model check costs anything: one tiny request. */
export async function doctor(
  { cwd = process.cwd(), env = process.env, signal: interrupt }: Context,
  withModel: boolean,
): Promise<Check[]> {
  const signal = withDeadline(interrupt, 90);
  const checks: Check[] = [];
  const check = async <Value>(
    name: Check['name'],
    run: () => Promise<[Value, string] | undefined> | undefined,
  ): Promise<Value | undefined> => {
    try {
      const [value, detail] = (await run()) ?? [undefined, 'not checked, because of the failure above'];
      checks.push({ name, ok: value === undefined ? null : true, detail, fix: null });
      return value;
    } catch (error) {
      const problem = signal.aborted
        ? new Problem('timeout', 'The check did not finish.', 'Check the network, then run it again.')
        : explainError(error, { cwd, env });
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
    () =>
      place &&
      loadConfig(place, env).then(({ config: loaded }): [Config, string] => [loaded, `fail_on is ${loaded.fail_on}`]),
  );
  const codex = await check('codex', async () => {
    // Away from the checkout, whose own Codex settings are not to be trusted.
    const found = await inspectCodex(locateCodex(place?.project.home ?? cwd, env), signal);
    return [found, `${found.version} (${found.file})`];
  });
  const job = { env, signal, tell: () => {} };
  const withCodex = <Value>(
    at: Place,
    material: Material,
    work: (reviewer: Reviewer) => Promise<Value>,
  ): Promise<Value> =>
    withScratch(at.project.home, (scratch) =>
      withReviewer(
        { job, place: at, read: config?.read ?? [], model: config?.model, effort: 'low', scratch },
        material,
        work,
      ),
    );
  await check('sandbox', async () => {
    if (config?.diff_only) return [true, 'not needed, because reviews see the diff only'];
    return (
      codex &&
      place &&
      withCodex(place, { kind: 'files', write: async () => {} }, async () => [true, 'the reviewer can read its copy'])
    );
  });
  if (!withModel) return checks;

  const task = { kind: 'conversation', instructions: 'Answer in one word.', prompt: 'Say OK.' } as const;
  const run = codex && place && (await withCodex(place, { kind: 'nothing' }, (reviewer) => reviewer.run(task, signal)));
  await check('login', () => codex && checkLogin(codex, run, signal));
  await check('model', () => (run && run.failure?.reason !== 'auth' ? checkModel(run) : undefined));
  return checks;
}

async function checkState(context: Context): Promise<[Place, string]> {
  const place = await openPlace(context);
  checkWritable(place.project, place.repository?.branch ?? null);
  return [place, place.project.folder];
}

// Codex says "Not logged in" for a custom provider that works, so the request decides.
async function checkLogin(
  codex: Launch,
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
