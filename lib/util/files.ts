import { readdirSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Environment } from '../schema/options.js';

export function userHome(env: Environment): string {
  return (process.platform === 'win32' ? env.USERPROFILE : env.HOME) || homedir();
}

export function stateHome(env: Environment, cwd: string): string {
  return resolve(cwd, env.CODEX_REVIEW_HOME || env.GSTACK_HOME || join(userHome(env), '.codex-review'));
}

/** Null means that there is no such file. Any other failure is thrown. */
export function readIfPresent(path: string): Buffer | null {
  return unlessMissing(() => readFileSync(path));
}

export function listIfPresent(folder: string): string[] {
  return unlessMissing(() => readdirSync(folder)) ?? [];
}

function unlessMissing<Value>(read: () => Value): Value | null {
  try {
    return read();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return null;
    throw error;
  }
}
