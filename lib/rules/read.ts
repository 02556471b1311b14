import { posix } from 'node:path';
import { hasBinaryExtension } from '../change/content.js';
import { isSecretFile } from '../change/omissions.js';
import { readLines } from '../git/blobs.js';
import type { Repository } from '../git/repository.js';
import type { FileVersion } from '../schema/change.js';
import { uniqueBy } from '../util/collections.js';
import { findCandidates } from './locate.js';
import { findReferences } from './references.js';
import { applyScope } from './scope.js';

export interface RuleFile {
  path: string;
  text: string;
  /** Where the text is, if `path` is a symbolic link. */
  realPath?: string;
}

type Files = Map<string, FileVersion>;

// Claude Code follows imports this far.
const mostHops = 5;

/** The team's rules for the changed paths, as they stand in `files`, outermost first and each text once. */
export async function readRules(repository: Repository, files: Files, changed: string[]): Promise<RuleFile[]> {
  const candidates = findCandidates(files, changed);
  const texts = await readFiles(
    repository,
    files,
    candidates.map(({ path }) => path),
  );
  const applying: RuleFile[] = [];
  for (const [index, candidate] of candidates.entries()) {
    const file = texts[index] as RuleFile;
    const text = applyScope(candidate, file.text, changed);
    if (text !== null) applying.push({ ...file, text });
  }
  return addReferences(repository, files, applying);
}

/** These rules files, followed by the files that they point to. */
export async function addReferences(repository: Repository, files: Files, given: RuleFile[]): Promise<RuleFile[]> {
  const rules = [...given];
  const seen = new Set(given.map(({ path }) => path));
  let latest = given;
  for (let hop = 0; hop < mostHops && latest.length > 0; hop++) {
    const referenced = latest.flatMap(({ path, realPath, text }) =>
      findReferences(realPath ?? path, text, (target) => files.has(target)),
    );
    const unseen = [...new Set(referenced).difference(seen)];
    for (const path of unseen) seen.add(path);
    latest = await readFiles(repository, files, unseen);
    rules.push(...latest);
  }
  const withText = rules.filter(({ text }) => text !== '');
  return uniqueBy(withText, ({ text }) => text);
}

// One agent's file is often a symbolic link to another's.
async function readFiles(repository: Repository, files: Files, paths: string[]): Promise<RuleFile[]> {
  const isLink = (path: string): boolean => files.get(path)?.startsWith('120000') ?? false;
  let realPaths = paths;
  let texts = await readTexts(repository, files, paths);
  for (let hop = 0; hop < mostHops && realPaths.some(isLink); hop++) {
    realPaths = realPaths.map((path, index) =>
      isLink(path) ? posix.join(posix.dirname(path), texts[index] ?? '') : path,
    );
    texts = await readTexts(repository, files, realPaths);
  }
  return paths.map((path, index) => ({ path, realPath: realPaths[index], text: texts[index] ?? '' }));
}

// A file that is absent, secret or binary reads as empty.
async function readTexts(repository: Repository, files: Files, paths: string[]): Promise<string[]> {
  const versions = paths.map((path) => (isSecretFile(path) || hasBinaryExtension(path) ? '' : (files.get(path) ?? '')));
  const lines = await readLines(repository, versions);
  return versions.map((version) => {
    const text = lines.get(version)?.join('\n') ?? '';
    // Without its NUL bytes, the ASCII of a file that was saved as UTF-16 is plain text.
    return text
      .replace(/^\uFFFD{2}|\0/g, '')
      .replace(/\r+\n?/g, '\n')
      .trim();
  });
}
