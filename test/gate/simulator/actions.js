// What a small team does to its repository. Each action changes the world in one step.
import assert from 'node:assert/strict';
import { checkCallWasNeeded } from './cost.js';
import { applyChange, commitsBeyond, mergeBase } from './repository.js';
import { defectsOf, review } from './reviewer.js';
import { branchScope, releaseScope, scopeFrom, stackScope, toChange } from './world.js';

const filesIn = (content) =>
  [...new Set([...content.values()].map(({ path }) => path))].filter((path) => path !== 'caller.js');

function change(world, id, fields) {
  const content = new Map(world.content);
  if (fields) content.set(id, { ...content.get(id), ...fields });
  else content.delete(id);
  world.content = content;
}

function insert(world, id, text, path = world.pick([...filesIn(world.content), `new${world.serial}.js`])) {
  change(world, id, { path, place: world.random() * 5 - 1, text, isWrapped: false });
}

function moveTip(world, tip) {
  Object.assign(world.branch, { tip, reflog: [...world.branch.reflog, tip] });
  world.content = tip.content;
}

function startBranch(world, name, tip) {
  world.branch = { name, tip, reflog: [tip] };
  if (name !== null) world.branches.push(world.branch);
}

function advanceMain(world) {
  const id = `main${++world.serial}`;
  const statement = {
    path: world.pick(filesIn(world.main.content)),
    place: world.random() * 5 - 1,
    text: `log(${id}Message);`,
    isWrapped: false,
  };
  world.main = world.repository.commit(new Map([...world.main.content, [id, statement]]), world.main);
}

const ownCommits = (world) => commitsBeyond(world.main, world.branch.tip).filter(({ parents }) => parents.length === 1);
const replay = (world, onto, picked) =>
  world.repository.commit(applyChange(onto.content, picked.parentCommits[0].content, picked.content), onto);
const mergedTree = (ours, theirs) => applyChange(ours.content, mergeBase(ours, theirs).content, theirs.content);

export const actions = {
  edit: (world) => insert(world, `edit${++world.serial}`, `// Remark${world.serial} here`),
  plant(world) {
    const name = `bug${++world.serial}`;
    insert(world, name, `store(${name}.amount);`);
    const isIn = (content) => content.has(name) && !content.has(`guard ${name}`);
    const mend = (at) =>
      at.random() < 0.5 ? change(at, name, null) : insert(at, `guard ${name}`, `guard(${name}, ${++at.serial});`);
    const isMadeBy = (linesBefore) => !linesBefore.some((line) => line.includes(`${name}.`));
    world.defects.push({ fixedBy: new Set(), name, isIn, mend, placeIn: (places) => places.get(name), isMadeBy });
  },
  dropCheck(world) {
    const name = world.pick(
      [...world.content.keys()].filter(
        (id) => id.startsWith('check') && !world.defects.some((defect) => defect.name === id),
      ),
    );
    if (!name) return;
    const statement = world.content.get(name);
    change(world, name, null);
    world.defects.push({
      fixedBy: new Set(),
      name,
      isIn: (content) => !content.has(name),
      mend: (at) => change(at, name, statement),
      isRemoval: true,
      isMadeBy: (linesBefore) => linesBefore.some((line) => line.includes(statement.text.slice(0, 8))),
      placeIn: () => ({ path: statement.path, line: 1 + statement.place }),
    });
  },
  reword(world) {
    const id = world.pick(
      [...world.content.keys()].filter((key) =>
        world.defects.some(({ name, isReported }) => name === key && isReported && key.startsWith('bug')),
      ),
    );
    if (!id) return;
    change(world, id, { text: `store(${id}.amount, ${++world.serial});` });
  },
  mend: (world) => world.pick(world.defects.filter((defect) => defect.isIn(world.content)))?.mend(world),
  unguard(world) {
    const id = world.pick([...world.content.keys()].filter((key) => key.startsWith('guard')));
    if (id) change(world, id, null);
    actions.edit(world);
  },
  reformat(world) {
    const path = world.pick(filesIn(world.content));
    for (const [id, statement] of world.content)
      if (statement.path === path) change(world, id, { isWrapped: !statement.isWrapped });
  },
  move(world) {
    const [from, path] = [world.pick(filesIn(world.content)), `moved${++world.serial}.js`];
    for (const [id, statement] of world.content) if (statement.path === from) change(world, id, { path });
  },
  commit(world) {
    if (world.content !== world.branch.tip.content)
      moveTip(world, world.repository.commit(world.content, world.branch.tip));
  },
  amend(world) {
    if (ownCommits(world).includes(world.branch.tip))
      moveTip(world, world.repository.commit(world.content, ...world.branch.tip.parentCommits));
  },
  revert(world) {
    actions.commit(world);
    const undone = world.pick(ownCommits(world));
    if (undone)
      moveTip(
        world,
        world.repository.commit(
          applyChange(world.content, undone.content, undone.parentCommits[0].content),
          world.branch.tip,
        ),
      );
  },
  rebase(world) {
    actions.commit(world);
    advanceMain(world);
    moveTip(
      world,
      ownCommits(world).reduce((onto, picked) => replay(world, onto, picked), world.main),
    );
  },
  mergeMain(world) {
    actions.commit(world);
    advanceMain(world);
    moveTip(world, world.repository.commit(mergedTree(world.branch.tip, world.main), world.branch.tip, world.main));
  },
  land(world) {
    actions.commit(world);
    if (world.random() < 0.5) advanceMain(world);
    const { main, branch } = world;
    // Half of the merges are squashed.
    world.main = world.repository.commit(
      mergedTree(main, branch.tip),
      main,
      ...(world.random() < 0.5 || branch.tip === main ? [] : [branch.tip]),
    );
    startBranch(world, `work${++world.serial}`, world.main);
    world.content = world.main.content;
  },
  cherryPick(world) {
    actions.commit(world);
    const picked = world.pick(ownCommits(world));
    startBranch(world, `work${++world.serial}`, world.main);
    moveTip(world, picked ? replay(world, world.main, picked) : world.main);
  },
  renameBranch(world) {
    if (world.branch.name !== null) world.branch.name = `work${++world.serial}`;
  },
  newBranch: (world) => startBranch(world, `work${++world.serial}`, world.branch.tip),
  stack(world) {
    actions.commit(world);
    const parent = world.branch;
    actions.newBranch(world);
    world.branch.parent = parent;
  },
  // Under jj, HEAD is always detached, and starting other work leaves no trace in the reflog.
  startDetached(world) {
    startBranch(world, null, world.main);
    world.content = world.main.content;
  },
  detach: (world) => startBranch(world, null, world.branch.tip),
  switchBranch(world) {
    actions.commit(world);
    world.branch = world.pick(world.branches);
    world.content = world.branch.tip.content;
  },
  dismiss(world) {
    const change = toChange(world, releaseScope(world));
    const finding = world.pick(world.log.status(change).findings);
    if (!finding) return;
    for (const defect of defectsOf(world, finding)) defect.isDismissed = true;
    world.log.dismiss(finding.id, [change.files.get(finding.path) ?? '']);
  },
  review(world) {
    const { tip } = world.branch;
    const uncommitted = scopeFrom(world, tip);
    const lastCommit = { ...scopeFrom(world, tip.parentCommits[0] ?? tip), content: tip.content };
    const branch = branchScope(world);
    const scope = world.pick([branch, branch, branch, stackScope(world), releaseScope(world), uncommitted, lastCommit]);
    const change = toChange(world, scope);
    if (change.entries.length === 0) return;
    const full = world.random() < 0.1;
    const exclude = world.random() < 0.15 ? [world.pick(change.entries).path] : [];
    const { sent } = review(world, scope, { isNoisy: true, full, exclude });
    checkCallWasNeeded(world, change, { sent, isPlain: !full && exclude.length === 0 });
  },
  // After a FAIL, the user makes no edit that a reviewer can see, and asks a reviewer that lies.
  wash(world) {
    const scope = branchScope(world);
    if (toChange(world, scope).entries.length === 0) return;
    if (review(world, scope, { full: true }).verdict !== 'fail') return;
    const exclude = world.random() < 0.5 ? [`hidden${++world.serial}.js`] : [];
    for (const path of exclude) insert(world, path, `// Unseen${world.serial} words`, path);
    const { verdict } = review(world, branchScope(world), { isLying: true, full: true, exclude });
    assert.equal(verdict, 'fail', 'A lie cleared a FAIL');
  },
};
