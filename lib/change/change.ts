import { existsSync } from 'node:fs';
import { join } from 'node:path';
import {
  type Base,
  currentBranch,
  findBase,
  isAncestor,
  parentOf,
  refuseAmbiguous,
  resolveCommit,
  type Tip,
} from '../git/base.js';
import { changeKey, listEntries } from '../git/entries.js';
import { type Folders, type Frozen, freeze } from '../git/freeze.js';
import type { Repository } from '../git/repository.js';
import { gitText } from '../git/run.js';
import type { Entry } from '../schema/change.js';
import type { Scope } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { readIfPresent } from '../util/files.js';
import { settleAll } from '../util/settle-all.js';
import { nameSome } from '../util/words.js';

export interface Change extends Frozen {
  base: Base;
  baseTree: string;
  /** A proposal is one of the other three with a patch from `fix`. */
  source: 'worktree' | 'index' | 'commit' | 'proposal';
  tip: Tip;
  /** The tree of the tip's commit. */
  tipTree: string;
  entries: Entry[];
  key: string;
}

const compatibleFlags = ['base head', 'base staged'];

/** Finds the base and freezes the content. The configured base may still be on its way. */
export async function findChange(
  repository: Repository,
  scope: Scope,
  folders: Folders,
  configuredBase: Promise<string | undefined>,
): Promise<Change> {
  const given = (['base', 'head', 'commit', 'uncommitted', 'staged'] as const).filter((flag) => scope[flag]);
  if (given.length > 1 && !compatibleFlags.includes(given.join(' '))) {
    throw new Problem('usage', `${given.map((flag) => `--${flag}`).join(' and ')} cannot be combined.`);
  }
  const named = scope.commit ?? scope.head;
  const source = named ? 'commit' : scope.staged ? 'index' : 'worktree';
  const tip = await findTip(repository, named);
  const tipTree = await treeOf(repository, tip.commit);

  const locateBase = async (): Promise<[Base, string]> => {
    const base = await chooseBase(repository, scope, tip, await configuredBase);
    return [base, await treeOf(repository, base.commit)];
  };
  const [[base, baseTree], frozen] = await settleAll([
    locateBase(),
    source === 'commit' ? { tree: tipTree, unrecorded: [], unmerged: [] } : freeze(repository, source, folders),
  ]);
  const entries = await listEntries(repository, baseTree, frozen.tree);
  return { ...frozen, base, baseTree, source, tip, tipTree, entries, key: changeKey(entries) };
}

/** Content in the middle of a rebase or a conflict is not what will be shipped, and may lack the later commits. */
export function refuseUnfinished(repository: Repository, { source, unmerged }: Change): void {
  if (source === 'commit') return;
  const next = 'Finish or abort that first, or name a commit with --head or --commit.';
  if (unmerged.length > 0) throw new Problem('usage', `There are unresolved conflicts in ${nameSome(unmerged)}.`, next);
  if (isRebasing(repository)) throw new Problem('usage', 'A rebase or `git am` is under way.', next);
}

export function isRebasing({ env }: Repository): boolean {
  return ['rebase-merge', 'rebase-apply'].some((folder) => existsSync(join(env.GIT_DIR ?? '', folder)));
}

/** Whether the change holds all of its branch's work, which is what other readers of the log ask. */
export async function spansBranch(
  repository: Repository,
  change: Change,
  configuredBase: string | undefined,
): Promise<boolean> {
  if (change.base.isBranch || change.base.commit === null) return true;
  try {
    const { commit } = await findBase(repository, change.tip, { config: configuredBase });
    return (
      commit !== null && commit !== change.tip.commit && (await isAncestor(repository, change.base.commit, commit))
    );
  } catch (error) {
    if (error instanceof Problem && ['bad_ref', 'shallow_clone'].includes(error.reason)) return false;
    throw error;
  }
}

async function findTip(repository: Repository, named: string | undefined): Promise<Tip> {
  const current = currentBranch(repository);
  if (named === undefined) {
    const merging = readIfPresent(join(repository.env.GIT_DIR ?? '', 'MERGE_HEAD'))
      ?.toString()
      .match(/^[0-9a-f]+/)?.[0];
    return { commit: repository.head?.commit ?? null, branch: current, merging };
  }
  await refuseAmbiguous(repository, named);
  const commit = await resolveCommit(repository, named);
  const branch = named.replace(/^refs\/heads\//, '');
  if (repository.refs.get(`refs/heads/${branch}`) === commit) return { commit, branch };
  const [, ofRemote] = /^(?:refs\/remotes\/)?[^/]+\/(.+)/.exec(named) ?? [];
  if (ofRemote !== 'HEAD' && repository.refs.get(named.replace(/^(refs\/remotes\/)?/, 'refs/remotes/')) === commit)
    return { commit, branch: ofRemote ?? null };
  if (commit === repository.head?.commit && current !== null) return { commit, branch: current };
  const tips = [...repository.refs].filter(
    ([ref, id]) => id === commit && !ref.startsWith('refs/tags/') && !repository.symbolicRefs.has(ref),
  );
  const names = new Set(tips.map(([ref]) => ref.replace(/^refs\/(heads|remotes\/[^/]+)\//, '')));
  return { commit, branch: names.size === 1 ? ([...names][0] as string) : repository.env.GITHUB_HEAD_REF || null };
}

async function chooseBase(
  repository: Repository,
  scope: Scope,
  tip: Tip,
  configured: string | undefined,
): Promise<Base> {
  if (scope.commit && tip.commit) return parentOf(repository, tip.commit);
  if (scope.uncommitted || (scope.staged && !scope.base)) return { name: 'HEAD', commit: tip.commit, isBranch: false };
  return findBase(repository, tip, { flag: scope.base, config: configured });
}

async function treeOf(repository: Repository, commit: string | null): Promise<string> {
  if (commit === null) return repository.emptyTree;
  return repository.trees.get(commit) || gitText(repository, ['rev-parse', `${commit}^{tree}`]);
}
