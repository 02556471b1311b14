import { existsSync, realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import {
  findCommits,
  hooksFolder,
  mainRemote,
  openRepository,
  type Repository,
  withObjectStore,
} from '../git/repository.js';
import type { Caller } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { listOtherProjects } from '../state/identity.js';
import { openProject, type Project, slugOf } from '../state/project.js';
import { createScratch, removeScratch } from '../state/scratch.js';
import { isWithin, stateHome } from '../util/files.js';
import type { Context } from './context.js';

/** The user's repository, and its folder in our state folder. */
export interface Checkout {
  root: string;
  repository: Repository;
  project: Project;
}

/** For the commands that also work outside a repository. */
export type CheckoutOrFolder = Omit<Checkout, 'repository'> & { repository: Repository | null };

export async function openCheckout({ cwd = '.', env = process.env, signal }: Caller): Promise<Checkout> {
  const repository = await openRepository({ root: cwd, env, signal });
  const url = repository.settings.get(`remote.${mainRemote(repository)}.url`);
  const project = openProject(stateHome(env, cwd), slugOf(url, repository.commonDir));
  const formerSlugs = await findFormerSlugs(repository, project);
  const formerStores = formerSlugs
    .map((slug) => join(project.home, 'projects', slug, 'objects'))
    .filter((store) => existsSync(store));
  return {
    root: repository.root,
    repository: withObjectStore(repository, project.objects, formerStores),
    project: { ...project, formerSlugs },
  };
}

export async function openCheckoutOrFolder(caller: Caller): Promise<CheckoutOrFolder> {
  try {
    return await openCheckout(caller);
  } catch (error) {
    if (!(error instanceof Problem && error.reason === 'not_a_repository')) throw error;
    const root = realpathSync.native(caller.cwd ?? '.');
    const project = openProject(stateHome(caller.env ?? process.env, root), slugOf(undefined, root));
    return { root, repository: null, project };
  }
}

export interface HookPlace {
  root: string;
  /** The folder of git's hooks. */
  hooks: string;
  /** It is outside the repository, so others may use it too. */
  isShared: boolean;
}

/** For the installers, which must not create the state folder. */
export async function locateCheckout({ cwd = '.', env = process.env }: Caller): Promise<HookPlace> {
  const repository = await openRepository({ root: cwd, env });
  const { root, commonDir } = repository;
  const hooks = await hooksFolder(repository);
  return { root, hooks, isShared: ![root, commonDir].some((folder) => isWithin(resolve(hooks), resolve(folder))) };
}

/** A private folder that is removed when the command ends. */
export function openScratch(context: Context, project: Project): string {
  const scratch = createScratch(project.home);
  context.defer(() => removeScratch(scratch));
  return scratch;
}

/** The same repository, for the few git calls that must still run after an interrupt or the deadline. */
export function withCleanupDeadline(repository: Repository): Repository {
  return { ...repository, signal: AbortSignal.timeout(20_000) };
}

// The names that this project's folder had before the checkout was renamed or its URL changed.
async function findFormerSlugs(repository: Repository, project: Project): Promise<string[]> {
  const others = listOtherProjects(project);
  const ourCommits = await findCommits(repository, [...others.values()].flat());
  const slugs: string[] = [];
  for (const [slug, commits] of others) {
    const sharesCommit = commits.some((commit) => ourCommits.has(commit));
    // Before the first commit, only the checkout's name ties records to it.
    const sharesName = commits.length === 0 && slug === slugOf(undefined, repository.commonDir);
    if (sharesCommit || sharesName) slugs.push(slug);
  }
  return slugs;
}
