// What `fix` needs of git: a tree with some files replaced, the patch between two trees, and its view of a path.
import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { type Entry, idOf, modeOf } from '../schema/change.js';
import type { Repository } from './repository.js';
import { git, gitText, pathBytes, tryGit, withoutHooks } from './run.js';

/** The tree with the new version of each entry. */
export async function writeEditedTree(
  repository: Repository,
  tree: string,
  entries: Entry[],
  scratch: string,
): Promise<string> {
  const index = join(scratch, `index-${randomUUID()}`);
  const config = { 'core.sparseCheckout': 'false', 'core.fsync': 'none' };
  const place = { ...repository, config, env: { ...repository.env, GIT_INDEX_FILE: index } };
  const input = Buffer.concat(entries.map(({ path, to }) => pathBytes(`${modeOf(to)} ${idOf(to)}\t${path}\0`)));
  try {
    await git(place, [...withoutHooks, 'read-tree', tree]);
    await git(place, [...withoutHooks, 'update-index', '-z', '--index-info'], { input });
    // A partial clone lacks the blobs of files that it has not checked out.
    return await gitText(place, [...withoutHooks, 'write-tree', '--missing-ok']);
  } finally {
    rmSync(index, { force: true });
  }
}

/** A patch that `git apply` takes, byte for byte and with no secret masked. */
export function writePatch(repository: Repository, from: string, to: string): Promise<Buffer> {
  const format = ['--patch', '--text', '-U3', '--no-ext-diff', '--no-textconv', '--no-color', '--no-renames'];
  return git(repository, ['diff-tree', '-r', ...format, from, to]);
}

/** The blob that git would store for this content at this path, after its filters and its change of line ends. */
export function hashAsAdded(repository: Repository, path: string, content: Buffer): Promise<string> {
  return gitText(repository, ['hash-object', `--path=${path}`, '--stdin'], { input: content });
}

/** Whether git ignores a path, or refuses to say. */
export async function isIgnored(repository: Repository, path: string): Promise<boolean> {
  const { ok, stderr } = await tryGit(repository, ['check-ignore', '--no-index', '-z', '--stdin'], {
    input: `./${path}\0`,
  });
  return ok || stderr.includes('fatal:');
}
