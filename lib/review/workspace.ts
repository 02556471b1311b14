import { realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { type Config, mergeConfig, parseConfig, repositoryConfigName } from '../config/config.js';
import { branchRefs, defaultBranch } from '../git/base.js';
import { readFileAt } from '../git/blobs.js';
import {
  hooksFolder,
  isDirty,
  mainRemote,
  openRepository,
  type Repository,
  withObjectStore,
} from '../git/repository.js';
import { appendLines, toLines } from '../log/append.js';
import { logFile, openProject, type Project, slugOf } from '../log/project.js';
import { type Binding, createRecord, type Details } from '../log/record.js';
import type { Context, Environment } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import type { Result } from '../schema/result.js';
import { readIfPresent, stateHome, userHome } from '../util/files.js';
import type { Job } from './job.js';

/** A repository and its place in the state folder. */
export interface Workspace {
  repository: Repository;
  project: Project;
}

/** Like a workspace, for the modes that also work outside a repository. */
export interface Place {
  root: string;
  repository: Repository | null;
  project: Project;
}

export async function openWorkspace({ cwd = '.', env = process.env, signal }: Context): Promise<Workspace> {
  const repository = await openRepository({ root: cwd, env, signal });
  const slug = slugOf(repository.settings.get(`remote.${mainRemote(repository)}.url`), repository.commonDir);
  const project = openProject(stateHome(env, cwd), slug, slugOf(undefined, repository.commonDir));
  return { repository: withObjectStore(repository, project.objects), project };
}

export async function openPlace(context: Context): Promise<Place> {
  try {
    const workspace = await openWorkspace(context);
    return { ...workspace, root: workspace.repository.root };
  } catch (error) {
    if (!(error instanceof Problem && error.reason === 'not_a_repository')) throw error;
    const root = realpathSync.native(context.cwd ?? '.');
    return {
      root,
      repository: null,
      project: openProject(stateHome(context.env ?? process.env, root), slugOf(undefined, root)),
    };
  }
}

/** For the installers, which leave the state folder alone. */
export async function locateCheckout({
  cwd = '.',
  env = process.env,
}: Context): Promise<{ root: string; hooks: string }> {
  const repository = await openRepository({ root: cwd, env });
  return { root: repository.root, hooks: await hooksFolder(repository) };
}

/** The commit whose settings and rules apply: no change can alter the default branch before it is merged. */
export function trustedRef(repository: Repository): string | undefined {
  const branch = defaultBranch(repository);
  return branch === undefined ? undefined : branchRefs(repository, branch)[0];
}

export async function loadConfig(
  { repository, project }: Omit<Place, 'root'>,
  env: Environment,
  notes: string[],
): Promise<Config> {
  const homeFile = join(project.home, 'config.toml');
  const personal = parseConfig(readIfPresent(homeFile), homeFile);
  const machine = {
    read: (personal.read ?? []).map((path) => resolve(path.replace(/^~/, () => userHome(env)))),
    ...(env.CODEX_REVIEW_DIFF_ONLY === '1' && { diff_only: true }),
  };
  if (machine.read.includes(resolve(userHome(env))))
    throw new Problem(
      'bad_config',
      `${homeFile}: read cannot open the whole home folder.`,
      'List the folders in it that the reviewer needs.',
    );
  if (repository === null) return mergeConfig([personal, machine]);

  const ref = trustedRef(repository);
  const trusted = ref === undefined ? null : await readFileAt(repository, ref, repositoryConfigName);
  const branch = ref?.replace(/^refs\/\w+\//, '');
  const comparable = (bytes: Buffer | null): string | undefined => bytes?.toString().replaceAll('\r', '');
  if (comparable(trusted) !== comparable(readIfPresent(join(repository.root, repositoryConfigName)))) {
    notes.push(
      branch === undefined
        ? `${repositoryConfigName} is not in effect: it is read from the default branch, and this clone has none.`
        : `The checkout's ${repositoryConfigName} differs from the one on ${branch}, which is the one in effect.`,
    );
  }
  const next = `It is read from ${branch}, so a correction counts once it is merged there. Push that with --no-verify.`;
  const shared = parseConfig(trusted, `${repositoryConfigName} on ${branch}`, next);
  if (shared.read)
    notes.push(`read in ${repositoryConfigName} has no effect. Only your own config can open more of your disk.`);
  return mergeConfig([personal, shared, machine]);
}

/** The same repository for the few calls that must still run after an interrupt or the deadline. */
export function withCleanupDeadline(repository: Repository): Repository {
  return { ...repository, signal: AbortSignal.timeout(20_000) };
}

export async function recordRun(
  job: Job,
  { repository, project }: Omit<Place, 'root'>,
  result: Result,
  details: Details,
  binding: Partial<Binding> = {},
): Promise<void> {
  const branch = details.branch ?? repository?.branch ?? null;
  const dirty = binding.dirty ?? (repository !== null && (await isDirty(withCleanupDeadline(repository))));
  const defaults = { head: repository?.head ?? null, spansBranch: false, endTree: null, startedAt: job.startedAt };
  const record = createRecord(result, { ...details, branch }, { ...defaults, ...binding, dirty });
  await appendLines(logFile(project, branch), toLines([record]));
}
