// One random history of a small team's work, with the invariants checked after every step.
import { actions } from './actions.js';
import { checkNoFalseFail, checkNoFalsePass, checkWayOut } from './invariants.js';
import { branchScope, createWorld, releaseScope, scopeOfBranch, stackScope } from './world.js';

const weights = {
  edit: 4,
  plant: 5,
  dropCheck: 2,
  reword: 1,
  mend: 4,
  unguard: 2,
  reformat: 2,
  move: 1,
  commit: 4,
  amend: 2,
  revert: 1,
  rebase: 2,
  mergeMain: 1,
  land: 2,
  cherryPick: 1,
  renameBranch: 1,
  newBranch: 1,
  stack: 2,
  detach: 1,
  startDetached: 1,
  wash: 1,
  switchBranch: 1,
  dismiss: 1,
  review: 12,
};
const steps = Object.entries(weights).flatMap(([name, weight]) => Array(weight).fill(name));

// These leave the current work behind. What follows them has only the past of the commit that it starts from.
const startsOver = new Set(['switchBranch', 'startDetached']);

export function playHistory(seed, length, tally) {
  const world = createWorld(seed, tally);
  world.past.set(world.content, new Set());
  const trail = [];
  try {
    for (let step = 0; step < length; step++) {
      const name = world.pick(steps);
      trail.push(name);
      const pastBefore = world.past.get(world.content);
      actions[name](world);
      notePast(world, pastBefore, startsOver.has(name));

      // A squash makes one commit of several branches' work, after which no one can tell whose defect it had.
      if (name === 'land')
        for (const branch of world.branches) branch.past = new Set([...(branch.past ?? []), ...pastBefore]);

      const scopes = [branchScope(world), releaseScope(world), ...(world.branch.parent ? [stackScope(world)] : [])];
      for (const scope of scopes) checkNoFalsePass(world, scope, tally);
      checkNoFalseFail(world, branchScope(world), tally);
      checkNoFalseFail(world, scopeOfBranch(world, world.pick(world.branches)), tally);
    }
    trail.push('way out');
    checkWayOut(world);
  } catch (error) {
    throw new Error(`Seed ${seed}: ${trail.join(' ')}\n${error.message}`, { cause: error });
  }
}

// Content has had a defect if it has its line, if it was edited from content that had it, or if its branch ever did.
function notePast(world, pastBefore, hasStartedOver) {
  const { past, defects, content, branch } = world;
  const add = (tree, names) => past.set(tree, new Set([...(past.get(tree) ?? []), ...names]));
  const namesIn = (tree) => defects.filter(({ name }) => tree.has(name)).map(({ name }) => name);
  const visit = (commit) => {
    commit.past ??= new Set([
      ...namesIn(commit.content),
      ...commit.parentCommits.flatMap((parent) => [...visit(parent)]),
    ]);
    add(commit.content, commit.past);
    return commit.past;
  };
  for (const { tip } of [...world.branches, branch]) visit(tip);
  add(content, [...namesIn(content), ...visit(branch.tip), ...(hasStartedOver ? [] : pastBefore)]);
  branch.past = new Set([...(branch.past ?? []), ...past.get(content)]);
}
