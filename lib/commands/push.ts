import { branchRefs, defaultBranch, findCommit, findMergeBase } from '../git/base.js';
import type { Repository } from '../git/repository.js';
import { loadConfig, openWorkspace } from '../review/workspace.js';
import type { Context } from '../schema/options.js';
import type { Result } from '../schema/result.js';
import { review } from './review.js';
import { status } from './status.js';

export interface Push {
  remote: string;
  /** The remote's name for the branch. */
  branch: string;
  /** The commit that is pushed, or a ref that names it. */
  head: string;
  /** The local ref, as git reports it. */
  local: string;
  /** Where the branch stands on the remote, if it exists there. */
  before: string | undefined;
}

/** Judges a pushed branch from the log when that is enough, and by a review when it is not. */
export async function judgePush(push: Push, context: Context): Promise<Result> {
  const workspace = await openWorkspace(context);
  const target =
    (await loadConfig(workspace, workspace.repository.env, [])).base ?? defaultBranch(workspace.repository);
  // Named by its branch where it has one, so that the record goes into that branch's log.
  const head = workspace.repository.refs.get(push.local) === push.head ? push.local : push.head;
  const scope = { ...context, head, base: await baseOf(push, target, workspace.repository) };
  const logged = await status(scope);
  const isSettled = logged.verdict === 'fail' ? logged.chain?.length : logged.reason !== 'not_covered';
  if (isSettled) return logged;
  // On a long-lived branch, a review of what this push adds is enough, as long as no finding is open.
  const added =
    logged.verdict !== 'fail' && push.before !== undefined ? await status({ ...scope, base: push.before }) : null;
  return added?.verdict === 'pass' ? added : review(scope);
}

// The base must be what a remote has: a local base branch may hold commits that travel with this push.
async function baseOf(push: Push, target: string | undefined, repository: Repository): Promise<string> {
  const known = target === undefined ? [] : branchRefs(repository, target);
  const isBaseBranch = target === undefined || [push.branch, `${push.remote}/${push.branch}`].includes(target);
  if (target !== undefined && known.length === 0 && !isBaseBranch) return target;

  const tracked = [`refs/remotes/${push.remote}/${target}`, ...known].filter(
    (ref) => ref.startsWith('refs/remotes/') && repository.refs.has(ref),
  );
  const before = push.before && (await findCommit(repository, push.before));
  const closestOf = async (others: string[]) =>
    others.length > 0 ? findMergeBase(repository, push.head, others) : null;
  const base =
    (await closestOf([...tracked, ...(isBaseBranch && before ? [before] : [])])) ??
    (await closestOf(before ? [before] : []));
  if (base === null) return repository.shallow && tracked[0] ? tracked[0] : repository.emptyTree;
  return tracked.find((ref) => repository.refs.get(ref) === base)?.replace('refs/remotes/', '') ?? base;
}
