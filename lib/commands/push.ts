import {
  branchRefs,
  commitOnTop,
  defaultBranch,
  findCommit,
  findMergeBase,
  isAncestor,
  resolveCommit,
  trackedRef,
} from '../git/base.js';
import { listRemotes, type Repository } from '../git/repository.js';
import { openCheckout } from '../run/checkout.js';
import { loadConfig } from '../run/config.js';
import type { Caller } from '../schema/options.js';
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

interface Bases {
  base: string;
  /** An older base, if this remote lacks work that the base has. */
  wider?: string;
  /** The last commit that the remote's branch shares with the push, if the base is another branch. */
  previous: string | null;
  /** The remote's tip, if it is its own base and the push is forced over it. */
  replaced?: string;
}

/** Judges what a push would make the remote's branch hold: from the log when that is enough, else by a review. */
export async function judgePush(push: Push, caller: Caller): Promise<Result> {
  const checkout = await openCheckout(caller);
  const { repository } = checkout;
  const target = (await loadConfig(checkout, repository.env)).config.base ?? defaultBranch(repository);
  const commit = await resolveCommit(repository, push.head);
  const bases = await findBases({ ...push, head: commit }, target, repository);
  // A whole ref name cannot be mistaken, and sends the record to that branch's log.
  const head = push.local.startsWith('refs/heads/') && repository.refs.get(push.local) === commit ? push.local : commit;
  const added = await judgeAdded({ ...caller, head, base: bases.base }, bases);
  const isAccepted = added.verdict === 'pass' || added.reason === 'no_changes';
  if (!isAccepted || bases.replaced === undefined) return added;

  // A forced push also takes commits away, and one of them may have been a fix.
  const message = `Force-push ${commit.slice(0, 7)} over ${bases.replaced.slice(0, 7)}`;
  const removal = {
    ...caller,
    base: bases.replaced,
    head: await commitOnTop(repository, commit, bases.replaced, message),
  };
  return added.reason === 'no_changes' || hasFindings(await status(removal)) ? review(removal) : added;
}

async function judgeAdded(scope: Caller & { head: string; base: string }, { wider, previous }: Bases): Promise<Result> {
  // Work that another remote has needs no second review, but its open findings travel with it.
  const below = wider === undefined ? undefined : await status({ ...scope, base: wider });
  if (hasFindings(below) && below?.verdict !== 'pass') {
    const own = await status(scope);
    if (below?.findings.some(({ id, state }) => state === 'open' && !own.findings.some((finding) => finding.id === id)))
      return below.verdict === 'fail' ? below : review({ ...scope, base: wider });
  }

  const logged = await status(scope);
  if (logged.verdict === 'pass' || logged.reason === 'no_changes') return logged;
  // On a long-lived branch, a review of what this push adds is enough, as long as no finding is open.
  const added = previous !== null && !hasFindings(logged) ? await status({ ...scope, base: previous }) : null;
  return added?.verdict === 'pass' ? added : review(scope);
}

function hasFindings(result: Result | undefined): boolean {
  return result?.findings.some(({ blocking, in_doubt }) => blocking || in_doubt) ?? false;
}

// Only object ids leave here: a short name such as origin/main could be a local branch's.
async function findBases(push: Push, target: string | undefined, repository: Repository): Promise<Bases> {
  const remotes = listRemotes(repository);
  const name = remotes.reduce(
    (short, remote) => (short?.startsWith(`${remote}/`) ? short.slice(remote.length + 1) : short),
    target?.replace(/^refs\/(heads|remotes)\//, ''),
  );
  const tipOn = (remote: string): string[] => [repository.refs.get(`refs/remotes/${remote}/${name}`) ?? []].flat();
  const closestOf = async (others: string[]): Promise<string | null> =>
    others.length > 0 ? findMergeBase(repository, push.head, others) : null;
  const before = push.before && (await findCommit(repository, push.before));
  const [previous, own] = [await closestOf(before ? [before] : []), await closestOf(tipOn(push.remote))];
  // A shallow clone cannot tell whether two histories are related, and `status` says how to mend that.
  const unrelated = (repository.shallow && (tipOn(push.remote)[0] ?? before)) || repository.emptyTree;
  const replaced = before && before !== previous ? before : undefined;
  const onThatRemote = { base: previous ?? own ?? unrelated, previous: null, replaced };
  if (name === undefined || name === push.branch) return onThatRemote;

  // A base in the config can also be a tag or a commit.
  const isBranch = repository.refs.has(`refs/heads/${name}`) || remotes.some((remote) => tipOn(remote).length > 0);
  const fixed = isBranch ? null : await findCommit(repository, target as string);
  // Only the remotes that a review compares with count. Anything can have been pushed to one for deployments.
  const localBranch = push.local === 'HEAD' ? repository.branch : push.local.replace(/^refs\/heads\//, '');
  const upstreams = [...branchRefs(repository, name), ...trackedRef(repository, localBranch, name)]
    .filter((ref) => ref.startsWith('refs/remotes/'))
    .flatMap((ref) => repository.refs.get(ref) ?? []);
  const start = await closestOf(fixed ? [fixed] : [...tipOn(push.remote), ...upstreams]);
  // With no work of its own, as in `git push production main:live`, the branch brings all that the remote lacks.
  if (start === null || start === push.head) return onThatRemote;
  const wider = own ?? previous ?? start;
  return {
    base: start,
    wider: wider === start || (await isAncestor(repository, start, wider)) ? undefined : wider,
    previous,
  };
}
