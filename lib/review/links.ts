import { type Edit, editsOf, type Range } from '../coverage/range.js';
import { listSubjects } from '../git/entries.js';
import { expand } from '../log/expand.js';
import type { Log, Logged } from '../log/log.js';
import type { Target } from '../run/target.js';
import type { Commit, Entry } from '../schema/change.js';
import type { Finding } from '../schema/finding.js';
import { accessOf } from '../schema/record.js';
import type { Link } from '../schema/result.js';
import { memoize } from '../util/collections.js';
import type { History } from './history.js';

type NamedCommit = Pick<Commit, 'id' | 'subject'>;

/** The `chain` field of a `status` result: one link for each review that the range relies on. */
export async function toLinks(
  chain: Logged[],
  { log, range }: History,
  target: Target,
  findings: Finding[],
): Promise<Link[]> {
  if (chain.length === 0) return [];
  const isCarried = createCarriedCheck(chain, range, target);
  const commitsOf = await createCommitFinder(chain, range, target);
  const dismissals = new Map<string, Link['dismissals'][number]>();
  for (const { id, title, dismissal } of findings)
    if (dismissal) dismissals.set(id, { finding: id, title, ...dismissal });

  return chain.map((record) => {
    const { timestamp, review } = record.stored;
    const { base_tree = '', tree = '', omitted = [] } = review.change ?? {};
    return {
      record: review.id,
      timestamp,
      model: review.model,
      base_tree,
      tree,
      carried: isCarried(base_tree, tree),
      commits: commitsOf(record).map(({ id, subject }) => ({ id, subject })),
      by: review.by ?? null,
      signer: record.signer ?? null,
      links: { request: asAddress(review.links?.request), run: asAddress(review.links?.run) },
      fixed: listFixed(log, record),
      cost_usd: review.usage?.cost_usd ?? null,
      access: accessOf(record.stored),
      diff_only: review.diff_only === true,
      omitted,
      dismissals: review.findings.flatMap(({ id }) => dismissals.get(id) ?? []),
    };
  });
}

// Whoever wrote the record chose this text, and a page makes a link of it.
function asAddress(text: unknown): string | undefined {
  return typeof text === 'string' && /^https?:\/\/[\w.:/%~-]+$/.test(text) ? text : undefined;
}

function listFixed(log: Log, record: Logged): Link['fixed'] {
  const ids = record.fix?.findings ?? [];
  if (ids.length === 0) return [];
  const findings = expand(log, [record]).flatMap(({ review }) => review.findings);
  return findings
    .filter(({ id }) => ids.includes(id))
    .map(({ id, title, priority, path }) => ({ finding: id, title, priority, path }));
}

// A review is carried over if it saw the same edits on trees that this range does not have, as before a rebase.
function createCarriedCheck(
  chain: Logged[],
  range: Range,
  { change }: Target,
): (baseTree: string, tree: string) => boolean {
  const trees = new Set([change.baseTree, range.tree]);
  if (chain.length > 1) for (const { tree } of range.commits) trees.add(tree);
  // If the last round was on exactly this content, its earlier rounds are not carried, even if they were never committed.
  const endsHere = chain.some(
    ({ tree, stored }) => tree === range.tree && stored.review.change?.base_tree === change.baseTree,
  );
  return (baseTree, tree) => !trees.has(baseTree) || (!trees.has(tree) && !endsHere);
}

// Returns a function that lists the commits whose edits a review read, in the range's order.
async function createCommitFinder(
  chain: Logged[],
  range: Range,
  { repository, change }: Target,
): Promise<(record: Logged) => NamedCommit[]> {
  if (chain.length === 1) {
    // `loadHistory` leaves the commits out where one review covers everything.
    const all =
      range.commits.length > 0 ? range.commits : await listSubjects(repository, change.base.commit, change.tip.commit);
    return () => all;
  }
  const positions = new Map(range.commits.map((commit, index) => [commit, index]));
  return ({ entries }) => {
    const commits = new Set(entries.flatMap((entry) => commitsBehind(range, entry)));
    return [...commits].sort((a, b) => (positions.get(a) ?? 0) - (positions.get(b) ?? 0));
  };
}

// The commits that lead from the version at which a review began to the version that it saw.
function commitsBehind(range: Range, { path, from, to }: Entry): Commit[] {
  const { into, outOf } = indexEdits(editsOf(range, path));
  // After a squash, no commit has the version that an earlier round saw. The squashed commit then stands for it.
  if (!into.has(to)) return (outOf.get(from) ?? []).flatMap(({ commit }) => commit ?? []);

  const commits: Commit[] = [];
  const visited = new Set<string>();
  for (let version = to; !visited.has(version);) {
    visited.add(version);
    const candidates = into.get(version) ?? [];
    const edit = candidates.find((candidate) => candidate.from === from) ?? candidates[0];
    if (edit?.commit) commits.push(edit.commit);
    // If no commit starts at `from`, this is a later round of a squashed commit, and what came before is another review's.
    if (!edit || edit.from === from || !outOf.has(from)) break;
    version = edit.from;
  }
  return commits;
}

const indexEdits = memoize((edits: Edit[]) => ({
  into: Map.groupBy(edits, ({ to }) => to),
  outOf: Map.groupBy(edits, ({ from }) => from),
}));
