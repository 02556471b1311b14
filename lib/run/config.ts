import { join, resolve } from 'node:path';
import { type Config, mergeConfig, parseConfig, repositoryConfigName } from '../config/config.js';
import { branchRefs, defaultBranch } from '../git/base.js';
import { readFileAt } from '../git/blobs.js';
import type { Repository } from '../git/repository.js';
import type { Environment } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { readIfPresent, userHome } from '../util/files.js';
import type { CheckoutOrFolder } from './checkout.js';

/** The user's config, overridden by the repository's as it is on the default branch. */
export async function loadConfig(
  { repository, project }: CheckoutOrFolder,
  env: Environment,
): Promise<{ config: Config; notes: string[] }> {
  const homeFile = join(project.home, 'config.toml');
  const personal = parseConfig(readIfPresent(homeFile), homeFile);
  const machine = {
    read: (personal.read ?? []).map((path) => resolve(path.replace(/^~/, () => userHome(env)))),
    ...(env.CODEX_REVIEW_DIFF_ONLY === '1' && { diff_only: true }),
  };
  if (machine.read.includes(resolve(userHome(env))))
    throw new Problem(
      'bad_config',
      `${homeFile}: read cannot open the whole home folder.`,
      'List the folders in it that the reviewer needs.',
    );
  if (repository === null) return { config: mergeConfig([personal, machine]), notes: [] };

  const ref = trustedRef(repository);
  const trusted = ref === undefined ? null : await readFileAt(repository, ref, repositoryConfigName);
  const branch = ref?.replace(/^refs\/\w+\//, '');
  const next = `It is read from ${branch}, so a correction counts once it is merged there. Push that with --no-verify.`;
  const shared = parseConfig(trusted, `${repositoryConfigName} on ${branch}`, next);

  const comparable = (bytes: Buffer | null): string | undefined => bytes?.toString().replaceAll('\r', '');
  const differs = comparable(trusted) !== comparable(readIfPresent(join(repository.root, repositoryConfigName)));
  const notes = [
    differs &&
      branch === undefined &&
      `${repositoryConfigName} is not in effect: it is read from the default branch, and this clone has none.`,
    differs &&
      branch !== undefined &&
      `The checkout's ${repositoryConfigName} differs from the one on ${branch}, which is the one in effect.`,
    shared.read && `read in ${repositoryConfigName} has no effect. Only your own config can open more of your disk.`,
  ];
  return { config: mergeConfig([personal, shared, machine]), notes: notes.filter((note) => typeof note === 'string') };
}

/** The commit whose settings and rules apply: no change can alter the default branch before it is merged. */
export function trustedRef(repository: Repository): string | undefined {
  const branch = defaultBranch(repository);
  return branch === undefined ? undefined : branchRefs(repository, branch)[0];
}
