import { ABSENT, type FileVersion } from '../schema/change.js';
import type { Repository } from './repository.js';
import { gitText, pathBytes, withoutHooks } from './run.js';

/** A file of a snapshot that differs from its tree: a stored version, new content, or no file. */
export interface Replacement {
  path: string;
  version: FileVersion;
  content?: Buffer;
}

export interface Snapshot {
  tree: string;
  replacements: Replacement[];
}

/**
 * Writes a commit for each snapshot and returns their ids. The first is the parent of the others. No ref moves, and
 * the same content always gives the same ids.
 */
export async function writeSnapshots(repository: Repository, snapshots: Record<string, Snapshot>): Promise<string[]> {
  const stream = Object.entries(snapshots).flatMap(([name, { tree, replacements }], index) => [
    `commit refs/codex-review/snapshot\nmark :${index + 1}\n`,
    `committer codex-review <> 1000000000 +0000\ndata ${name.length}\n${name}\n${index > 0 ? 'from :1\n' : ''}`,
    tree === repository.emptyTree ? 'deleteall\n' : `M 040000 ${tree} ""\n`,
    // Deletions first: a folder may have taken a file's place.
    ...replacements.filter(({ version }) => version === ABSENT).map(({ path }) => `D ${quote(path)}\n`),
    ...replacements.filter(({ version }) => version !== ABSENT).flatMap(describe),
    `\nget-mark :${index + 1}\n`,
  ]);
  // A branch that ends with no commit is not written.
  const input = Buffer.concat([...stream, 'reset refs/codex-review/snapshot\n\n'].map((piece) => Buffer.from(piece)));
  const settings = ['fastimport.unpackLimit=0', 'core.ignoreCase=false', 'core.fsync=none', 'core.protectNTFS=false'];
  const args = [...withoutHooks, ...settings.flatMap((setting) => ['-c', setting]), 'fast-import', '--quiet'];
  return (await gitText(repository, args, { input })).split('\n');
}

function describe({ path, version, content }: Replacement): (string | Buffer)[] {
  if (!content) return [`M ${version.replace(':', ' ')} ${quote(path)}\n`];
  return [`M ${version.slice(0, 6)} inline ${quote(path)}\ndata ${content.length}\n`, content, '\n'];
}

function quote(path: string): string {
  const toOctal = (byte: string): string => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`;
  return `"${pathBytes(path)
    .toString('latin1')
    .replace(/[^\w./-]/g, toOctal)}"`;
}
