import { type Dirent, mkdirSync, readdirSync, realpathSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, join, posix, relative, resolve, sep } from 'node:path';
import type { Repository } from '../git/repository.js';
import { splitFields, tryGit } from '../git/run.js';
import type { FileVersion } from '../schema/change.js';
import { isWithin, realPaths } from '../util/files.js';

/** A folder of installed packages that git ignores in the checkout. */
export interface Dependency {
  path: string;
  target: string;
  /** Its links to the repository's own packages: each link's path in the folder, and the package's from the root. */
  workspaceLinks: Map<string, string>;
}

type Folder = Omit<Dependency, 'workspaceLinks'>;

const folderNames = ['node_modules', '.venv', 'venv', 'vendor', 'bower_components', 'Pods', 'deps', '__pypackages__'];
const manifest =
  /(^|\/)(package\.json|pyproject\.toml|setup\.py|requirements\.txt|Pipfile|go\.mod|Cargo\.toml|composer\.json|Gemfile|Podfile|mix\.exs)$/;
// There is a limit because each folder adds a path to every request and a mount to every command.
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
  const folders = present.filter(({ path }) => ignored.has(path)).slice(0, mostFolders);
  return folders.map((folder) => ({ ...folder, workspaceLinks: findWorkspaceLinks(repository, folder, folders) }));
}

/** The git folders of packages that were installed as clones. Their config may hold a password. */
export function findClones({ target }: Dependency): string[] {
  // npm and its like keep none, and have too many folders to look into.
  if (basename(target) === 'node_modules') return [];
  const foldersIn = (folder: string): string[] =>
    entriesIn(folder)
      .filter((entry) => entry.isDirectory())
      .map(({ name }) => join(folder, name));
  // Bundler keeps its clones deeper than other tools, in vendor/bundle/ruby/3.3.0/bundler/gems.
  const bundlerFolders = foldersIn(join(target, 'bundle/ruby')).map((ruby) => join(ruby, 'bundler/gems'));
  const first = [target, ...bundlerFolders].flatMap(foldersIn);
  const second = first.flatMap(foldersIn);
  return [...first, ...second, ...second.flatMap(foldersIn)].filter((path) => basename(path) === '.git');
}

export function linkDependencies(copy: string, dependencies: Dependency[]): void {
  writeFileSync(join(copy, '.git/info/exclude'), `${folderNames.join('\n')}\n`);
  for (const dependency of dependencies) {
    try {
      linkEntry(copy, dependency, '.');
    } catch (error) {
      // The content under review has files of its own there, or no longer has the package.
      if (!['EEXIST', 'ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
    }
  }
}

// A workspace link in the checkout leads to the checkout's package, which the reviewer cannot read. A folder with such
// links is therefore rebuilt in the copy, with one link for each of its entries.
function linkEntry(copy: string, dependency: Dependency, entry: string): void {
  const { path, target, workspaceLinks } = dependency;
  const link = join(copy, path, entry);
  const ownPackage = workspaceLinks.get(entry);
  const hasWorkspaceLinks = [...workspaceLinks.keys()].some((name) => entry === '.' || name.startsWith(`${entry}/`));
  if (!hasWorkspaceLinks) {
    symlinkSync(ownPackage === undefined ? join(target, entry) : join(copy, ownPackage), link, 'junction');
    return;
  }
  mkdirSync(link);
  for (const { name } of entriesIn(join(target, entry))) linkEntry(copy, dependency, posix.join(entry, name));
}

// npm, pnpm, Yarn and Composer put these at the top of the folder or one level down: "lib", "@demo/lib", ".bin/tool".
function findWorkspaceLinks({ root }: Repository, { path, target }: Folder, all: Folder[]): Map<string, string> {
  const links: string[] = [];
  for (const entry of entriesIn(target)) {
    if (entry.isSymbolicLink()) links.push(entry.name);
    const groupsPackages = basename(target) === 'vendor' || entry.name.startsWith('@') || entry.name === '.bin';
    if (!entry.isDirectory() || !groupsPackages) continue;
    for (const inner of entriesIn(join(target, entry.name))) {
      if (inner.isSymbolicLink()) links.push(`${entry.name}/${inner.name}`);
    }
  }

  // The folder can be a link to another place in this checkout, or to the same place in another worktree.
  const ownRoot = realpathSync.native(root);
  const checkout = isWithin(target, ownRoot) ? ownRoot : resolve(target, ...path.split('/').map(() => '..'));
  const workspaceLinks = new Map<string, string>();
  for (const link of links) {
    const [real] = realPaths([join(target, link)]);
    if (real === undefined || !isWithin(real, checkout) || all.some((folder) => isWithin(real, folder.target)))
      continue;
    workspaceLinks.set(link, relative(checkout, real).replaceAll(sep, '/') || '.');
  }
  return workspaceLinks;
}

// What we cannot open, the reviewer could not either.
function entriesIn(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

// A link counts only if it leads to a folder of the same kind, as in a second worktree.
function resolveFolder(root: string, path: string): Folder[] {
  try {
    if (!statSync(join(root, path), { throwIfNoEntry: false })?.isDirectory()) return [];
    const target = realpathSync.native(join(root, path));
    return folderNames.includes(basename(target)) ? [{ path, target }] : [];
  } catch {
    // What we cannot open, the reviewer could not either.
    return [];
  }
}
