// What a release's evidence says about itself.
import { mainRemote, type Repository } from '../git/repository.js';
import { quoteForShell } from '../run/target.js';
import type { Threshold } from '../schema/finding.js';
import type { Scope } from '../schema/options.js';

/** The remote's host and path, without a password. Undefined for a folder, whose path would name this machine. */
export function nameRepository(repository: Repository): string | undefined {
  const given = repository.settings.get(`remote.${mainRemote(repository)}.url`) ?? '';
  const url = URL.parse(given.replace(/^([\w.-]+@[\w.-]+):/, 'ssh://$1/'));
  return url?.hostname ? url.hostname + url.pathname.replace(/(\.git)?\/*$/, '') : undefined;
}

/** The command that gives the same verdict in any clone. */
export function verifyCommand(
  { tag, base }: { tag: string; base: string },
  {
    threshold,
    signed,
    exclude = [],
    only = [],
  }: { threshold: Threshold; signed: boolean } & Pick<Scope, 'exclude' | 'only'>,
): string {
  const words = ['codex-review', 'release', tag, '--base', base, '--fail-on', threshold];
  for (const glob of exclude) words.push('--exclude', glob);
  for (const path of only) words.push('--only', path || '.');
  if (signed) words.push('--signed');
  return words.map(quoteForShell).join(' ');
}
