import { lstatSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { readLines } from '../git/blobs.js';
import type { Repository } from '../git/repository.js';
import { git, splitFields, tryGit } from '../git/run.js';
import type { FileVersion } from '../schema/record.js';
import { withoutGitState } from '../util/git-environment.js';
import { isHiddenByGlobs, isSecretFile } from './omissions.js';
import { findSecrets, masker } from './secrets.js';

/** What the native reviewer's own `git diff` would print. Null if it is too long, or would start a diff program. */
export async function plainDiff(repository: Repository, base: string, maxBytes: number): Promise<string | null> {
  if ([...repository.settings.keys()].some((key) => key.startsWith('diff.'))) return null;
  const place = { ...repository, env: withoutGitState(repository.env) };
  const { ok, stdout } = await tryGit(place, ['-c', 'diff.autoRefreshIndex=false', 'diff', base, '--'], {
    maxBytes,
    unpinned: true,
  });
  return ok ? stdout.toString() : null;
}

/** Untracked and edited files that hold a secret, apart from those that were scanned as part of the diff. */
export async function findUncommittedSecrets(repository: Repository, scanned: Set<string>): Promise<string[]> {
  const untracked = splitFields(
    await git(repository, ['ls-files', '-z', '--others', '--modified', '--exclude-standard']),
  );
  const holders: string[] = [];
  let batch: { path: string; text: string }[] = [];
  let batchSize = 0;
  const scan = async (): Promise<void> => {
    const mask = masker(await findSecrets(batch));
    holders.push(...batch.filter(({ text }) => mask(text) !== text).map(({ path }) => path));
    [batch, batchSize] = [[], 0];
  };
  for (const path of untracked.filter((path) => !scanned.has(path))) {
    const stats = lstatSync(join(repository.root, path), { throwIfNoEntry: false });
    if (!stats?.isFile()) continue;
    const text = stats.size > 4 * 1024 ** 2 ? null : readOrNull(join(repository.root, path));
    // What cannot be scanned is not offered either.
    if (text === null) holders.push(path);
    else batch.push({ path, text });
    batchSize += text?.length ?? 0;
    if (batchSize > 4 * 1024 ** 2) await scan();
  }
  await scan();
  return holders;
}

/** Key and .env files that the sandbox's globs would miss: links, and unusual names. */
export async function findDisguisedSecrets(repository: Repository): Promise<string[]> {
  // With no exclusions, this lists ignored files too, and does not walk through ignored folders.
  const paths = splitFields(await git(repository, ['ls-files', '-z', '--cached', '--others', '--directory']));
  return paths.filter((path) => {
    if (path.endsWith('/') || !isSecretFile(path)) return false;
    const isLink = lstatSync(join(repository.root, path), { throwIfNoEntry: false })?.isSymbolicLink();
    return isLink || !isHiddenByGlobs(path);
  });
}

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

function readOrNull(path: string): string | null {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return null;
  }
}
