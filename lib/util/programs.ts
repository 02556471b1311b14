import { basename, delimiter, dirname, isAbsolute, resolve } from 'node:path';
import which from 'which';
import type { Environment } from '../schema/options.js';

/** Finds a program on PATH. Never in the working folder, where Windows looks first and a change could put one. */
export function findProgram(name: string, env: Environment): string | undefined {
  const folders = foldersOnPath(env);
  const found = which.sync(name, { path: folders.join(delimiter) || delimiter, all: true, nothrow: true }) ?? [];
  const trusted = new Set(folders.map((folder) => resolve(folder)));
  return found.map((path) => resolve(path)).find((path) => basename(name) !== name || trusted.has(dirname(path)));
}

export function foldersOnPath(env: Environment): string[] {
  return (env.PATH ?? env.Path ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
}
