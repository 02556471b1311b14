import { editsOf, type Range } from '../coverage/range.js';
import { listSubjects } from '../git/entries.js';
import type { Logged } from '../log/log.js';
import type { Target } from '../run/target.js';
import { accessOf, byTime } from '../schema/record.js';
import type { Finding, Link } from '../schema/result.js';
import { groupBy } from '../util/collections.js';

/** The evidence for a range: each review that it relies on, oldest first. */
export async function toLinks(
  chain: Logged[],
  range: Range,
  { change, repository }: Target,
  findings: Finding[],
): Promise<Link[]> {
  const trees = new Set([
    change.baseTree,
    range.tree,
    ...(chain.length > 1 ? range.commits.map(({ tree }) => tree) : []),
  ]);
  // The earlier rounds of a review of this very content need not be in any commit.
  const isDirect = chain.some(
    ({ tree, stored }) => tree === range.tree && stored.review.change?.base_tree === change.baseTree,
  );
  const dismissed = new Map(
    findings.flatMap(({ id, title, dismissal }) => (dismissal ? [[id, { finding: id, title, ...dismissal }]] : [])),
  );
  const all =
    range.commits.length > 0 || chain.length === 0
      ? range.commits
      : await listSubjects(repository, change.base.commit, change.tip.commit);
  const commitsOf = commitFinder(range, chain);

  return chain
    .toSorted((a, b) => byTime(a.stored, b.stored))
    .map((record) => {
      const { timestamp, review } = record.stored;
      const { base_tree = '', tree = '', omitted = [] } = review.change ?? {};
      const own = chain.length > 1 ? commitsOf(record) : null;
      return {
        record: review.id,
        timestamp,
        model: review.model,
        base_tree,
        tree,
        carried: !trees.has(base_tree) || (!trees.has(tree) && !isDirect),
        commits: all.filter(({ id }) => own?.has(id) ?? true).map(({ id, subject }) => ({ id, subject })),
        by: review.by ?? null,
        cost_usd: review.usage?.cost_usd ?? null,
        access: accessOf(record.stored),
        diff_only: review.diff_only === true,
        omitted,
        dismissals: review.findings.flatMap(({ id }) => dismissed.get(id) ?? []),
      };
    });
}

// The commits that lead from the version at which a review began to the one that it saw. After a squash, the commit
// that ends where the review's later rounds do.
function commitFinder(range: Range, chain: Logged[]): (record: Logged) => Set<string> {
  const paths = new Set(chain.flatMap(({ entries }) => entries.map(({ path }) => path)));
  const edits = [...paths].flatMap((path) => editsOf(range, path));
  const making = groupBy(edits, ({ path, to }) => `${to} ${path}`);
  const leaving = groupBy(edits, ({ path, from }) => `${from} ${path}`);
  return ({ entries }) => {
    const commits = new Set<string>();
    for (const { path, from, to } of entries) {
      const versions = new Set([to]);
      if (!making.has(`${to} ${path}`))
        for (const { commit } of leaving.get(`${from} ${path}`) ?? []) commits.add(commit?.id ?? '');
      for (const version of versions) {
        const found = making.get(`${version} ${path}`) ?? [];
        const edit = found.find((candidate) => candidate.from === from) ?? found[0];
        if (!edit) continue;
        commits.add(edit.commit?.id ?? '');
        // A squashed commit starts before a later round does, and its own past is another review's.
        if (edit.from !== from && leaving.has(`${from} ${path}`)) versions.add(edit.from);
      }
    }
    return commits;
  };
}
