import { rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { listIfPresent } from '../util/files.js';
import type { Project } from './project.js';

const day = 86_400_000;

/** Once a day, removes old caches and what killed runs left behind. Records are never pruned. */
export function prune(project: Project, now: number = Date.now()): void {
  const isOlder = (path: string, days: number): boolean =>
    (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) < now - days * day;
  const removeIfOlder = (path: string, days: number): void => {
    if (isOlder(path, days)) rmSync(path, { recursive: true, force: true });
  };

  const stamp = join(project.folder, '.pruned');
  if (!isOlder(stamp, 1)) return;
  writeFileSync(stamp, '');

  const objectFolders = pathsIn(project.objects).filter((path) => /^(\w\w|pack)$/.test(basename(path)));
  for (const cache of [...objectFolders, join(project.folder, 'parts'), join(project.folder, 'runs')]) {
    for (const path of pathsIn(cache)) removeIfOlder(path, 14);
  }
  // Locking a copy updates its folder's time. Only runs that overlap use a second copy, so those go sooner.
  for (const copy of pathsIn(join(project.home, 'copies'))) removeIfOlder(copy, copy.endsWith('-1') ? 14 : 2);
  for (const scratch of pathsIn(join(project.home, 'tmp'))) {
    if (basename(scratch).startsWith('codex-review-')) removeIfOlder(scratch, 2);
  }
}

function pathsIn(folder: string): string[] {
  return listIfPresent(folder).map((name) => join(folder, name));
}
