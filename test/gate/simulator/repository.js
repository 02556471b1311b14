// Git in memory. A tree is a map of statements, each with its file and its place, so any two trees merge cleanly.
import { createHash } from 'node:crypto';
import { ownEdits } from '../memory/repository.js';

const hash = (value) => createHash('sha1').update(JSON.stringify(value)).digest('hex');

export function createRepository(statements) {
  const texts = new Map([['', []]]);
  const rendered = new WeakMap();
  const trees = new Map();
  let serial = 0;

  /** The tree's files: path → version, and the line of each statement. */
  const render = (tree) => {
    if (rendered.has(tree)) return rendered.get(tree);
    const [lines, places] = [new Map(), new Map()];
    for (const [id, { path, text, isWrapped }] of [...tree].sort((a, b) => a[1].place - b[1].place)) {
      const file = lines.get(path) ?? [];
      places.set(id, { path, line: file.length + 1 });
      lines.set(path, [...file, ...(isWrapped ? text.replace(/\((.*)\)/, '(\n  $1,\n)').split('\n') : [text])]);
    }
    const files = new Map([...lines].sort().map(([path, file]) => [path, `100644:${hash(file)}`]));
    for (const [path, version] of files) if (!texts.has(version)) texts.set(version, lines.get(path));
    const view = { id: hash([...files]), files, places };
    rendered.set(tree, view);
    trees.set(view.id, tree);
    return view;
  };

  const diff = (from, to) => {
    const [before, after] = [render(from).files, render(to).files];
    return [...new Set([...before.keys(), ...after.keys()])]
      .sort()
      .map((path) => ({ path, from: before.get(path) ?? '', to: after.get(path) ?? '' }))
      .filter((entry) => entry.from !== entry.to);
  };

  const commit = (tree, ...parents) => ({
    id: hash(++serial),
    order: serial,
    content: tree,
    parentCommits: parents,
    tree: render(tree).id,
    subject: '',
    parents: parents.map(({ id }) => id),
    edits: ownEdits(parents.map((parent) => diff(parent.content, tree))),
  });

  return { root: commit(new Map(statements)), commit, render, diff, texts, trees, hash };
}

/** `onto` with what changed between `from` and `to`. */
export function applyChange(onto, from, to) {
  const merged = new Map(onto);
  for (const id of from.keys()) if (!to.has(id)) merged.delete(id);
  for (const [id, statement] of to) {
    const old = from.get(id);
    if (!old) merged.set(id, statement);
    else if (merged.has(id)) {
      const edited = Object.entries(statement).filter(([field, value]) => old[field] !== value);
      merged.set(id, { ...merged.get(id), ...Object.fromEntries(edited) });
    }
  }
  return merged;
}

function ancestorsOf(...commits) {
  const found = new Set(commits);
  for (const { parentCommits } of found) for (const parent of parentCommits) found.add(parent);
  return found;
}

/** The commits that `tips` have and `base` lacks, parents first. */
export function commitsBeyond(base, ...tips) {
  const had = ancestorsOf(base);
  return [...ancestorsOf(...tips)].filter((commit) => !had.has(commit)).sort((a, b) => a.order - b.order);
}

export function mergeBase(a, b) {
  const theirs = ancestorsOf(b);
  return [...ancestorsOf(a)].filter((commit) => theirs.has(commit)).sort((x, y) => y.order - x.order)[0];
}
