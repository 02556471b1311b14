import { readdirSync } from 'node:fs';
import { join, sep } from 'node:path';
import type { Environment } from '../schema/options.js';
import { isWithin, realPaths, userHome } from '../util/files.js';
import { codexHome } from './settings.js';
import { findToolchainFolders } from './toolchains.js';

/** What the reviewer's shell may read beside its own folder and the system's. */
export interface ReadList {
  readable: string[];
  /** The private paths that lie inside something readable. */
  denied: string[];
}

export interface Surroundings {
  env: Environment;
  /** The reviewer's own folder. */
  root: string;
  /** The checkout and the state folder. */
  private: string[];
  /** Codex itself, dependency folders and the user's `read`. */
  mustRead: string[];
}

// What Codex's `:minimal` opens on each platform.
const systemFolders: Record<string, string[]> = {
  linux: ['/usr', '/bin', '/sbin', '/lib', '/lib64', '/etc', '/nix/store', '/run/current-system'],
  darwin: [
    ...['/usr/bin', '/usr/sbin', '/usr/lib', '/usr/libexec', '/usr/share', '/usr/local/lib'],
    ...['/bin', '/sbin', '/etc', '/tmp', '/var/tmp'],
  ],
};

const globCharacter = /[*?[\]]/;

/** Codex takes a path with a glob character for a glob, and refuses to read by one. */
export function canBeOpened(path: string): boolean {
  return !globCharacter.test(path);
}

export function planReadList(surroundings: Surroundings, platform: string = process.platform): ReadList {
  const { env, root, mustRead } = surroundings;
  const [home = ''] = realPaths([userHome(env)]);
  const privateFolders = realPaths(surroundings.private);
  const closed = realPaths([home, codexHome(env), ...privateFolders]);

  const toolchains = realPaths(findToolchainFolders(env)).filter((path) => {
    const containsClosed = closed.some((folder) => isWithin(folder, path));
    // A home folder that is itself a repository still has toolchains in it.
    const isInCheckout = privateFolders.some((folder) => isWithin(path, folder) && !isWithin(home, folder));
    return !containsClosed && !isInCheckout;
  });
  const opened = [...new Set([...toolchains, ...realPaths(mustRead)])].filter(
    (path) => !closed.includes(path) && canBeOpened(path),
  );
  const allOpen = [...realPaths(systemFolders[platform] ?? []), ...opened];

  const denied = new Set<string>();
  for (const folder of closed) {
    if (!allOpen.some((open) => isWithin(folder, open))) continue;
    const spared = [root, ...opened].filter((path) => !isWithin(folder, path));
    for (const path of denyAllBut(folder, spared)) denied.add(path);
  }
  return { readable: dropNested(opened, allOpen), denied: dropNested([...denied], [...denied]) };
}

// Each path is named in every request, so one that lies inside another is left out.
function dropNested(paths: string[], folders: string[]): string[] {
  return paths.filter((path) => !folders.some((folder) => folder !== path && isWithin(path, folder)));
}

// Denying a folder also hides the readable paths in it, so its other children are denied instead.
function denyAllBut(path: string, spared: string[]): string[] {
  if (spared.includes(path)) return [];
  // Codex cannot deny a path with a glob character, so its nearest plain parent is denied.
  if (globCharacter.test(path)) return [path.slice(0, path.lastIndexOf(sep, path.search(globCharacter)))];
  if (!spared.some((inner) => isWithin(inner, path))) return [path];
  // The sandbox does not start if it must hide a link.
  const entries = readdirSync(path, { withFileTypes: true }).filter((entry) => !entry.isSymbolicLink());
  return entries.flatMap(({ name }) => denyAllBut(join(path, name), spared));
}
