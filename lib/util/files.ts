import { existsSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve, sep } from 'node:path';
import type { Environment } from '../schema/options.js';

export function userHome(env: Environment): string {
  return (process.platform === 'win32' ? env.USERPROFILE : env.HOME) || homedir();
}

export function stateHome(env: Environment, cwd: string): string {
  return resolve(cwd, env.CODEX_REVIEW_HOME || env.GSTACK_HOME || join(userHome(env), '.codex-review'));
}

/** All that the program writes into the state folder. */
export const stateFolders: string[] = ['projects', 'copies', 'tmp', 'compiled'];

/** Null means that there is no such file. Any other failure is thrown. */
export function readIfPresent(path: string): Buffer | null {
  return unlessMissing(path, () => readFileSync(path));
}

export function listIfPresent(folder: string): string[] {
  return unlessMissing(folder, () => readdirSync(folder)) ?? [];
}

function unlessMissing<Value>(path: string, read: () => Value): Value | null {
  try {
    return read();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return null;
    // Reading a folder fails with no path.
    throw Object.assign(error as Error, { path });
  }
}

/** The real location of each path that exists. */
export function realPaths(paths: string[]): string[] {
  return paths.filter((path) => existsSync(path)).map((path) => realpathSync.native(path));
}

/** Whether a path is a folder or lies inside it. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}
