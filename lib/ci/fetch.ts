// Brings commits into the runner's clone as data. Nothing is checked out.
import { findToken, isGitlab } from '../forges/locate.js';
import { branchRefs, findCommit } from '../git/base.js';
import { mainRemote, type Repository } from '../git/repository.js';
import { bareFetch, git, tryGit } from '../git/run.js';
import { keys } from '../log/keys.js';
import { openLog } from '../log/log.js';
import type { Environment } from '../schema/options.js';
import type { Project } from '../state/project.js';

/** The environment for commands that talk to the remote. It gives git the forge's token, and leaves none on disk. */
export function withGitToken(env: Environment): Environment {
  const token = findToken(env);
  if (token === undefined) return env;
  const [server, user] = isGitlab(env)
    ? [env.CI_SERVER_URL, 'oauth2']
    : [env.GITHUB_SERVER_URL || 'https://github.com', 'x-access-token'];
  const header = `Authorization: Basic ${Buffer.from(`${user}:${token}`).toString('base64')}`;
  const extended: Environment = { ...env, GIT_TERMINAL_PROMPT: '0' };
  // The empty value drops a header that the checkout left.
  for (const value of ['', header]) {
    const index = Number(extended.GIT_CONFIG_COUNT ?? 0);
    extended[`GIT_CONFIG_KEY_${index}`] = `http.${server}/.extraheader`;
    extended[`GIT_CONFIG_VALUE_${index}`] = value;
    extended.GIT_CONFIG_COUNT = String(index + 1);
  }
  return extended;
}

/** Updates these remote-tracking branches. */
export async function fetchBranches(repository: Repository, names: (string | undefined)[]): Promise<void> {
  const remote = mainRemote(repository);
  const refspecs = [...new Set(names)]
    .filter(Boolean)
    .map((name) => `+refs/heads/${name}:refs/remotes/${remote}/${name}`);
  if (refspecs.length > 0) await git(repository, fetchCommand(repository, refspecs));
}

export function fetchMissingBranches(repository: Repository, names: (string | undefined)[]): Promise<void> {
  return fetchBranches(
    repository,
    names.filter((name) => name && branchRefs(repository, name).length === 0),
  );
}

/** Fetches a commit that the clone lacks, through `ref` or else by its id. If that fails, the clone still lacks it. */
export async function fetchCommit(repository: Repository, commit: string, ref?: string): Promise<void> {
  if (!/^[0-9a-f]{40,64}$/.test(commit)) return;
  for (const wanted of ref ? [ref, commit] : [commit]) {
    if (await findCommit(repository, commit)) return;
    await tryGit(repository, fetchCommand(repository, [wanted]));
  }
}

function fetchCommand(repository: Repository, refspecs: string[]): string[] {
  return [...bareFetch, '--', mainRemote(repository), ...refspecs];
}

/** After an amend, the remote has the reviewed commit on no branch. With it, only the edit since needs a review. */
export async function fetchEarlierCommits(
  repository: Repository,
  project: Project,
  branch: string | null,
): Promise<void> {
  if (branch === null) return;
  const records = openLog(project).find([keys.branch(branch)], 20);
  const commits = new Set(records.toReversed().flatMap(({ head }) => head ?? []));
  for (const commit of [...commits].slice(0, 3)) await fetchCommit(repository, commit);
}
