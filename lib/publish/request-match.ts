import type { RequestState } from '../forges/forge.js';
import { findCommit, isAncestor } from '../git/base.js';
import { listEntries } from '../git/entries.js';
import { findCommits, mainRemote, type Repository } from '../git/repository.js';
import { tryGit } from '../git/run.js';
import type { Result } from '../schema/result.js';

export interface Match {
  /** The run judged all of the request. */
  isWhole: boolean;
  /** The files whose line numbers may differ between the run and the request. */
  renumbered: Set<string>;
}

/** The ref or commit of this clone that stands for the request's target. */
export function findRequestBase(repository: Repository, { target, base }: RequestState): string | undefined {
  const ref = `refs/remotes/${mainRemote(repository)}/${target}`;
  return repository.refs.has(ref) ? ref : base;
}

/**
 * How a run relates to a request. It goes by content, because a review of the working tree has no commit, and throws if
 * the run is of other content. `named` is the commit that was meant, for a run that failed before it had any content.
 */
export async function matchRequest(
  repository: Repository,
  request: RequestState,
  { change }: Result,
  named: string,
): Promise<Match> {
  const treeOf = async (commit: string): Promise<string> => {
    const args = ['rev-parse', '--verify', '--quiet', '--end-of-options', `${commit}^{tree}`];
    return (await tryGit(repository, args)).stdout.toString().trim();
  };
  const tree = change?.tree ?? (await treeOf(named));
  // Runners often check out the forge's own merge of the request. Anyone else's merge may hold anything.
  const merge = repository.env.GITHUB_SHA ?? repository.env.CI_COMMIT_SHA;
  const isOfHead =
    change === null && named === request.head ? true : tree !== '' && tree === (await treeOf(request.head));
  const isOfMerge =
    !isOfHead &&
    merge !== undefined &&
    tree === (await treeOf(merge)) &&
    (await findCommit(repository, `${merge}^2`)) === request.head;
  if (!isOfHead && !isOfMerge) {
    const what =
      change?.content === 'the working tree' ? 'a working tree, with any uncommitted edits,' : 'other content';
    throw new Error(`this run is of ${what} and the request is at ${request.head.slice(0, 7)}`);
  }
  const differing = isOfMerge ? await listEntries(repository, request.head, tree) : [];
  return {
    isWhole: change !== null && (await startsInTarget(repository, request, change.merge_base)),
    renumbered: new Set(differing.map(({ path }) => path)),
  };
}

// A local branch that is ahead of the request's target would leave the request's first commits out.
async function startsInTarget(repository: Repository, request: RequestState, base: string | null): Promise<boolean> {
  if (base === null) return true;
  const tracked = [...repository.refs].filter(
    ([ref]) => /^refs\/remotes\/[^/]+\/(.+)/.exec(ref)?.[1] === request.target,
  );
  const tips = await findCommits(repository, [request.base ?? '', ...tracked.map(([, id]) => id)]);
  return (await Promise.all([...tips].map((tip) => isAncestor(repository, base, tip)))).includes(true);
}
