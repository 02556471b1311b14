// `--only`: the folders and files to which a command is limited.
import { realpathSync } from 'node:fs';
import { isAbsolute, relative, resolve, sep } from 'node:path';
import { repositoryConfigName } from '../config/config.js';
import { visitBlobs } from '../git/blobs.js';
import type { Repository } from '../git/repository.js';
import { Problem } from '../schema/reasons.js';
import { realPaths } from '../util/files.js';
import type { Change } from './change.js';

/** Turns paths as they were typed into paths from the root. The root itself is the empty path. */
export async function resolveOnly(
  repository: Repository,
  change: Change,
  cwd: string,
  typed: string[],
): Promise<string[]> {
  const root = realpathSync.native(repository.root);
  const paths: string[] = [];
  for (const given of typed) {
    const absolute = resolve(realpathSync.native(cwd), given);
    const path = relative(root, realPaths([absolute])[0] ?? absolute).replaceAll(sep, '/');
    const isOutside = path === '..' || path.startsWith('../') || isAbsolute(path);
    // A mistyped package would otherwise have no changes, and so never be reviewed.
    if (isOutside || !(await exists(repository, change, path)))
      throw new Problem(
        'usage',
        `--only ${given}: the repository has no such folder or file.`,
        'Give a path from the current folder, with no glob.',
      );
    paths.push(path);
  }
  return paths;
}

/** Whether a file is left out, given the paths from `resolveOnly`. The config file never is. */
export function isOutsideOnly(only: string[], path: string): boolean {
  if (only.length === 0 || path === repositoryConfigName) return false;
  return !only.some((start) => start === '' || path === start || path.startsWith(`${start}/`));
}

async function exists(repository: Repository, { tree, baseTree }: Change, path: string): Promise<boolean> {
  let isFound = false;
  await visitBlobs(repository, [`${tree}:${path}`, `${baseTree}:${path}`], 0, () => {
    isFound = true;
  });
  return isFound;
}
