// A partial clone fetches a file when it is first read, with a connection for each. We fetch what we need in one.
import type { Repository } from './repository.js';
import { bareFetch, type GitPlace, gitText, tryGit } from './run.js';

/** The blobs of these trees that a partial clone has not fetched. Asking does not fetch them. */
export async function listUnfetched(repository: Repository, trees: string[]): Promise<Set<string>> {
  if (findPromisor(repository) === undefined) return new Set();
  const listed = await gitText(repository, ['rev-list', '--objects', '--quiet', '--missing=print', ...trees]);
  return new Set(listed.match(/(?<=^\?)\w+/gm));
}

/** Returns the `prefetch` for a repository in which these trees will be read. It fetches into that repository's store. */
export function createPrefetch(repository: Repository, trees: string[]): GitPlace['prefetch'] {
  const remote = findPromisor(repository);
  if (remote === undefined) return undefined;
  let listing: Promise<Set<string>> | undefined;
  const fetches = new Map<string, Promise<unknown>>();
  return async (blobs) => {
    listing ??= listUnfetched(repository, trees);
    const unfetched = await listing;
    const missing = blobs.filter((blob) => unfetched.has(blob) && !fetches.has(blob));
    if (missing.length > 0) {
      const args = [
        '-c',
        'fetch.negotiationAlgorithm=noop',
        ...bareFetch,
        '--filter=blob:none',
        '--stdin',
        '--',
        remote,
      ];
      // If this fails, git tries each file by itself and reports the cause.
      const fetching = tryGit(repository, args, { input: `${missing.join('\n')}\n` });
      for (const blob of missing) fetches.set(blob, fetching);
    }
    await Promise.all(new Set(blobs.map((blob) => fetches.get(blob))));
  };
}

/** The remote from which a partial clone fetches what it lacks. Undefined for a full clone. */
export function findPromisor({ settings }: Repository): string | undefined {
  for (const [key, value] of settings) {
    const remote = /^remote\.(.+)\.promisor$/.exec(key)?.[1];
    if (remote !== undefined && value !== 'false') return remote;
  }
  return settings.get('extensions.partialclone');
}
