import { randomUUID } from 'node:crypto';
import { copyFileSync, lstatSync, rmSync, type Stats, statSync, utimesSync } from 'node:fs';
import { isAbsolute, join, relative, sep } from 'node:path';
import { Problem } from '../schema/reasons.js';
import { stateFolders } from '../util/files.js';
import { nameSome } from '../util/words.js';
import type { Repository } from './repository.js';
import { git, gitFailure, splitFields, tryGit, withoutHooks } from './run.js';

export interface Frozen {
  tree: string;
  /** Nested repositories with content that no commit of theirs, and so no tree, holds. */
  unrecorded: string[];
  /** Files with a conflict that is not resolved. */
  unmerged: string[];
}

/** The paths of ours that freezing must know about. */
export interface Folders {
  /** Receives the new objects. */
  scratch: string;
  home: string;
  /** The reports that we wrote into the checkout, by their paths from its root. */
  reports: string[];
}

/**
 * Turns the working tree or the index into a tree, on a copy of the index. To read that tree, a repository must have
 * the scratch folder as an object store.
 */
export async function freeze(repository: Repository, source: 'worktree' | 'index', folders: Folders): Promise<Frozen> {
  const copy = copyIndex(repository, folders.scratch);
  try {
    // Git does not write an object that it finds. So it must not see the objects that earlier runs kept, which a
    // power cut may have left empty.
    const stores = { GIT_OBJECT_DIRECTORY: folders.scratch, GIT_ALTERNATE_OBJECT_DIRECTORIES: repository.userObjects };
    const settings = {
      // Large files go into a pack, uncompressed, because they are only measured and never kept.
      'core.bigFileThreshold': '8m',
      'pack.compression': '0',
      'core.fsync': 'none',
      // Git LFS would store each edited file in .git, which may be read-only.
      'lfs.storage': join(folders.scratch, 'lfs'),
    };
    const place = { ...repository, config: settings, env: { ...repository.env, ...stores, GIT_INDEX_FILE: copy } };
    // Of the real index, because adding resolves every conflict in the copy.
    const listing = git(repository, ['ls-files', '-v', '-z'], { env: { GIT_INDEX_FILE: repository.indexFile } });
    const [nested, listed] = await Promise.all([
      source === 'worktree' ? addEverything(place, folders.home, listing) : [],
      listing,
    ]);
    if (source === 'worktree') await removeReports(place, folders.reports, listed);
    const unrecorded = source === 'worktree' ? [...nested, ...(await findDirtySubmodules(place))] : [];
    const unmerged = [...new Set(listed.toString().match(/(?<=(?:^|\0)M )[^\0]+/g))];
    const written = await tryGit(place, [...withoutHooks, 'write-tree']);
    if (written.ok) return { tree: written.stdout.toString().trim(), unrecorded, unmerged };
    if (written.stderr.includes(': unmerged'))
      throw new Problem('usage', 'The index has unresolved conflicts.', 'Resolve them, or name a commit with --head.');
    throw gitFailure(['write-tree'], written.stderr);
  } finally {
    rmSync(copy, { force: true });
  }
}

function copyIndex({ indexFile }: Repository, scratch: string): string {
  const copy = join(scratch, `index-${randomUUID()}`);
  const original = statSync(indexFile, { throwIfNoEntry: false });
  if (original) {
    copyFileSync(indexFile, copy);
    // Git rereads files that are as new as the index. A fresh date would hide a same-size edit in that second.
    const seconds = Math.floor(original.mtimeMs / 1000);
    utimesSync(copy, seconds, seconds);
  }
  return copy;
}

async function addEverything(
  place: Repository,
  home: string,
  listing: Promise<Buffer>,
  special: string[] = [],
): Promise<string[]> {
  const paths = [
    '--',
    '.',
    ...excludeOwnState(place.root, home),
    ...special.map((path) => `:(exclude,literal)${path}`),
  ];
  const args = [...withoutHooks, 'add', '--all', '--sparse', '--ignore-errors', ...paths];
  let [added, flagged] = await Promise.all([tryGit(place, args), listing]);
  if (await clearFlags(place, flagged)) added = await tryGit(place, args);
  if (added.ok) return [];

  const left = splitFields(
    await git(place, ['ls-files', '-z', '--others', '--modified', '--exclude-standard', ...paths]),
  );
  const kindOf = (path: string): Stats | undefined => lstatSync(join(place.root, path), { throwIfNoEntry: false });
  // Sandboxes bind /dev/null over files. A device, a pipe or a socket is no content.
  const devices = left.filter((path) => {
    const kind = kindOf(path);
    return kind && !kind.isFile() && !kind.isDirectory() && !kind.isSymbolicLink();
  });
  if (devices.length > 0 && special.length === 0) return addEverything(place, home, listing, devices);
  const unread = left.filter((path) => !kindOf(path)?.isDirectory());
  if (unread.length > 0)
    throw new Problem('git_failed', `git cannot record ${nameSome(unread)}: ${added.stderr.trim()}`);
  const nested = left.filter((path) => path.endsWith('/'));
  if (nested.length === 0 || /^fatal:/m.test(added.stderr)) throw gitFailure(args, added.stderr);
  return nested.map((path) => path.slice(0, -1));
}

// A report is no part of the user's work, unless the user has added it to the index.
async function removeReports(place: Repository, reports: string[], listing: Buffer): Promise<void> {
  const untracked = reports.filter((path) => !listing.includes(` ${path}\0`));
  if (untracked.length > 0) await git(place, [...withoutHooks, 'update-index', '--force-remove', '--', ...untracked]);
}

// Once everything is added, only edits inside a submodule still differ from the index.
async function findDirtySubmodules(place: Repository): Promise<string[]> {
  if (!statSync(join(place.root, '.gitmodules'), { throwIfNoEntry: false })?.isFile()) return [];
  const fields = splitFields(await git(place, ['diff-files', '-z', '--raw', '--ignore-submodules=none']));
  return fields.filter((_, index) => index % 2 === 1 && fields[index - 1]?.startsWith(':160000'));
}

// `ls-files -v` prints "h path" for assume-unchanged, "S path" for skip-worktree and "s path" for both.
async function clearFlags(place: Repository, listing: Buffer): Promise<boolean> {
  const rows = listing.toString('latin1').match(/(?<=^|\0)[a-zS] [^\0]+/g) ?? [];
  const root = Buffer.from(place.root + sep);
  // A skipped file that is absent belongs to a sparse checkout: it was not deleted.
  const isPresent = (row: string): boolean =>
    !!lstatSync(Buffer.concat([root, Buffer.from(row.slice(2), 'latin1')]), { throwIfNoEntry: false });
  const flagged = {
    '--no-assume-unchanged': rows.filter((row) => row[0] !== 'S'),
    '--no-skip-worktree': rows.filter((row) => /^s/i.test(row) && isPresent(row)),
  };
  const needed = Object.entries(flagged).filter(([, affected]) => affected.length > 0);
  for (const [option, affected] of needed) {
    const input = Buffer.from(affected.map((row) => `${row.slice(2)}\0`).join(''), 'latin1');
    await git(place, [...withoutHooks, 'update-index', option, '-z', '--stdin'], { input });
  }
  return needed.length > 0;
}

// A state folder inside the checkout changes with every run, and is no part of the user's work.
function excludeOwnState(root: string, home: string): string[] {
  const path = relative(root, home).replaceAll(sep, '/');
  if (path === '..' || path.startsWith('../') || isAbsolute(path)) return [];
  // Written as a glob, because git refuses a literal path that is ignored.
  const prefix = path === '' ? '' : `${path.replace(/[*?[\\]/g, '\\$&')}/`.replace(/^[\w.]/, '[$&]');
  return stateFolders.map((folder) => `:(exclude,glob)${prefix}${folder}/**`);
}
