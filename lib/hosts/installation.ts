import { mkdirSync, rmdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Environment } from '../schema/options.js';
import { listIfPresent, readIfPresent, userHome } from '../util/files.js';
import { replaceFile } from '../util/replace-file.js';

export interface Installation {
  /** The project's root with `--project`, else null. */
  projectRoot: string | null;
  env: Environment;
  /** This program's entry point. */
  script: string;
}

/** A file's wanted content, or null for no file. Installers plan all of theirs before one is written. */
export interface Edit {
  path: string;
  content: string | null;
  mode?: number;
}

export function claudeFolder({ projectRoot, env }: Pick<Installation, 'projectRoot' | 'env'>): string {
  return projectRoot ? join(projectRoot, '.claude') : env.CLAUDE_CONFIG_DIR || join(userHome(env), '.claude');
}

function shellQuote(word: string): string {
  return `'${word.replaceAll("'", String.raw`'\''`)}'`;
}

/** Returns a line for each file that changed. */
export function applyEdits(edits: Edit[]): string[] {
  return edits.flatMap(({ path, content, mode }) => {
    if ((readIfPresent(path)?.toString() ?? null) === content) return [];
    if (content !== null) {
      mkdirSync(dirname(path), { recursive: true });
      replaceFile(path, content, { mode });
      return `Wrote ${path}`;
    }
    rmSync(path);
    for (
      let folder = dirname(path);
      /[\\/]skills[\\/]codex-review\b/.test(folder) && listIfPresent(folder).length === 0;
      folder = dirname(folder)
    ) {
      rmdirSync(folder);
    }
    return `Removed ${path}`;
  });
}

/** Git for Windows and Claude Code run hooks in Git's own `sh`, which takes forward slashes. */
export function quotePath(file: string): string {
  return shellQuote(process.platform === 'win32' ? file.replaceAll('\\', '/') : file);
}

/** A shell expression for Node. This Node's path often contains its version, so after an upgrade PATH must do. */
export function nodeExpression(): string {
  return `$(command -v ${quotePath(process.execPath)} || command -v node)`;
}
