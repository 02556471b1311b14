import { randomUUID } from 'node:crypto';
import { join, posix } from 'node:path';
import { repositoryConfigName } from '../config/config.js';
import { readLines, writeBlob } from '../git/blobs.js';
import type { Repository } from '../git/repository.js';
import { git, pathBytes, splitFields, withoutHooks } from '../git/run.js';
import type { FileVersion } from '../schema/change.js';
import { isLockFile } from './lock-files.js';

/** Those of the paths that the base's own attributes mark `linguist-generated`. `files` holds the base's files. */
export async function findGenerated(
  repository: Repository,
  files: Map<string, FileVersion>,
  paths: string[],
  scratch: string,
): Promise<Set<string>> {
  const isAttributes = (path: string): boolean => posix.basename(path) === '.gitattributes';
  // What decides what is installed or reviewed is always shown.
  const asked = paths.filter((path) => !isAttributes(path) && !isLockFile(path) && path !== repositoryConfigName);
  const sources = [...files].filter(([path]) => isAttributes(path));
  const texts = await readLines(
    repository,
    sources.map(([, version]) => version),
  );
  const marking = sources
    .map(([path, version]) => ({ path, text: texts.get(version)?.join('\n') ?? '' }))
    .filter(({ text }) => /linguist-generated|\[attr\]/.test(text));
  if (marking.length === 0 || asked.length === 0) return new Set();

  // An index of those files alone, because git before 2.40 cannot read attributes from a tree.
  const env = {
    GIT_INDEX_FILE: join(scratch, `attributes-${randomUUID()}`),
    GIT_ATTR_NOSYSTEM: '1',
    GIT_ATTR_SOURCE: undefined,
  };
  const listOf = (items: string[]): Buffer => Buffer.concat(items.map((item) => pathBytes(`${item}\0`)));
  const rows: string[] = [];
  // From an index, git would read a BOM as part of the first pattern.
  for (const { path, text } of marking)
    rows.push(`100644 ${await writeBlob(repository, Buffer.from(text.trimStart()))}\t${path}`);
  await git(repository, [...withoutHooks, 'update-index', '-z', '--index-info'], { env, input: listOf(rows) });
  const args = ['-c', 'core.attributesFile=', 'check-attr', '--cached', '-z', '--stdin', 'linguist-generated'];
  const fields = splitFields(await git(repository, args, { env, input: listOf(asked) }));
  return new Set(fields.filter((_, index) => index % 3 === 0 && /^(set|true)$/i.test(fields[index + 2] ?? '')));
}
