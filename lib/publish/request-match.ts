import type { RequestState } from '../forges/forge.js';
import { findCommit, isAncestor } from '../git/base.js';
import { listEntries } from '../git/entries.js';
import { findCommits, type Repository } from '../git/repository.js';
import type { Logged } from '../log/log.js';

export interface Match {
  /** The run judged all of the request. */
  isWhole: boolean;
  /** The files whose line numbers may differ between the run and the request. */
  renumbered: Set<string>;
}

/** How a run relates to a request. It throws if the run is of other content. `named` stands in for a missing record. */
export async function matchRequest(
  repository: Repository,
  request: RequestState,
  record: Logged | undefined,
  named: string,
): Promise<Match> {
  const { env } = repository;
  const commit = record?.head ?? (await findCommit(repository, named)) ?? named;
  // Runners often check out the forge's own merge of the request. Anyone else's merge may hold anything.
  const isRunnersMerge =
    [env.GITHUB_SHA, env.CI_COMMIT_SHA].includes(commit) &&
    (await findCommit(repository, `${commit}^2`)) === request.head;
  if (commit !== request.head && !isRunnersMerge)
    throw new Error(`this run is of ${commit.slice(0, 7)}, and the request is at ${request.head.slice(0, 7)}`);
  if (record && !record.committed) throw new Error('this run covers uncommitted edits, so add --head HEAD');
  const differing = isRunnersMerge ? await listEntries(repository, request.head, commit) : [];
  return {
    isWhole: record !== undefined && (await startsInTarget(repository, request, record)),
    renumbered: new Set(differing.map(({ path }) => path)),
  };
}

// A local branch that is ahead of the request's target would leave the request's first commits out.
async function startsInTarget(
  repository: Repository,
  request: RequestState,
  { base, stored }: Logged,
): Promise<boolean> {
  if (base === null) return true;
  const tracked = [...repository.refs].filter(
    ([ref]) => /^refs\/remotes\/[^/]+\/(.+)/.exec(ref)?.[1] === request.target,
  );
  const tips = await findCommits(repository, [request.base ?? '', ...tracked.map(([, id]) => id)]);
  if (tips.size === 0) return stored.completed;
  return (await Promise.all([...tips].map((tip) => isAncestor(repository, base, tip)))).includes(true);
}
