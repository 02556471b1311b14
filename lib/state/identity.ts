import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readBlocks } from '../util/blocks.js';
import { listIfPresent, readIfPresent } from '../util/files.js';
import { isLogFile, type Project } from './project.js';

// A project's folder is named for its URL or its checkout, and both change. So each folder also notes some commits
// that its records start from, and belongs to every repository that has one of them.
const mostCommits = 16;

/** The commits that each other project's folder starts from. */
export function listOtherProjects({ home, slug }: Project): Map<string, string[]> {
  const names = listIfPresent(join(home, 'projects')).filter((name) => name !== slug);
  return new Map(names.map((name) => [name, readCommits(join(home, 'projects', name))]));
}

export function noteCommit({ folder }: Project, commit: string): void {
  const commits = readCommits(folder);
  if (!commits.includes(commit))
    saveCommits(folder, [...commits.slice(0, 2), ...commits.slice(2).slice(3 - mostCommits), commit]);
}

function readCommits(folder: string): string[] {
  try {
    const noted = readIfPresent(join(folder, 'commits'))
      ?.toString()
      .match(/\b[0-9a-f]{40,64}\b/g);
    if (noted) return noted;
    const found = listIfPresent(folder)
      .filter(isLogFile)
      .slice(0, mostCommits)
      .flatMap((name) => {
        const [start] = readBlocks(join(folder, name), 0);
        return (
          /"merge_base":\s*"([0-9a-f]+)"/.exec(start?.toString() ?? '')?.[1] ??
          /"head":\s*"([0-9a-f]+)"/.exec(start?.toString() ?? '')?.[1] ??
          []
        );
      });
    if (found.length > 0) saveCommits(folder, [...new Set(found)]);
    return found;
  } catch (error) {
    // Another tool's file, or another user's folder.
    if ((error as NodeJS.ErrnoException).syscall) return [];
    throw error;
  }
}

function saveCommits(folder: string, commits: string[]): void {
  try {
    writeFileSync(join(folder, 'commits'), `${commits.join('\n')}\n`, { mode: 0o600 });
  } catch {
    // They can be read from the records again.
  }
}
