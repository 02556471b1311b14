// Git in memory, with files as text. It has just enough of git to tell a story and give the `Range` at its end.
import { applyPatch, structuredPatch } from 'diff';
import type { Range } from '../../../lib/coverage/range.js';
import { ABSENT, type Commit, type Entry, type FileVersion } from '../../../lib/schema/change.js';
import { digest } from '../../../lib/util/digest.js';
import { type Change, withAllTexts } from './log.js';

/** The new text of each path. Null deletes the file. */
export type Edits = Record<string, string | null>;

/** By default, the working tree since the branch left `main`. A revision is a branch, an id, `HEAD` or `HEAD^`. */
export interface Scope {
  base?: string;
  commit?: string;
  head?: string;
}

const detached = '(detached)';

type Tree = ReadonlyMap<string, FileVersion>;

/** It starts with one commit on `main`, and is on the branch `feature`. */
export class Repository {
  readonly #texts = new Map<FileVersion, string>([[ABSENT, '']]);
  readonly #trees = new Map<string, Tree>();
  /** Parents come before their children. */
  readonly #commits = new Map<string, Commit>();
  /** Every commit that each branch has pointed to. The last is its tip. */
  readonly #reflogs = new Map<string, string[]>();
  #branch = 'main';
  #worktree: Tree = new Map();

  constructor(files: Edits = {}) {
    this.write(files);
    this.#commitWorktree([]);
    this.branch('feature');
  }

  get head(): string {
    return this.#resolve('HEAD').id;
  }

  write(edits: Edits): void {
    const tree = new Map(this.#worktree);
    for (const [path, text] of Object.entries(edits)) {
      if (text === null) tree.delete(path);
      else tree.set(path, this.#storeText(text));
    }
    this.#worktree = tree;
  }

  commit(edits: Edits = {}): void {
    this.write(edits);
    this.#commitWorktree([this.head]);
  }

  /** Commits on another branch, as a colleague would, and comes back. */
  commitOn(branch: string, edits: Edits): void {
    const current = this.#branch;
    this.checkout(branch);
    this.commit(edits);
    this.checkout(current);
  }

  amend(edits: Edits): void {
    this.write(edits);
    this.#commitWorktree(this.#resolve('HEAD').parents);
  }

  /** Creates a branch and switches to it. Uncommitted edits come along, unless it starts from another revision. */
  branch(name: string, start?: string): void {
    this.#reflogs.set(name, [this.#resolve(start ?? 'HEAD').id]);
    this.#branch = name;
    if (start) this.#worktree = this.#treeOf(start);
  }

  checkout(branch: string): void {
    this.#worktree = this.#treeOf(branch);
    this.#branch = branch;
  }

  /** `git reset --hard` */
  reset(revision: string): void {
    this.#worktree = this.#treeOf(revision);
    this.#moveTip(this.#resolve(revision).id);
  }

  /** `git revert HEAD` */
  revert(): void {
    this.#worktree = this.#treeOf('HEAD^');
    this.commit();
  }

  rebase(onto: string): void {
    const own = this.#commitsBeyond(onto, ['HEAD']).filter(({ parents }) => parents.length === 1);
    this.reset(onto);
    for (const { id } of own) {
      this.#applyChange(`${id}^`, id);
      this.commit();
    }
  }

  /** `git merge --no-ff` */
  merge(branch: string): void {
    this.#applyChange(this.#mergeBase(branch), branch);
    this.#commitWorktree([this.head, this.#resolve(branch).id]);
  }

  /** `git checkout --detach`. As under jj, HEAD's reflog says nothing about the work that was there before. */
  detach(revision = 'HEAD'): void {
    this.branch(detached, revision);
  }

  change({ base = 'main', commit, head: named }: Scope = {}): Change {
    const revision = commit ?? named;
    const head = this.#resolve(revision ?? 'HEAD').id;
    const baseCommit = commit ? this.#resolve(`${commit}^`).id : this.#mergeBase(base, head);
    const tree = revision ? this.#treeOf(revision) : this.#worktree;
    const entries = diff(this.#treeOf(baseCommit), tree);
    const branch = named && this.#reflogs.has(named) ? named : this.#branch;
    const reflog = this.#reflogs.get(branch) ?? [];
    return {
      key: digest(entries),
      patchKey: this.#patchKey(entries),
      tree: this.#storeTree(tree),
      head,
      baseCommit,
      branch: branch === detached ? null : branch,
      entries,
      commits: this.#commitsBeyond(baseCommit, [head]),
      uncommitted: diff(this.#treeOf(head), tree),
      formerCommits: new Set(this.#commitsBeyond(baseCommit, reflog).map(({ id }) => id)),
      formerTips: new Set(branch === 'main' ? [] : reflog),
      files: new Map(tree),
      allTexts: new Map([...this.#texts].map(([version, text]) => [version, text.split('\n').slice(0, -1)])),
      editsSince: (earlier) => diff(lookUp(this.#trees, earlier), tree),
    };
  }

  range(scope: Scope = {}): Range {
    return withAllTexts(this.change(scope));
  }

  /** Names the changed lines and their neighbours but not their numbers, so that a clean rebase keeps it. */
  #patchKey(entries: Entry[]): string {
    return digest(entries.map((entry) => [entry.path, this.#patchOf(entry).hunks.map(({ lines }) => lines)]));
  }

  #applyChange(fromRevision: string, toRevision: string): void {
    for (const entry of diff(this.#treeOf(fromRevision), this.#treeOf(toRevision))) {
      const ours = lookUp(this.#texts, this.#worktree.get(entry.path) ?? ABSENT);
      const merged = applyPatch(ours, this.#patchOf(entry));
      if (merged === false) throw new Error(`The scenario has a merge conflict in ${entry.path}.`);
      this.write({ [entry.path]: entry.to === ABSENT ? null : merged });
    }
  }

  #patchOf({ path, from, to }: Entry) {
    return structuredPatch(path, path, lookUp(this.#texts, from), lookUp(this.#texts, to), '', '', { context: 1 });
  }

  #commitWorktree(parents: string[]): void {
    const id = `commit${this.#commits.size}`;
    const diffs = parents.map((parent) => diff(this.#treeOf(parent), this.#worktree));
    this.#commits.set(id, {
      id,
      tree: this.#storeTree(this.#worktree),
      subject: 'Change',
      parents,
      edits: ownEdits(diffs),
    });
    this.#moveTip(id);
  }

  #moveTip(id: string): void {
    this.#reflogs.set(this.#branch, [...(this.#reflogs.get(this.#branch) ?? []), id]);
  }

  #resolve(revision: string): Commit {
    if (revision.endsWith('^')) return lookUp(this.#commits, this.#resolve(revision.slice(0, -1)).parents[0]);
    const reflog = this.#reflogs.get(revision === 'HEAD' ? this.#branch : revision);
    return lookUp(this.#commits, reflog?.at(-1) ?? revision);
  }

  #treeOf(revision: string): Tree {
    return lookUp(this.#trees, this.#resolve(revision).tree);
  }

  #ancestors(revisions: string[]): Commit[] {
    const found = new Set(revisions.map((revision) => this.#resolve(revision)));
    for (const { parents } of found) for (const parent of parents) found.add(this.#resolve(parent));
    return [...this.#commits.values()].filter((commit) => found.has(commit));
  }

  #commitsBeyond(base: string, tips: string[]): Commit[] {
    const inBase = this.#ancestors([base]);
    return this.#ancestors(tips).filter((commit) => !inBase.includes(commit));
  }

  #mergeBase(revision: string, head = 'HEAD'): string {
    const theirs = this.#ancestors([revision]);
    const shared = this.#ancestors([head]).findLast((commit) => theirs.includes(commit));
    if (!shared) throw new Error(`HEAD and ${revision} share no commit.`);
    return shared.id;
  }

  #storeText(text: string): FileVersion {
    const version = `100644:${digest(text)}`;
    this.#texts.set(version, text);
    return version;
  }

  #storeTree(tree: Tree): string {
    const id = digest([...tree].sort());
    this.#trees.set(id, tree);
    return id;
  }
}

/** The text of a file with these lines. */
export function lines(...texts: string[]): string {
  return texts.map((text) => `${text}\n`).join('');
}

/** What a commit changed itself, given its diff against each parent. */
export function ownEdits(diffs: Entry[][]): Entry[] {
  return diffs.flat().filter(({ path }) => diffs.every((entries) => entries.some((entry) => entry.path === path)));
}

function diff(before: Tree, after: Tree): Entry[] {
  return [...new Set([...before.keys(), ...after.keys()])]
    .sort()
    .map((path) => ({ path, from: before.get(path) ?? ABSENT, to: after.get(path) ?? ABSENT }))
    .filter(({ from, to }) => from !== to);
}

function lookUp<Value>(store: Map<string, Value>, key: string | undefined): Value {
  const value = key === undefined ? undefined : store.get(key);
  if (value === undefined) throw new Error(`The repository has no ${key ?? 'such commit'}.`);
  return value;
}
