import { posix } from 'node:path';
import picomatch from 'picomatch/posix.js';
import { readLines } from '../git/blobs.js';
import type { Repository } from '../git/repository.js';
import { ABSENT, type FileVersion } from '../schema/change.js';
import { uniqueBy } from '../util/collections.js';
import { isSecretFile } from './omissions.js';

interface RuleFile {
  path: string;
  text: string;
}

// Of each list, a folder's first file counts.
const folderRules = [['AGENTS.override.md', 'AGENTS.md', 'CLAUDE.md'], ['REVIEW.md'], ['.cursor/BUGBOT.md']];
const forEverything = '.github/copilot-instructions.md';
const forSomePaths = /^\.github\/instructions\/.*\.instructions\.md$/;

/** The team's rules for the changed paths, as they stand in `files`, outermost first and each text once. */
export async function readRules(
  repository: Repository,
  files: Map<string, FileVersion>,
  changed: string[],
): Promise<RuleFile[]> {
  const folders = new Set(['.']);
  for (const path of changed) {
    for (let folder = posix.dirname(path); !folders.has(folder); folder = posix.dirname(folder)) folders.add(folder);
  }
  const [root = [], ...inner] = [...folders]
    .sort((a, b) => Number(b === '.') - Number(a === '.') || a.length - b.length)
    .map((folder) =>
      folderRules.flatMap(
        (names) => names.map((name) => posix.join(folder, name)).find((path) => files.has(path)) ?? [],
      ),
    );
  const shared = [...files.keys()].filter((path) => path === forEverything || forSomePaths.test(path));
  const found = await readFiles(repository, files, [...root, ...shared, ...inner.flat()]);
  const applying = found.flatMap((file) => (forSomePaths.test(file.path) ? applyInstructions(file, changed) : file));
  return uniqueBy(
    applying.filter(({ text }) => text !== ''),
    ({ text }) => text,
  );
}

async function readFiles(
  repository: Repository,
  files: Map<string, FileVersion>,
  paths: string[],
): Promise<RuleFile[]> {
  const read = async (names: string[]): Promise<string[]> => {
    const versions = names.map((name) => (isSecretFile(name) ? ABSENT : (files.get(name) ?? ABSENT)));
    const lines = await readLines(repository, versions);
    // Without its NUL bytes, the ASCII of a file that was saved as UTF-16 is plain text.
    return versions.map(
      (version) =>
        lines
          .get(version)
          ?.join('\n')
          .replace(/^\uFFFD{2}|\0/g, '')
          .replace(/\r+\n?/g, '\n')
          .trim() ?? '',
    );
  };
  const texts = await read(paths);
  // One agent's file is often a link to another's.
  const isLink = (path: string): boolean => files.get(path)?.startsWith('120000') ?? false;
  const linked = await read(
    paths.map((path, index) => (isLink(path) ? posix.join(posix.dirname(path), texts[index] ?? '') : '')),
  );
  return paths.map((path, index) => ({ path, text: (isLink(path) ? linked[index] : texts[index]) ?? '' }));
}

// People write `applyTo: **/*.ts` without quotes, which is no valid YAML, so the two fields are read as text.
function applyInstructions({ path, text }: RuleFile, changed: string[]): RuleFile[] {
  const [, frontMatter = '', body = ''] = /^---[ \t]*\n(.*?\n)---[ \t]*(?:\n|$)(.*)/s.exec(text) ?? [];
  const listOf = (field: string): string[] => {
    const value = new RegExp(`^["']?${field}["']?[ \\t]*:(.*(?:\\n[ \\t-].*)*)`, 'im').exec(frontMatter)?.[1] ?? '';
    const items =
      value
        .replace(/\s#.*/g, '')
        .trim()
        .replace(/^\[(.*)\]$|^[>|]-?\n/s, '$1')
        .match(/(?:\{[^}]*\}|[^,\n])+/g) ?? [];
    return items.map((item) => item.replace(/^\s*-\s|["']/g, '').trim()).filter(Boolean);
  };
  const globs = listOf('applyTo').map((glob) => glob.replace(/^\.?\//, ''));
  if (globs.length === 0 || listOf('excludeAgent').includes('code-review')) return [];
  const matches = picomatch(globs, { dot: true });
  return changed.some((file) => matches(file)) ? [{ path, text: body.trim() }] : [];
}
