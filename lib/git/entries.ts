import type { Commit, Entry, FileVersion } from '../schema/change.js';
import { splitLines } from '../util/blocks.js';
import { digest } from '../util/digest.js';
import type { Repository } from './repository.js';
import { type GitPlace, git, gitText, splitFields, tryGit } from './run.js';

/** Arguments that keep every setting from dropping or reordering a path. */
export const diffTree: string[] = [
  'diff-tree',
  '-r',
  '-z',
  '--raw',
  '--no-abbrev',
  '--ignore-submodules=none',
  '-O/dev/null',
];

export async function listEntries(repository: Repository, from: string, to: string): Promise<Entry[]> {
  if (from === to) return [];
  return parseRaw(await git(repository, [...diffTree, '--no-renames', from, to]))[0] ?? [];
}

/** A change's identity: the same for the same entries, on whichever base. */
export function changeKey(entries: Entry[]): string {
  return digest(entries.map(({ path, from, to }) => [path, from, to]));
}

// "100644 blob 7898192...\tpath"
export async function listFiles(repository: GitPlace, tree: string): Promise<Map<string, FileVersion>> {
  const rows = splitFields(await git(repository, ['ls-tree', '-r', '-z', '--full-tree', tree]));
  const files = new Map<string, FileVersion>();
  for (const row of rows) {
    const tab = row.indexOf('\t');
    files.set(row.slice(tab + 1), `${row.slice(0, 6)}:${row.slice(row.indexOf(' ', 7) + 1, tab)}`);
  }
  return files;
}

/** The commits after `base` up to `head`, parents before children. Their `edits` are left empty. */
export async function listSubjects(
  repository: Repository,
  base: string | null,
  head: string | null,
): Promise<Commit[]> {
  if (head === null || head === base) return [];
  return readCommits(repository, base === null ? [head] : [head, `^${base}`]);
}

/** The same, each with what it changed. */
export async function listCommits(repository: Repository, base: string | null, head: string | null): Promise<Commit[]> {
  return addEdits(repository, await listSubjects(repository, base, head));
}

/** The commits that these arguments of `git rev-list` select, each with what it changed. */
export async function selectCommits(repository: Repository, revisions: string[]): Promise<Commit[]> {
  return addEdits(repository, await readCommits(repository, revisions));
}

async function readCommits(repository: Repository, revisions: string[]): Promise<Commit[]> {
  const format = ['--no-commit-header', '--encoding=UTF-8', '--format=%H%x00%T%x00%P%x00%s'];
  const input = `${revisions.join('\n')}\n`;
  const listed = await git(repository, ['rev-list', '--topo-order', '--reverse', ...format, '--stdin'], { input });
  const commits: Commit[] = [];
  for (const { text } of splitLines(listed)) {
    const [id = '', tree = '', parents = '', subject = ''] = text.split('\0');
    commits.push({ id, tree, subject, parents: parents === '' ? [] : parents.split(' '), edits: [] });
  }
  return commits;
}

async function addEdits(repository: Repository, commits: Commit[]): Promise<Commit[]> {
  // With -c, a merge lists only the files that differ from all of its parents. Diffs against each parent would be huge.
  const args = [...diffTree, '--no-renames', '--stdin', '--always', '--root', '-c'];
  // A long history names each version twice and each path many times. Sharing those strings, and reading git's output
  // a batch at a time, keeps the memory low.
  const share = createStringPool();
  for (let start = 0; start < commits.length; start += commitsPerBatch) {
    const batch = commits.slice(start, start + commitsPerBatch);
    const lists = parseRaw(await git(repository, args, { input: batch.map(({ id }) => `${id}\n`).join('') }));
    for (const [index, commit] of batch.entries()) {
      commit.edits = (lists[index + 1] ?? []).map(({ path, from, to }) => ({
        path: share(path),
        from: share(from),
        to: share(to),
      }));
    }
  }
  return commits;
}

const commitsPerBatch = 2000;

function createStringPool(): (text: string) => string {
  const pool = new Map<string, string>();
  return (text) => {
    let shared = pool.get(text);
    if (shared === undefined) {
      // A slice of a string keeps all of that string in memory, so the pool takes a copy.
      shared = structuredClone(text);
      pool.set(shared, shared);
    }
    return shared;
  };
}

/**
 * The commits that a branch has pointed to. For a detached HEAD: those since the user last switched to other work.
 * Any step that is not known to continue the work counts as a switch, because jj moves HEAD with messages of its own.
 */
export async function readReflog(repository: Repository, branch: string | null): Promise<string[]> {
  const args = ['log', '--walk-reflogs', '--max-count=500', '--no-show-signature', '--format=%H %gs'];
  const { stdout } = await tryGit(repository, [...args, branch === null ? 'HEAD' : `refs/heads/${branch}`, '--']);
  const commits: string[] = [];
  for (const [, commit = '', step = ''] of stdout.toString().matchAll(/^(\w+) (.*)/gm)) {
    commits.push(commit);
    if (branch === null && !/^(commit|rebase|reset|merge|pull|cherry-pick|revert|am)\b/.test(step)) break;
  }
  return commits;
}

/** These commits and their ancestors, as far as the `known` commits do not have them. Commits that are gone are passed over. */
export async function listBeyond(repository: Repository, known: string[], commits: string[]): Promise<string[]> {
  if (commits.length === 0) return [];
  const input = `${[...commits, ...known.map((id) => `^${id}`)].join('\n')}\n`;
  return (
    (await gitText(repository, ['rev-list', '--ignore-missing', '--missing=allow-any', '--stdin'], { input })).match(
      /\w+/g,
    ) ?? []
  );
}

// ":100644 100644 7898192... 422c2b7... M\0path\0". With --stdin, a commit id starts each further list.
// A merge has one colon, mode and blob for each parent: "::100644 100644 100644 7898192... 422c2b7... 9e1f0aa... MM".
// It gets an entry for each parent.
function parseRaw(output: Buffer): Entry[][] {
  const fields = splitFields(output);
  const lists: Entry[][] = [[]];
  const toVersion = (mode = '', blob = ''): FileVersion => (mode === '000000' ? '' : `${mode}:${blob}`);
  for (let index = 0; index < fields.length; index++) {
    const field = fields[index] as string;
    const parentCount = field.lastIndexOf(':') + 1;
    if (parentCount === 0) {
      lists.push([]);
      continue;
    }
    const words = field.slice(parentCount).split(' ');
    const path = fields[++index] as string;
    const to = toVersion(words[parentCount], words[2 * parentCount + 1]);
    for (let parent = 0; parent < parentCount; parent++) {
      lists.at(-1)?.push({ path, from: toVersion(words[parent], words[parentCount + 1 + parent]), to });
    }
  }
  return lists;
}
