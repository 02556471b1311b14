import { posix } from 'node:path';
import { readLines } from '../git/blobs.js';
import type { Repository } from '../git/repository.js';
import type { FileVersion } from '../schema/change.js';

/** The AGENTS.md files that govern the changed paths, as they stand in `files`, outermost first. */
export async function readRules(
  repository: Repository,
  files: Map<string, FileVersion>,
  changed: string[],
): Promise<{ path: string; text: string }[]> {
  const folders = new Set(['.']);
  for (const path of changed) {
    for (let folder = posix.dirname(path); !folders.has(folder); folder = posix.dirname(folder)) folders.add(folder);
  }
  const paths = [...folders]
    .sort((a, b) => a.length - b.length)
    .flatMap(
      (folder) =>
        ['AGENTS.override.md', 'AGENTS.md'].map((name) => posix.join(folder, name)).find((path) => files.has(path)) ??
        [],
    );
  const read = async (names: string[]): Promise<string[]> => {
    const sides = names.map((name) => files.get(name) ?? '');
    const lines = await readLines(repository, sides);
    return sides.map((side) => lines.get(side)?.join('\n').trim() ?? '');
  };
  const texts = await read(paths);
  // AGENTS.md is often a link to another agent's file.
  const linked = await read(
    paths.map((path, index) =>
      files.get(path)?.startsWith('120000') ? posix.join(posix.dirname(path), texts[index] ?? '') : '',
    ),
  );
  return paths.map((path, index) => ({ path, text: linked[index] || (texts[index] ?? '') }));
}
