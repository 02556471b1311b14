// The only place where the file tools touch the disk. Every path that leaves here has been resolved and checked.
import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join, posix, relative, sep } from 'node:path';
import type { Blob } from '../git/blobs.js';
import { isWithin } from '../util/files.js';
import type { Link } from './contract.js';

/** The real location of a path in the reviewer's folder, or null unless it exists inside one of the folders. */
export function findOnDisk(folders: Link[], path: string): string | null {
  for (const folder of folders) {
    const isInside = folder.path === '.' || path === folder.path || path.startsWith(`${folder.path}/`);
    if (!isInside) continue;
    const rest = folder.path === '.' ? path : path.slice(folder.path.length);
    const location = unlessUnreadable(() => realpathSync.native(join(folder.target, rest)));
    if (location !== null && isAllowed(folders, location)) return location;
  }
  return null;
}

/** The files at and below these paths, nearest first. Links are followed only within the folders. */
export function walkDisk(folders: Link[], starts: string[]): { path: string; location: string }[] {
  const files: { path: string; location: string }[] = [];
  const visited = new Set<string>();
  const queue = [...starts];
  for (const path of queue) {
    const location = findOnDisk(folders, path);
    if (location === null || visited.has(location)) continue;
    visited.add(location);
    const stats = statSync(location, { throwIfNoEntry: false });
    if (stats?.isFile()) files.push({ path, location });
    if (!stats?.isDirectory()) continue;

    for (const entry of unlessUnreadable(() => readdirSync(location, { withFileTypes: true })) ?? []) {
      const file = { path: posix.join(path, entry.name), location: join(location, entry.name) };
      if (!entry.isFile()) queue.push(file.path);
      else if (isAllowed(folders, file.location)) files.push(file);
    }
  }
  return files;
}

/** Null for a file that is too large or cannot be opened. */
export function readFromDisk(location: string, limit: number): Blob | null {
  return unlessUnreadable(() => {
    const { size } = statSync(location);
    return size > limit ? null : { size, bytes: readFileSync(location) };
  });
}

// A package that was installed as a clone can have a password in its git config, so `.git` stays closed.
function isAllowed(folders: Link[], location: string): boolean {
  const folder = folders.find(({ target }) => isWithin(location, target));
  return folder !== undefined && !relative(folder.target, location).toLowerCase().split(sep).includes('.git');
}

// The system's message would name real paths, so a file that cannot be opened counts as missing.
function unlessUnreadable<Value>(read: () => Value): Value | null {
  try {
    return read();
  } catch {
    return null;
  }
}
