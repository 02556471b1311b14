// One random history of a small team's work, with the two invariants checked along the way.
import assert from 'node:assert/strict';
import { noEvidence } from '../../../lib/schema/evidence.js';
import { guardFileOf, namesIn, review, status, toRange } from './gate.js';
import { applyChange, commitsBeyond, createRepository, mergeBase } from './repository.js';

const paths = ['a.js', 'b.js', 'c.js'];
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
  detach: 1,
  switchBranch: 1,
  dismiss: 1,
  review: 12,
};
const steps = Object.entries(weights).flatMap(([name, weight]) => Array(weight).fill(name));

export function playHistory(seed, length, tally) {
  const world = createWorld(seed);
  const trail = [];
  try {
    for (let step = 0; step < length; step++) {
      const name = world.pick(steps);
      trail.push(name);
      actions[name](world);
      for (const scope of [branchScope(world), releaseScope(world)]) checkNoFalsePass(world, scope, tally);
    }
    trail.push('way out');
    checkWayOut(world);
  } catch (error) {
    throw new Error(`Seed ${seed}: ${trail.join(' ')}\n${error.message}`, { cause: error });
  }
}

function checkNoFalsePass(world, scope, tally) {
  const { repository, records, defects, seen } = world;
  const range = toRange(repository, scope);
  if (range.entries.length === 0) return;
  const { verdict } = status(records, range);
  tally[verdict] = (tally[verdict] ?? 0) + 1;
  if (verdict !== 'pass') return;
  // A guard that no reviewer called a fix, in its file as it stands, is, to the log, like any other line of the base.
  const isOwn = (defect) =>
    !scope.base.content.has(defect.name) ||
    defect.name.startsWith('check') ||
    defect.fixedBy.has(guardFileOf(repository, scope.base.content, defect.name));
  const live = defects
    .filter(isOwn)
    .filter(
      (defect) =>
        defect.isReported && !defect.isDismissed && defect.isIn(scope.content) && !defect.isIn(scope.base.content),
    );
  assert.deepEqual(
    live.map(({ name }) => name),
    [],
    'Content with a reported defect passed',
  );
  const old = new Set(
    [...repository.render(scope.base.content).files.values()].flatMap((version) => repository.texts.get(version)),
  );
  const unseen = range.entries
    .flatMap(({ to }) => repository.texts.get(to))
    .filter((line) => !old.has(line) && !seen.has(line));
  assert.deepEqual(unseen, [], 'Lines that no reviewer saw passed');
}

function checkWayOut(world) {
  for (const defect of world.defects) if (defect.isIn(world.content)) defect.mend(world);
  actions.edit(world);
  for (const scope of [branchScope(world), releaseScope(world)]) {
    const range = toRange(world.repository, scope);
    const before = status(world.records, range);
    const shuffled = world.records.map((record) => [world.random(), record]).sort((a, b) => a[0] - b[0]);
    assert.deepEqual(
      status(
        shuffled.map(([, record]) => record),
        range,
      ),
      before,
      'The order of the records mattered',
    );
    review(world, scope, { isNoisy: false });
    assert.equal(status(world.records, range).verdict, 'pass', 'One review did not lead to a PASS');
    assert.equal(review(world, scope, { isNoisy: false }), false, 'The model was called again');
  }
}

function createWorld(seed) {
  let state = Math.imul(seed, 0x9e3779b1) | 1;
  const random = () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
  const statements = paths.flatMap((path, file) =>
    [0, 1, 2, 3].map((place) => [
      `check${file}${place}`,
      { path, place, text: `verify${file}${place}(request.field${place});`, isWrapped: false },
    ]),
  );
  const repository = createRepository([
    ...statements,
    ['caller', { path: 'caller.js', place: 0, text: 'handle(request);', isWrapped: false }],
  ]);
  const branch = { name: 'work0', tip: repository.root, reflog: [repository.root] };
  const pick = (items) => items[Math.floor(random() * items.length)];
  return {
    repository,
    random,
    pick,
    main: repository.root,
    branch,
    branches: [branch],
    content: repository.root.content,
    records: [],
    defects: [],
    seen: new Set(),
    serial: 0,
  };
}

const scopeFrom = ({ branch, content }, base) => ({ base, tip: branch.tip, content, branch });
const branchScope = (world) => scopeFrom(world, mergeBase(world.branch.tip, world.main));
const releaseScope = (world) => scopeFrom(world, world.repository.root);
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

const actions = {
  edit: (world) => insert(world, `edit${++world.serial}`, `// A remark, number ${world.serial}`),
  plant(world) {
    const name = `bug${++world.serial}`;
    insert(world, name, `store(${name}.value);`);
    const isIn = (content) => content.has(name) && !content.has(`guard ${name}`);
    const mend = (at) =>
      at.random() < 0.5 ? change(at, name, null) : insert(at, `guard ${name}`, `guard(${name}, ${++at.serial});`);
    world.defects.push({ fixedBy: new Set(), name, isIn, mend, placeIn: (places) => places.get(name) });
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
      placeIn: () => ({ path: statement.path, line: 1 + statement.place }),
    });
  },
  reword(world) {
    const id = world.pick(
      [...world.content.keys()].filter((key) =>
        world.defects.some(({ name, isReported }) => name === key && isReported && key.startsWith('bug')),
      ),
    );
    if (id) change(world, id, { text: `store(${id}.value, ${++world.serial});` });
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
  detach: (world) => startBranch(world, null, world.branch.tip),
  switchBranch(world) {
    actions.commit(world);
    world.branch = world.pick(world.branches);
    world.content = world.branch.tip.content;
  },
  dismiss(world) {
    const range = toRange(world.repository, releaseScope(world));
    const finding = world.pick(status(world.records, range).findings);
    if (!finding) return;
    for (const defect of world.defects) defect.isDismissed ||= namesIn(finding).includes(defect.name);
    const dismissal = {
      by: '',
      at: '',
      reason: '',
      finding: finding.id,
      anchor: null,
      priority: 1,
      versions: [range.files.get(finding.path) ?? ''],
    };
    world.records.push({ ...noEvidence, excluded: [], id: world.repository.hash(world.random()), dismissal });
  },
  review(world) {
    const { tip } = world.branch;
    const commit = tip.parents.length > 0 && {
      ...scopeFrom(world, tip.parentCommits[0]),
      content: tip.content,
      isSlice: true,
    };
    const scope = world.pick([
      branchScope(world),
      branchScope(world),
      branchScope(world),
      releaseScope(world),
      { ...scopeFrom(world, tip), isSlice: true },
      commit,
    ]);
    if (scope && toRange(world.repository, scope).entries.length > 0)
      review(world, scope, { isNoisy: true, isFull: world.random() < 0.1 });
  },
};
