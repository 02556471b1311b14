import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { currentBranch } from '../git/base.js';
import {
  findCommits,
  hooksFolder,
  isDirty,
  mainRemote,
  openRepository,
  type Repository,
  whoIsThis,
  withObjectStore,
} from '../git/repository.js';
import { appendLines, toLines } from '../log/append.js';
import { type Additions, type Binding, createRecord } from '../log/record.js';
import type { Context } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import type { Result } from '../schema/result.js';
import { listOtherProjects, noteCommit } from '../state/identity.js';
import { logFile, openProject, type Project, slugOf } from '../state/project.js';
import { stateHome } from '../util/files.js';
import type { Job } from './context.js';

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
  const project = openProject(stateHome(env, cwd), slug);
  const others = listOtherProjects(project);
  const ours = await findCommits(repository, [...others.values()].flat());
  // Before the first commit, only the checkout's name ties records to it.
  const isOurs = (name: string, commits: string[]): boolean =>
    commits.length === 0
      ? name === slugOf(undefined, repository.commonDir)
      : commits.some((commit) => ours.has(commit));
  const formerSlugs = [...others].filter(([name, commits]) => isOurs(name, commits)).map(([name]) => name);
  const formerStores = formerSlugs
    .map((name) => join(project.home, 'projects', name, 'objects'))
    .filter((store) => existsSync(store));
  return {
    repository: withObjectStore(repository, project.objects, formerStores),
    project: { ...project, formerSlugs },
  };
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

/** The same repository for the few calls that must still run after an interrupt or the deadline. */
export function withCleanupDeadline(repository: Repository): Repository {
  return { ...repository, signal: AbortSignal.timeout(20_000) };
}

export async function recordRun(
  job: Job,
  { repository, project }: Omit<Place, 'root'>,
  result: Result,
  additions: Additions = {},
  binding: Partial<Binding> = {},
): Promise<void> {
  const branch = additions.details?.branch ?? (repository && currentBranch(repository));
  const dirty = binding.dirty ?? (repository !== null && (await isDirty(withCleanupDeadline(repository))));
  const defaults = { head: repository?.head ?? null, completed: false, endTree: null, startedAt: job.startedAt };
  const record = createRecord(
    result,
    { ...additions, details: { by: repository && whoIsThis(repository), ...additions.details, branch } },
    { ...defaults, ...binding, dirty },
  );
  await appendLines(logFile(project, branch), toLines([record]));
  const start = result.change?.merge_base ?? repository?.head?.commit;
  if (start) noteCommit(project, start);
}
