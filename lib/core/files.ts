import { readdirSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import type { Environment } from './options.js';

export function userHome(env: Environment): string {
  return (process.platform === 'win32' ? env.USERPROFILE : env.HOME) || homedir();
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
