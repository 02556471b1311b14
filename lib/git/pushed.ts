import { ABSENT, type Commit, idOf } from '../schema/change.js';
import { listFiles, selectCommits } from './entries.js';
import { findCommits, type Repository } from './repository.js';
import { bareFetch, gitText, tryGit } from './run.js';

/** What a remote is known to have, from `floor` on. */
export interface Pushed {
  /** The full name of each of its refs, with the commit. `HEAD` is its default branch. */
  refs: Map<string, string>;
  /** A pushed common ancestor of all the bases. Older history is not read. Null if all of it was. */
  floor: string | null;
  commits: Map<string, Commit>;
  /** The ids of those commits, of their trees and of their files. */
  ids: Set<string>;
}

/** Where to look. Reading all of a long history, or fetching every branch, would take too long. */
export interface Interest {
  /** The commits from which the content in question starts. Null stands for the empty tree. */
  bases: (string | null)[];
  branches: string[];
}

// They go on a command line, which Windows limits to 32,767 characters.
const mostArguments = 300;
const contentRef = /^HEAD$|^refs\/(heads|tags|pull|merge-requests)\//;

/** A remote's refs. `address` is where to fetch them from. */
export interface RemoteRefs {
  address: string;
  refs: Map<string, string>;
}

/** Asks the remote itself, because tracking refs outlive a rewound branch and a changed URL. */
export async function listRemoteRefs(repository: Repository, remote: string): Promise<RemoteRefs> {
  const addresses = await listPushAddresses(repository, remote);
  return { address: addresses[0] ?? remote, refs: await listCommonRefs(repository, addresses) };
}

export async function readPushed(
  repository: Repository,
  { address, refs }: RemoteRefs,
  interest: Interest,
): Promise<Pushed> {
  const tips = await fetchMissingTips(repository, address, refs, interest.branches);
  const floor = await findFloor(repository, interest.bases, tips);
  const commits = tips.length === 0 ? [] : await selectCommits(repository, floor ? [...tips, `^${floor}^@`] : tips);

  const ids = new Set([repository.emptyTree]);
  const addVersion = (version: string): void => {
    if (version !== ABSENT) ids.add(idOf(version));
  };
  if (floor) for (const version of (await listFiles(repository, floor)).values()) addVersion(version);
  for (const { id, tree, edits } of commits) {
    ids.add(id).add(tree);
    for (const { from, to } of edits) for (const version of [from, to]) addVersion(version);
  }
  return { refs, floor, commits: new Map(commits.map((commit) => [commit.id, commit])), ids };
}

// The records go where a push goes, which need not be where a fetch comes from.
async function listPushAddresses(repository: Repository, remote: string): Promise<string[]> {
  const [fetchUrl, pushUrls] = await Promise.all([
    gitText(repository, ['remote', 'get-url', '--', remote]),
    gitText(repository, ['remote', 'get-url', '--push', '--all', '--', remote]),
  ]);
  return pushUrls === fetchUrl ? [remote] : pushUrls.split('\n');
}

// "7898192...\trefs/tags/v1". A second line, whose name ends in "^{}", gives the commit of an annotated tag.
async function listCommonRefs(repository: Repository, addresses: string[]): Promise<Map<string, string>> {
  let common: Map<string, string> | undefined;
  for (const address of addresses) {
    const refs = new Map<string, string>();
    const listed = await gitText(repository, ['ls-remote', '--', address]);
    for (const [, id = '', name = ''] of listed.matchAll(/^(\w+)\t([^^\n]+)/gm)) {
      if (contentRef.test(name)) refs.set(name, id);
    }
    common = new Map([...(common ?? refs)].filter(([name, id]) => refs.get(name) === id));
  }
  return common ?? new Map();
}

// Someone may have pushed on top of the reviewed commit, which then is behind a tip that this clone lacks.
// Returns the tips that the clone has afterwards, the default branch's first.
async function fetchMissingTips(
  repository: Repository,
  address: string,
  refs: Map<string, string>,
  branches: string[],
): Promise<string[]> {
  const { GITHUB_REF = '', CI_MERGE_REQUEST_REF_PATH = '' } = repository.env;
  const requestRefs = [GITHUB_REF.replace(/\/merge$/, '/head'), CI_MERGE_REQUEST_REF_PATH];
  const likelyRefs = new Set(['HEAD', ...requestRefs, ...branches.map((branch) => `refs/heads/${branch}`)]);
  const tips = [...new Set(refs.values())];
  let present = await findCommits(repository, tips);
  const missing = [...likelyRefs].filter((name) => refs.has(name) && !present.has(refs.get(name) as string));
  if (missing.length > 0) {
    // If this fails, the records of that content wait for the next sync.
    await tryGit(repository, [
      ...bareFetch,
      '--no-filter',
      '--refmap=',
      '--',
      address,
      ...missing.slice(0, mostArguments),
    ]);
    present = await findCommits(repository, tips);
  }
  return tips.filter((tip) => present.has(tip));
}

async function findFloor(repository: Repository, bases: Interest['bases'], tips: string[]): Promise<string | null> {
  if (bases.includes(null) || tips.length === 0) return null;
  const known = [...(await findCommits(repository, bases as string[]))];
  let oldest = tips[0] as string;
  // The first tip is among the arguments, so the result is a commit that the remote has.
  while (known.length > 0) {
    const found = await tryGit(repository, ['merge-base', '--octopus', oldest, ...known.splice(0, mostArguments)]);
    if (!found.ok) return null;
    oldest = found.stdout.toString().trim();
  }
  return oldest;
}
