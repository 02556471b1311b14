// Freezing writes git objects into a scratch folder. Those that a later round may need are then kept for the project.
import { copyFileSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { inflateSync } from 'node:zlib';
import { listIfPresent } from '../util/files.js';
import { type Project, privateFolder } from './project.js';

// After an edit of a larger file, the next round sends the whole change.
const largestKept = 4 * 1024 ** 2;

/** Keeps the scratch folder's loose objects, except those with these ids. */
export function keepObjects(project: Project, scratch: string, unwanted: Set<string>): void {
  for (const id of listLooseObjects(scratch)) {
    const file = fileOf(scratch, id);
    if (unwanted.has(id) || statSync(file).size > largestKept) continue;
    const target = fileOf(project.objects, id);
    privateFolder(dirname(target));
    // The rename keeps other runs from reading half of a file. Windows cannot rename over a read-only one.
    copyFileSync(file, `${file}.kept`);
    if (process.platform === 'win32') rmSync(target, { force: true });
    renameSync(`${file}.kept`, target);
  }
}

export function removeObjects(store: string, ids: string[]): void {
  for (const id of ids) rmSync(fileOf(store, id), { force: true });
}

/** Removes every project's kept objects that are not whole, and returns how many there were. It never throws. */
export function removeDamagedObjects(home: string): number {
  let removed = 0;
  try {
    for (const entry of readdirSync(join(home, 'projects'), { withFileTypes: true })) {
      if (!entry.isDirectory()) continue;
      const store = join(entry.parentPath, entry.name, 'objects');
      const damaged = listLooseObjects(store).filter((id) => !isWhole(fileOf(store, id)));
      removeObjects(store, damaged);
      removed += damaged.length;
    }
  } catch {
    // The caller has a failure of its own to report.
  }
  return removed;
}

function isWhole(file: string): boolean {
  try {
    return inflateSync(readFileSync(file)).length > 0;
  } catch {
    return false;
  }
}

// Git stores the object 7898192... as the file 78/98192...
function listLooseObjects(store: string): string[] {
  const folders = listIfPresent(store).filter((name) => /^[0-9a-f]{2}$/.test(name));
  const ids = folders.flatMap((folder) => listIfPresent(join(store, folder)).map((name) => folder + name));
  return ids.filter((id) => /^[0-9a-f]+$/.test(id));
}

function fileOf(store: string, id: string): string {
  return join(store, id.slice(0, 2), id.slice(2));
}
