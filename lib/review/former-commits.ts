import type { Range } from '../coverage/range.js';
import { defaultBranch } from '../git/base.js';
import { listBeyond, readReflog } from '../git/entries.js';
import { findCommits } from '../git/repository.js';
import { keys } from '../log/keys.js';
import { isShared, type Log } from '../log/log.js';
import type { Target } from '../run/target.js';

const mostRecords = 200;

/** The commits that the target's branch had before it was amended or rebased, from its reflog and from the log. */
export async function findFormerCommits(
  { repository, change }: Pick<Target, 'repository' | 'change'>,
  log: Log,
): Promise<Pick<Range, 'formerCommits' | 'formerTips'>> {
  const { branch, commit } = change.tip;
  const isLocalBranch = repository.refs.has(`refs/heads/${branch}`);
  const isCheckedOut = commit === repository.head?.commit;
  // A fresh clone has no reflog, so it knows the branch's earlier commits only from its records.
  const records = branch === null ? [] : log.find([keys.findingOnBranch(branch)], mostRecords);
  const [reflog, present] = await Promise.all([
    isLocalBranch || isCheckedOut ? readReflog(repository, isLocalBranch ? branch : null) : [],
    findCommits(
      repository,
      records.flatMap(({ head }) => head ?? []),
    ),
  ]);

  const tips = new Set(reflog);
  const missing: string[] = [];
  for (const record of records) {
    const { head } = record;
    if (head === null) continue;
    // If our own record's commit is not in the local branch's reflog, it was on an older branch of the same name.
    if (isLocalBranch && !isShared(record)) continue;
    if (present.has(head)) tips.add(head);
    else missing.push(head);
  }
  const current = [change.base.commit, commit].filter((id) => id !== null);
  const replaced = await listBeyond(
    repository,
    current,
    [...tips].filter((id) => !current.includes(id)),
  );

  // Everyone's uncommitted work starts from the base branch's tips, so they say nothing about this work.
  const isBaseBranch = branch === defaultBranch(repository) || change.base.name.endsWith(`/${branch}`);
  return { formerCommits: new Set([...missing, ...replaced]), formerTips: new Set(isBaseBranch ? [] : reflog) };
}
