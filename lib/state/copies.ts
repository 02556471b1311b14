import { join } from 'node:path';
import { tryLock } from './lock.js';
import { type Project, privateFolder } from './project.js';

// Longer than for other locks, because no one waits for this one.
const staleMs = 15_000;

/** Runs with a folder for the project's frozen copy that no other run is using. Runs that overlap get one each. */
export async function withCopyFolder<Value>(
  project: Project,
  work: (folder: string) => Promise<Value>,
): Promise<Value> {
  for (let number = 1; ; number++) {
    const slot = privateFolder(join(project.home, 'copies', `${project.slug}-${number}`));
    const release = await tryLock(join(slot, 'copy'), staleMs);
    if (!release) continue;
    try {
      return await work(join(slot, 'copy'));
    } finally {
      await release();
    }
  }
}
