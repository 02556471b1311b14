import { readdirSync, realpathSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, join, posix } from 'node:path';
import type { Repository } from '../git/repository.js';
import { splitFields, tryGit } from '../git/run.js';
import type { FileVersion } from '../schema/change.js';

/** A folder of installed packages that git ignores in the checkout. */
export interface Dependency {
  path: string;
  target: string;
}

const folderNames = ['node_modules', '.venv', 'venv', 'vendor', 'bower_components', 'Pods', 'deps', '__pypackages__'];
const manifest =
  /(^|\/)(package\.json|pyproject\.toml|setup\.py|requirements\.txt|Pipfile|go\.mod|Cargo\.toml|composer\.json|Gemfile|Podfile|mix\.exs)$/;
// Each is named in every request, and mounted for every command.
const mostFolders = 60;

/** Looks in the root and beside each package's manifest. */
export async function findDependencies(repository: Repository, files: Map<string, FileVersion>): Promise<Dependency[]> {
  const packages = new Set(['.', ...[...files.keys()].filter((path) => manifest.test(path)).map(posix.dirname)]);
  const present = [...packages]
    .sort((a, b) => a.length - b.length)
    .flatMap((folder) => folderNames.map((name) => posix.join(folder, name)))
    .flatMap((path) => resolveFolder(repository.root, path));
  if (present.length === 0) return [];

  const args = [
    '--literal-pathspecs',
    'ls-files',
    '-z',
    '--others',
    '--ignored',
    '--exclude-standard',
    '--directory',
    '--',
  ];
  const paths = present.slice(0, 500).map(({ path }) => path);
  const listed = await tryGit(repository, [...args, ...paths], { env: { GIT_INDEX_FILE: repository.indexFile } });
  const ignored = new Set(splitFields(listed.stdout).map((path) => path.replace(/\/$/, '')));
  return present.filter(({ path }) => ignored.has(path)).slice(0, mostFolders);
}

/** The git folders of packages that were installed as clones. Their config may hold a password. */
export function findClones({ target }: Dependency): string[] {
  // npm and its like keep none, and have too many folders to look into.
  if (basename(target) === 'node_modules') return [];
  const foldersIn = (folder: string): string[] => {
    try {
      return readdirSync(folder, { withFileTypes: true })
        .filter((entry) => entry.isDirectory())
        .map(({ name }) => join(folder, name));
    } catch {
      return [];
    }
  };
  const first = foldersIn(target);
  const second = first.flatMap(foldersIn);
  return [...first, ...second, ...second.flatMap(foldersIn)].filter((path) => basename(path) === '.git');
}

export function linkDependencies(copy: string, dependencies: Dependency[]): void {
  writeFileSync(join(copy, '.git/info/exclude'), `${folderNames.join('\n')}\n`);
  for (const { path, target } of dependencies) {
    try {
      symlinkSync(target, join(copy, path), 'junction');
    } catch (error) {
      // The content under review has files of its own there, or no longer has the package.
      if (!['EEXIST', 'ENOENT'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
    }
  }
}

// A link counts only if it leads to a folder of the same kind, as in a second worktree.
function resolveFolder(root: string, path: string): Dependency[] {
  try {
    if (!statSync(join(root, path), { throwIfNoEntry: false })?.isDirectory()) return [];
    const target = realpathSync.native(join(root, path));
    return folderNames.includes(basename(target)) ? [{ path, target }] : [];
  } catch {
    // What we cannot open, the reviewer could not either.
    return [];
  }
}
