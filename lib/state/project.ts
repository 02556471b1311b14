import { closeSync, mkdirSync, openSync, realpathSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { StoredRecord } from '../schema/record.js';
import { listIfPresent } from '../util/files.js';

/** One repository's place in the state folder. */
export interface Project {
  home: string;
  slug: string;
  folder: string;
  /** The slugs that it had under another name or URL. Their records are still read. */
  formerSlugs: string[];
  /** Git objects that freezing made. */
  objects: string;
  /** Set while a patch from `fix` is reviewed. These count as part of the log, and new records go here and not to disk. */
  proposed?: StoredRecord[];
}

/** `owner-repo` from the remote's URL, else the name of the main checkout's folder. */
export function slugOf(originUrl: string | undefined, commonDir: string): string {
  const segments =
    originUrl
      ?.replace(/^[^@]*@(?=[^/]*[:/])/, '')
      .replace(/[\\/]+$/, '')
      .replace(/\.git$/, '')
      .split(/[:/\\]/)
      .filter(Boolean) ?? [];
  const folder = basename(basename(commonDir).startsWith('.') ? dirname(commonDir) : commonDir);
  return toFileName(segments.length >= 2 ? segments.slice(-2).join('-') : folder).replace(/^\.*$/, 'project');
}

function toFileName(name: string): string {
  return name
    .replaceAll('/', '-')
    .replace(/[^A-Za-z0-9._-]/g, '')
    .slice(0, 200);
}

export function openProject(home: string, slug: string): Project {
  const folder = join(home, 'projects', slug);
  privateFolder(join(folder, 'objects'));
  // Git and Codex's sandbox both see resolved paths, and a temporary folder on macOS is behind a link.
  return {
    home: realpathSync.native(home),
    slug,
    folder,
    formerSlugs: [],
    objects: resolve(folder, 'objects'),
  };
}

export function privateFolder(path: string): string {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  return path;
}

export function logFile({ folder }: Project, branch: string | null): string {
  return join(folder, `${toFileName(branch ?? 'HEAD')}-reviews.jsonl`);
}

/** Holds what `sync` received. No branch's file can have this name. */
export const sharedFileName = 'shared.jsonl';

export function sharedFile({ folder }: Project): string {
  return join(folder, sharedFileName);
}

export function isLogFile(name: string): boolean {
  return name.endsWith('-reviews.jsonl') || name === sharedFileName;
}

/** The project's folder, and those that it had under other names. */
export function projectFolders({ folder, formerSlugs }: Project): string[] {
  return [folder, ...formerSlugs.map((slug) => join(dirname(folder), slug))];
}

export function logFiles(project: Project): string[] {
  return projectFolders(project).flatMap((folder) => {
    const names = listIfPresent(folder).filter(isLogFile).sort();
    return names.map((name) => join(folder, name));
  });
}

/** Throws now what the append would throw after the model was paid for. */
export function checkWritable(project: Project, branch: string | null): void {
  const file = logFile(project, branch);
  const stats = statSync(file, { throwIfNoEntry: false });
  if (stats) closeSync(openSync(file, 'a'));
  const probe = join(project.folder, `.probe-${process.pid}`);
  try {
    writeFileSync(probe, '\n');
  } finally {
    rmSync(probe, { force: true });
  }
}
