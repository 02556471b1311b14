import { posix } from 'node:path';
import picomatch from 'picomatch/posix.js';
import { repositoryConfigName } from '../config/config.js';
import type { Entry } from '../schema/record.js';
import type { Omission } from '../schema/result.js';
import { secretFileGlobs } from '../schema/secret-files.js';

const lockFiles = new Set(
  `package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml bun.lock bun.lockb deno.lock Cargo.lock
  Gemfile.lock poetry.lock uv.lock pdm.lock Pipfile.lock composer.lock go.sum flake.lock mix.lock Podfile.lock
  pubspec.lock packages.lock.json gradle.lockfile Package.resolved`.split(/\s+/),
);

const matchesGlobs = picomatch(secretFileGlobs, { dot: true, posix: true });

export function isSecretFile(path: string): boolean {
  const name = posix.basename(path).toLowerCase();
  return matchesGlobs(name) || /^\.env\.(?!(example|sample|template)$)/.test(name);
}

/** Whether the sandbox's globs, which know no exceptions and no other letter case, hide this name. */
export function isHiddenByGlobs(path: string): boolean {
  return matchesGlobs(posix.basename(path));
}

/** Globs read as in .gitignore: one without a slash matches at any depth, and a folder takes its contents. */
export function excludedBy(globs: string[]): (path: string) => boolean {
  const patterns = globs.flatMap((glob) => {
    const bare = glob.replace(/\/+$/, '');
    const rooted = bare.includes('/') ? bare.replace(/^\.?\//, '') : `**/${bare}`;
    return rooted === '' ? [] : [rooted, `${rooted}/**`];
  });
  const matches = picomatch(patterns, { dot: true, nonegate: true, posix: true });
  return (path) => path !== repositoryConfigName && matches(path);
}

/** Why a file goes to the reviewer by name and size only, as far as its name and mode tell. */
export function omissionByName(entry: Entry, isExcluded: (path: string) => boolean): Omission['reason'] | undefined {
  if ((entry.to || entry.from).startsWith('160000')) return 'nested_repository';
  if (isSecretFile(entry.path)) return 'secret_file';
  if (lockFiles.has(posix.basename(entry.path))) return 'lock_file';
  return isExcluded(entry.path) ? 'excluded' : undefined;
}
