import { join } from 'node:path';
import type { CheckedCodex } from '../codex/access.js';
import type { Launch } from '../codex/process.js';
import { type Run, readLogin } from '../codex/run.js';
import { defaultEffort, describeServiceTier } from '../codex/settings.js';
import type { Config } from '../config/config.js';
import { currentBranch, defaultBranch } from '../git/base.js';
import { findPromisor } from '../git/partial-clone.js';
import { gitVersion } from '../git/repository.js';
import { gitText } from '../git/run.js';
import { wantedAccess } from '../reviewer/choices.js';
import { withReviewer } from '../reviewer/reviewer.js';
import { checkSetup, type ReviewerOptions } from '../reviewer/setup.js';
import { type CheckoutOrFolder, openCheckoutOrFolder, openScratch } from '../run/checkout.js';
import { loadConfig } from '../run/config.js';
import { withContext } from '../run/context.js';
import { explainError } from '../run/result.js';
import type { Caller, DoctorOptions } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import type { Access } from '../schema/result.js';
import { checkWritable } from '../state/project.js';
import { sum } from '../util/collections.js';
import { withDeadline } from '../util/deadline.js';
import { isOlder } from '../util/version.js';
import { count, formatBytes } from '../util/words.js';

export interface Check {
  name:
    | 'git'
    | 'repository'
    | 'copy'
    | 'skill'
    | 'hooks'
    | 'state folder'
    | 'config'
    | 'codex'
    | 'sandbox'
    | 'login'
    | 'model';
  /** Null where a failure before it kept it from running. */
  ok: boolean | null;
  detail: string;
  fix: string | null;
}

const oldestGit = '2.34.0';

/** Checks everything that a review needs. Only the model check costs anything: one tiny request. */
export async function doctor(
  { cwd = process.cwd(), env = process.env, signal: interrupt }: Caller,
  options: DoctorOptions,
): Promise<{ checks: Check[]; access: Access | null }> {
  const withModel = !options.offline;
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
  const found = await check('repository', () => (hasGit ? checkRepository({ cwd, env, signal }) : undefined));
  const checkout = await check('state folder', async () => {
    if (found) checkWritable(found.project, found.repository?.branch ?? null);
    return found && [found, found.project.folder];
  });
  if (checkout?.repository) await check('copy', () => measureCopy(checkout));
  const config = await check(
    'config',
    () =>
      checkout &&
      loadConfig(checkout, env).then(({ config: loaded, notes }): [Config, string] => [
        loaded,
        [`fail_on is ${loaded.fail_on}`, ...notes].join('. '),
      ]),
  );
  if (!checkout) {
    const skipped: Check['name'][] = withModel ? ['codex', 'sandbox', 'login', 'model'] : ['codex', 'sandbox'];
    for (const name of skipped) await check(name, () => undefined);
    return { checks, access: null };
  }

  return withContext('consult', { cwd, env, signal }, async (context) => {
    const scratch = openScratch(context, checkout.project);
    const profile = options.profile ?? config?.profile;
    const reviewerOptions = {
      context,
      checkout,
      read: config?.read ?? [],
      model: config?.model,
      profile,
      effort: 'low',
      scratch,
    };
    const wanted = config ? wantedAccess({}, config) : 'shell';
    const checking = checkSetup(reviewerOptions, wanted);

    // Codex itself is in order if only the file tools are forbidden. The next check reports that.
    const codex = await check('codex', async () => {
      const found = await checking.catch((error) => {
        if (error instanceof Problem && error.reason === 'sandbox_unavailable')
          return checkSetup(reviewerOptions, 'diff');
        throw error;
      });
      return [found, [`${found.version} (${found.file})`, ...describeServiceTier(found)].join('. ')];
    });
    const setup = await check('sandbox', () => codex && checking.then((found) => [found, describeAccess(found)]));
    if (!withModel) return { checks, access: setup?.access ?? null };

    const effort = config?.effort ?? (codex ? defaultEffort(codex, 'low') : 'low');
    const request = codex && sayHello({ ...reviewerOptions, effort }, codex);
    // If the request cannot even be made, the model's check says why.
    const run = await request?.catch(() => undefined);
    await check('login', () => codex && checkLogin(codex, run, signal));
    await check('model', () => (run?.failure?.reason === 'auth' ? undefined : request?.then(checkModel)));
    return { checks, access: setup?.access ?? null };
  });
}

function describeAccess({ access, obstacle }: CheckedCodex): string {
  if (access === 'shell')
    return 'reviews get a shell, which can read the copy but not change it, and cannot read your own files';
  if (access === 'diff') return 'not needed, because reviews see the diff only';
  const files = 'reviews get the file tools and no shell';
  if (obstacle === null) return `${files}, because the config has shell = false`;
  return `${files}, because ${obstacle.cause}. To get the shell: ${obstacle.fix}`;
}

// Codex runs as it would for a review, so this also shows whether the file tools start.
function sayHello(reviewerOptions: ReviewerOptions, setup: CheckedCodex): Promise<Run> {
  const task = { kind: 'conversation', instructions: 'Answer in one word.', prompt: 'Say OK.' } as const;
  return withReviewer(reviewerOptions, { kind: 'nothing' }, Promise.resolve(setup), (reviewer) =>
    reviewer.run(task, reviewerOptions.context.signal),
  );
}

async function checkRepository(caller: Caller): Promise<[CheckoutOrFolder, string]> {
  const checkout = await openCheckoutOrFolder(caller);
  const { repository } = checkout;
  if (repository === null) return [checkout, 'none here, so only `consult` works'];
  const facts = [
    repository.root,
    `on ${currentBranch(repository) ?? 'a detached HEAD'}`,
    `default branch ${defaultBranch(repository) ?? 'unknown, so reviews need --base'}`,
    ...(repository.shallow ? ['shallow'] : []),
  ];
  return [checkout, facts.join(', ')];
}

async function measureCopy({ repository, project }: CheckoutOrFolder): Promise<[true, string]> {
  if (!repository?.head) return [true, 'there is no commit yet'];
  // Asking a partial clone for sizes would fetch every file.
  const sized = findPromisor(repository) ? [] : ['--long'];
  const rows = (await gitText(repository, ['ls-tree', '-r', ...sized, repository.head.tree])).match(/^.*?\t/gm) ?? [];
  const bytes = sum(rows, (row) => Number(/ (\d+)\t/.exec(row)?.[1] ?? 0));
  const size = sized.length > 0 ? `, about ${formatBytes(bytes)}` : '';
  return [true, `${count(rows.length, 'file')}${size}, kept under ${join(project.home, 'copies')}`];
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
