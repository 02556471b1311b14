import { defaultBranch, findCommit } from '../change/base.js';
import { mainRemote, type Repository } from '../change/repository.js';
import type { Context } from '../core/options.js';
import type { Result } from '../core/result.js';
import { review } from './review.js';
import { status } from './status.js';
import { loadConfig, openWorkspace } from './workspace.js';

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
  const target = (await loadConfig(workspace, [])).base ?? defaultBranch(workspace.repository);
  // Named by its branch where it has one, so that the record goes into that branch's log.
  const head = workspace.repository.refs.get(push.local) === push.head ? push.local : push.head;
  const scope = { ...context, head, base: await baseOf(push, target, workspace.repository) };
  const logged = await status(scope);
  const isSettled = logged.verdict === 'fail' ? logged.chain?.length : logged.reason !== 'not_covered';
  return isSettled ? logged : review(scope);
}

// The base must be what the remote has: a local base branch may hold commits that travel with this push.
async function baseOf(
  { remote, branch, before }: Push,
  target: string | undefined,
  repository: Repository,
): Promise<string | undefined> {
  const tracked = [remote, mainRemote(repository)]
    .map((name) => `${name}/${target}`)
    .find((name) => repository.refs.has(`refs/remotes/${name}`));
  const isBaseBranch = target === undefined || [branch, `${remote}/${branch}`].includes(target);
  const isLocalOnly = tracked === undefined && repository.refs.has(`refs/heads/${target}`);
  if (!isBaseBranch && !isLocalOnly) return tracked ?? target;
  if (before !== undefined && (await findCommit(repository, before))) return before;
  return tracked ?? repository.emptyTree;
}
