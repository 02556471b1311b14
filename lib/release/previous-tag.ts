import type { Repository } from '../git/repository.js';
import { gitText, tryGit } from '../git/run.js';
import { Problem } from '../schema/reasons.js';

/**
 * The nearest version tag before the commit. Given the release's own tag, it must start in the same way, as `api-v` does, and else with `v` or a digit.
 * Prereleases are passed over, because what they left unread ships now.
 */
export async function findPreviousTag(
  repository: Repository,
  commit: string,
  tag: string | undefined,
): Promise<string> {
  const prefix = /^(.*?)\d+(\.\d|$)/.exec(tag ?? '')?.[1];
  const starts = prefix === undefined ? ['v[0-9]', '[0-9]*.[0-9]'] : [`${prefix}[0-9]`];
  const ownTags = (await gitText(repository, ['tag', '--points-at', commit])).split('\n').filter(Boolean);
  // A prerelease has more than digits and dots in its version, as in 1.2.0-rc.1 or 1.2.0b1.
  const prereleases = (prefix === undefined ? ['v', '[0-9]'] : [prefix]).map((start) => `${start}*[!0-9.]*`);
  const filters = [
    ...starts.map((start) => `--match=${start}*`),
    ...[...ownTags, ...prereleases].map((name) => `--exclude=${name}`),
  ];
  const found = await tryGit(repository, ['describe', '--tags', '--abbrev=0', ...filters, commit]);
  if (found.ok) return found.stdout.toString().trim();
  if (repository.shallow) throw new Problem('shallow_clone', 'This clone has no earlier version tag.');
  throw new Problem(
    'bad_ref',
    'There is no earlier version tag.',
    'Name the commit from which reviews must cover the code with --base REF.',
  );
}
