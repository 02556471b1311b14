import type { Commit, Entry, FileVersion } from '../schema/change.js';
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

/** The commits after `base` up to `head`, parents before children. */
export async function listSubjects(
  repository: Repository,
  base: string | null,
  head: string | null,
): Promise<Omit<Commit, 'diffs'>[]> {
  if (head === null || head === base) return [];
  const format = ['--no-commit-header', '--encoding=UTF-8', '--format=%H%x00%T%x00%P%x00%s'];
  const range = base === null ? [head] : [head, `^${base}`];
  const listed = await gitText(repository, ['rev-list', '--topo-order', '--reverse', ...format, ...range, '--']);
  return (listed.match(/[^\n]+/g) ?? []).map((row) => {
    const [id = '', tree = '', parents = '', subject = ''] = row.split('\0');
    return { id, tree, subject, parents: parents.match(/\w+/g) ?? [] };
  });
}

/** The same, each with what it changed. */
export async function listCommits(repository: Repository, base: string | null, head: string | null): Promise<Commit[]> {
  const commits = await listSubjects(repository, base, head);
  if (commits.length === 0) return [];
  const pairs = commits.map(({ id, parents }) =>
    parents.length > 0 ? parents.map((parent) => `${id} ${parent}\n`) : [`${id}\n`],
  );
  const args = [...diffTree, '--no-renames', '--stdin', '--always', '--root'];
  const diffs = parseRaw(await git(repository, args, { input: pairs.flat().join('') }));
  let next = 1;
  return commits.map((commit, index) => ({ ...commit, diffs: (pairs[index] ?? []).map(() => diffs[next++] ?? []) }));
}

/** Where a branch has stood. For a detached HEAD: where it has stood since it was checked out. */
export async function readReflog(repository: Repository, branch: string | null): Promise<string[]> {
  const args = ['log', '--walk-reflogs', '--max-count=500', '--no-show-signature', '--format=%H %gs'];
  const rows =
    (await tryGit(repository, [...args, branch === null ? 'HEAD' : `refs/heads/${branch}`, '--'])).stdout
      .toString()
      .match(/^\w+ .*/gm) ?? [];
  const checkout = branch === null ? rows.findIndex((row) => /^\w+ checkout: /.test(row)) : -1;
  return rows.slice(0, checkout < 0 ? undefined : checkout + 1).map((row) => row.slice(0, row.indexOf(' ')));
}

/** These commits and their ancestors, as far as `base` does not have them. Commits that are gone are passed over. */
export async function listBeyond(repository: Repository, base: string | null, commits: string[]): Promise<string[]> {
  if (commits.length === 0) return [];
  const input = `${[...commits, ...(base === null ? [] : [`^${base}`])].join('\n')}\n`;
  return (
    (await gitText(repository, ['rev-list', '--ignore-missing', '--missing=allow-any', '--stdin'], { input })).match(
      /\w+/g,
    ) ?? []
  );
}

// ":100644 100644 7898192... 422c2b7... M\0path\0". With --stdin, a commit id starts each further list.
function parseRaw(output: Buffer): Entry[][] {
  const fields = splitFields(output);
  const lists: Entry[][] = [[]];
  const side = (mode = '', blob = ''): FileVersion => (mode === '000000' ? '' : `${mode}:${blob}`);
  for (let index = 0; index < fields.length; index++) {
    const field = fields[index] as string;
    if (field.startsWith(':')) {
      const [oldMode, newMode, oldBlob, newBlob] = field.slice(1).split(' ');
      lists.at(-1)?.push({ path: fields[++index] as string, from: side(oldMode, oldBlob), to: side(newMode, newBlob) });
    } else lists.push([]);
  }
  return lists;
}
