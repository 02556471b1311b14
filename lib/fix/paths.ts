// The paths that an edit may name. They come from a model that has read untrusted text.
import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { isLockFile } from '../change/lock-files.js';
import { isSecretFile } from '../change/omissions.js';
import { isIgnored } from '../git/edit.js';
import type { Target } from '../run/target.js';
import { type FileVersion, modeOf } from '../schema/change.js';

// The last two are how Windows can spell .git.
const badSegment = /^(\.{0,2}|\.git[. ]*|git~\d+)$/i;
// A backslash and a colon mean something on Windows, and macOS ignores some invisible characters in a name.
const badCharacter = /[\\:\p{Cc}\p{Cf}]/u;

/** Why the path cannot be edited or created, if it cannot. `files` has every file of the content. */
export async function whyForbidden(
  target: Target,
  files: Map<string, FileVersion>,
  isHidden: (path: string) => boolean,
  path: string,
): Promise<string | undefined> {
  const isSecret = isSecretFile(path) && !target.isIncluded(path);
  if (isSecret || isHidden(path) || target.isExcluded(path)) return 'the reviewer cannot see that file';
  if (isLockFile(path)) return 'a lock file must be written by its package manager';
  const version = files.get(path);
  if (version !== undefined) return modeOf(version).startsWith('100') ? undefined : 'that is a link or a submodule';

  const segments = path.split('/');
  if (badCharacter.test(path) || segments.some((segment) => badSegment.test(segment)))
    return 'that is no plain path inside the repository';
  const clash = findClash(files, path);
  if (clash !== undefined) return `it clashes with ${clash}`;
  const isOnDisk = lstatSync(join(target.root, path), { throwIfNoEntry: false }) !== undefined;
  if (isOnDisk || (await isIgnored(target.repository, path))) return 'the reviewer cannot see that file';
  return undefined;
}

// A file where the path needs a folder, or the reverse, or a name that only some file systems tell from it.
function findClash(files: Map<string, FileVersion>, path: string): string | undefined {
  const fold = (name: string): string => `${name.normalize().toLowerCase()}/`;
  const wanted = fold(path);
  return files.keys().find((other) => wanted.startsWith(fold(other)) || fold(other).startsWith(wanted));
}
