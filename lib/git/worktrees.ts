import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { listIfPresent } from '../util/files.js';
import type { Repository } from './repository.js';

/** The repository's main checkout and all of its linked worktrees. For a submodule, the main one is its superproject. */
export function listCheckouts({ commonDir }: Repository): string[] {
  // A bare repository has no checkout, and this gives its own folder.
  const checkouts = [commonDir.replace(/[\\/]\.git([\\/].*)?$/, '')];
  const registry = join(commonDir, 'worktrees');
  for (const name of listIfPresent(registry)) {
    const file = join(registry, name, 'gitdir');
    const dotGit = existsSync(file) ? readFileSync(file, 'utf8').trim() : '';
    if (dotGit) checkouts.push(dirname(resolve(registry, name, dotGit)));
  }
  return checkouts;
}
