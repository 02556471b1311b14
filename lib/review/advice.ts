// Notes that tell the user of a better way to go on.
import { baseFromCi, defaultBranch } from '../git/base.js';
import { keys } from '../log/keys.js';
import { countsForGate } from '../log/log.js';
import { quoteForShell } from '../run/target.js';
import type { Known } from './known.js';
import type { Review } from './request.js';

const firstCountedRound = 4;
const mostRecordsRead = 60;

/** On a stacked branch, the default base makes the parent's work part of the change. */
export function suggestParentAsBase({ context, target }: Review, { range }: Known): void {
  const { repository, scope, change, config } = target;
  if (scope.base || !change.base.isBranch || baseFromCi(context.env)) return;
  const notParents = [change.tip.branch, defaultBranch(repository), config.base, 'HEAD'];
  const branchAt = new Map<string, string>();
  for (const [ref, commit] of repository.refs) {
    const [, remote = '', name] = /^refs\/(?:heads\/|remotes\/([^/]+\/))(.+)/.exec(ref) ?? [];
    // Local branches are listed first.
    if (name && !notParents.includes(name) && !branchAt.has(commit)) branchAt.set(commit, remote + name);
  }
  const nearest = range.commits.findLast(({ id }) => id !== change.tip.commit && branchAt.has(id));
  const parent = nearest && branchAt.get(nearest.id);
  if (parent)
    context.notes.add(
      `This branch is stacked on ${parent}, whose work is part of this change. To review only its own, add --base ${quoteForShell(parent)}.`,
    );
}

/** For a FAIL: a note if reviewers have failed the branch many times since its last PASS. `unlogged` of them are not on record yet. */
export function describeRounds({ target }: Review, { log }: Known, unlogged: number): string[] {
  const runs = log.find([keys.branch(target.change.tip.branch)], mostRecordsRead).filter(countsForGate);
  const reviews = runs.map(({ stored }) => stored.review);
  const sincePass = reviews.slice(reviews.findLastIndex(({ verdict }) => verdict === 'pass') + 1);
  const round = sincePass.filter(({ verdict, reused }) => verdict === 'fail' && !reused).length + unlogged;
  if (round < firstCountedRound || target.change.source === 'proposal') return [];
  return [
    `This is round ${round} with no PASS. The ways out: have \`codex-review fix\` write the patch, question a finding with \`consult\`, \`dismiss\` one that is wrong, split the change, or ask a person.`,
  ];
}
