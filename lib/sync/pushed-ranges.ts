import { findMergeBase } from '../git/base.js';
import { listBeyond } from '../git/entries.js';
import type { Pushed } from '../git/pushed.js';
import type { Repository } from '../git/repository.js';
import { findingPathsOf } from '../log/keys.js';
import type { Logged } from '../log/log.js';
import { ABSENT, type Commit } from '../schema/change.js';
import { uniqueBy } from '../util/collections.js';

/** Content on the remote that someone may ask for a verdict on. */
export interface PushedRange {
  /** Null for the empty tree. */
  base: string | null;
  head: string;
  branch: string | null;
}

/**
 * The ranges whose verdict may depend on the `unpushed` records: the default branch, the branches that this clone has
 * worked on or reviewed, and the content of each of the `outgoing` records that followed an unpushed round.
 */
export async function listPushedRanges(
  repository: Repository,
  pushed: Pushed,
  { unpushed, outgoing }: { unpushed: Logged[]; outgoing: Logged[] },
): Promise<PushedRange[]> {
  const paths = new Set(
    unpushed.flatMap((record) => [...record.entries.map(({ path }) => path), ...findingPathsOf(record)]),
  );
  const editsUnpushedPaths = (commits: Commit[]): boolean =>
    commits.some(({ edits }) => edits.some(({ path }) => paths.has(path)));
  const unpushedBranches = new Set(unpushed.map(({ branch }) => branch));
  const versions = new Set(
    unpushed.flatMap(({ entries }) => entries.map(({ to }) => to).filter((to) => to !== ABSENT)),
  );
  const heads = new Set(unpushed.map(({ head }) => head));
  const wasReviewedHere = ({ id, edits }: Commit): boolean => heads.has(id) || edits.some(({ to }) => versions.has(to));
  const branchTips = [...pushed.refs].filter(([ref]) => ref.startsWith('refs/heads/')).map(([, tip]) => tip);
  const parents = new Set([...branchTips, ...unpushed.map(({ base }) => base)]);
  const local = await listLocalCommits(repository, pushed);
  const defaultTip = pushed.refs.get('HEAD');
  const merged = listAncestors(pushed, defaultTip, new Set());
  const mergedIds = new Set(merged.map(({ id }) => id));

  const ranges: PushedRange[] = [];
  for (const [ref, head] of pushed.refs) {
    const branch = ref.startsWith('refs/heads/') ? ref.slice('refs/heads/'.length) : null;
    if (head === defaultTip) {
      if (branch !== null && editsUnpushedPaths(merged)) ranges.push({ base: pushed.floor, head, branch });
      continue;
    }
    const own = listAncestors(pushed, head, mergedIds);
    const hasSameName = branch !== null && unpushedBranches.has(branch) && own.length > 0;
    const isOurWork = own.some(({ id }) => local.has(id)) && editsUnpushedPaths(own);
    if (!hasSameName && !isOurWork && !own.some(wasReviewedHere)) continue;
    const base = defaultTip && (await findMergeBase(repository, head, [defaultTip]));
    ranges.push({ base: base ?? pushed.floor, head, branch });
    // A stacked branch is also judged against its parent, where it can have a finding that the whole stack has not.
    for (const { id } of own) if (id !== head && parents.has(id)) ranges.push({ base: id, head, branch });
  }
  ranges.push(...listLaterRounds(pushed, unpushed, outgoing));
  return uniqueBy(ranges, ({ base, head }) => `${base} ${head}`);
}

function listLaterRounds(pushed: Pushed, unpushed: Logged[], outgoing: Logged[]): PushedRange[] {
  const commitsByTree = new Map([...pushed.commits.values()].map(({ id, tree }) => [tree, id]));
  const unpushedIds = new Set(unpushed.map(({ id }) => id));
  const ranges: PushedRange[] = [];
  for (const { stored, tree, base, branch } of outgoing) {
    const head = commitsByTree.get(tree ?? '');
    const hasPushedBase = base === null || pushed.commits.has(base);
    if (head && hasPushedBase && unpushedIds.has(stored.review.previous ?? '')) ranges.push({ base, head, branch });
  }
  return ranges;
}

async function listLocalCommits(repository: Repository, { floor }: Pushed): Promise<Set<string>> {
  const tips = repository.head ? [repository.head.commit] : [];
  for (const [ref, commit] of repository.refs) if (ref.startsWith('refs/heads/')) tips.push(commit);
  return new Set(await listBeyond(repository, floor ? [floor] : [], tips));
}

// The tip and its ancestors, down to the floor or to a commit in `stops`.
function listAncestors({ commits }: Pushed, tip: string | undefined, stops: Set<string>): Commit[] {
  const found: Commit[] = [];
  const queue = new Set(tip ? [tip] : []);
  // The set grows while we loop over it.
  for (const id of queue) {
    const commit = commits.get(id);
    if (!commit || stops.has(id)) continue;
    found.push(commit);
    for (const parent of commit.parents) queue.add(parent);
  }
  return found;
}
