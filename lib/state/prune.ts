import { existsSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { listIfPresent } from '../util/files.js';

const day = 86_400_000;
const mostObjectBytes = 256 * 1024 ** 2;

/**
 * Once a day, removes old caches and what killed runs left behind. It does so for every project, because one that is
 * never reviewed again would otherwise keep its frozen content for good. Records are never pruned.
 */
export function prune(home: string): void {
  const stamp = join(home, 'projects', '.pruned');
  // A stamp from the future comes from a wrong clock, and must not put pruning off until then.
  if (Math.abs(ageOf(stamp)) < day) return;
  unlessRefused(() => {
    writeFileSync(stamp, '');
    removeOld(home);
  });
}

function removeOld(home: string): void {
  const removeIfOlder = (path: string, days: number): void =>
    unlessRefused(() => ageOf(path) > days * day && rmSync(path, { recursive: true, force: true }));
  for (const project of pathsIn(join(home, 'projects'))) {
    // The state folder can be shared with another tool. Only a project that we have opened has `objects`.
    if (!existsSync(join(project, 'objects'))) continue;
    unlessRefused(() => {
      const objectFolders = pathsIn(join(project, 'objects')).filter((path) => /^(\w\w|pack)$/.test(basename(path)));
      const caches = [...objectFolders, ...['parts', 'runs', 'proposals'].map((topic) => join(project, topic))];
      for (const path of caches.flatMap(pathsIn)) removeIfOlder(path, 14);
      trimObjects(objectFolders);
      // A mirror grows with each sync. Its `objects/info` is never written again, and so tells its age.
      for (const mirror of pathsIn(join(project, 'mirrors'))) {
        if (ageOf(join(mirror, 'objects/info')) > 14 * day) rmSync(mirror, { recursive: true, force: true });
      }
    });
  }
  // Locking a copy updates its folder's time. Only runs that overlap use a second copy, so those go sooner.
  for (const copy of pathsIn(join(home, 'copies'))) removeIfOlder(copy, copy.endsWith('-1') ? 14 : 2);
  for (const scratch of pathsIn(join(home, 'tmp'))) {
    if (basename(scratch).startsWith('codex-review-')) removeIfOlder(scratch, 2);
  }
}

function unlessRefused(work: () => unknown): void {
  try {
    work();
  } catch {
    // A file that is in use, or belongs to another user, must stop neither the command nor the rest of the pruning.
  }
}

// Removes the oldest frozen content beyond the limit.
function trimObjects(folders: string[]): void {
  const files = folders.flatMap(pathsIn).map((path) => ({ path, stats: statSync(path) }));
  files.sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs);
  let total = 0;
  for (const { path, stats } of files) {
    total += stats.size;
    if (total > mostObjectBytes) rmSync(path, { recursive: true, force: true });
  }
}

function ageOf(path: string): number {
  return Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0);
}

function pathsIn(folder: string): string[] {
  return listIfPresent(folder).map((name) => join(folder, name));
}
