// The state of one random history: a repository, its branches, the defects that were planted, and a log.
import { MemoryLog } from '../memory/log.js';
import { commitsBeyond, createRepository, mergeBase } from './repository.js';

const paths = ['a.js', 'b.js', 'c.js'];

export function createWorld(seed, tally) {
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
    tally,
    repository,
    random,
    pick,
    main: repository.root,
    branch,
    branches: [branch],
    content: repository.root.content,
    log: new MemoryLog(() => repository.hash(random())),
    /** For each change: the index of the record of its last plain review. */
    asked: new Map(),
    /** For each content: the defects that it, or content from which it was made, has had. */
    past: new WeakMap(),
    defects: [],
    seen: new Set(),
    serial: 0,
  };
}

/** A scope is what a command is run on: the content between a base commit and a tree, on a branch. */
export const scopeFrom = ({ branch, content }, base) => ({ base, tip: branch.tip, content, branch });
export const branchScope = (world) => scopeFrom(world, mergeBase(world.branch.tip, world.main));
export const releaseScope = (world) => scopeFrom(world, world.repository.root);

/** From the branch that this one was stacked on, if it was. */
export function stackScope(world) {
  const { parent, tip } = world.branch;
  return parent ? scopeFrom(world, mergeBase(tip, parent.tip)) : branchScope(world);
}

/** Another branch's own work, as `status --head BRANCH` sees it. */
export const scopeOfBranch = (world, branch) => branchScope({ ...world, branch, content: branch.tip.content });

/** `isStored` says whether an earlier tree can still be read. */
export function toChange({ repository }, { base, tip, content, branch }, isStored = () => true) {
  const { diff, render, hash, texts, trees } = repository;
  const entries = diff(base.content, content);
  const lines = entries.map(({ path, from, to }) => [
    path,
    addedLines(repository, from, to),
    addedLines(repository, to, from),
  ]);
  return {
    key: hash(entries),
    patchKey: hash(lines),
    tree: render(content).id,
    head: tip.id,
    baseCommit: base.id,
    branch: branch.name,
    entries,
    commits: commitsBeyond(base, tip),
    uncommitted: diff(tip.content, content),
    formerCommits: new Set(commitsBeyond(base, ...branch.reflog).map(({ id }) => id)),
    formerTips: new Set(branch.reflog.map(({ id }) => id)),
    files: render(content).files,
    allTexts: texts,
    editsSince: (tree) => (isStored() ? diff(trees.get(tree), content) : undefined),
  };
}

export function addedLines({ texts }, from, to) {
  return texts.get(to).filter((line) => !texts.get(from).includes(line));
}
