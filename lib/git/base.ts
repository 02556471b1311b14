import type { Environment } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { listRemotes, mainRemote, type Repository } from './repository.js';
import { gitText, tryGit } from './run.js';

export interface Base {
  /** As the report prints it. */
  name: string;
  /** Null for the empty tree. */
  commit: string | null;
  /** Whether the base is a branch, so that the change is a whole branch's work. */
  isBranch: boolean;
}

/** The commit whose change is wanted, and its branch. */
export interface Tip {
  commit: string | null;
  branch: string | null;
  /** The commit that is being merged into the content, before that merge is committed. */
  merging?: string;
}

const emptyBase: Base = { name: 'the empty tree', commit: null, isBranch: true };

/** The names that the user gave for the base. */
export interface BaseNames {
  flag?: string;
  config?: string;
}

export async function findBase(repository: Repository, tip: Tip, { flag, config }: BaseNames): Promise<Base> {
  // A request is merged into its real target, whatever the config names.
  const named = flag ?? (baseFromCi(repository.env) === undefined ? config : undefined);
  if (named === repository.emptyTree) return emptyBase;
  const name = named ?? baseFromCi(repository.env) ?? defaultBranch(repository);
  if (name === undefined) {
    if (tip.commit === null || (await parentOf(repository, tip.commit)).commit === null) return emptyBase;
    throw unknownRef(
      repository,
      'There is no default branch, and no main, master, trunk or develop.',
      'Name the base with --base REF.',
    );
  }

  const branches = branchRefs(repository, name);
  if (named !== undefined) await refuseAmbiguous(repository, named, branches);
  // On the base branch itself, the work is what the remote does not have yet.
  let refs =
    tip.branch === name
      ? branches.slice(0, 1)
      : [...new Set([...branches, ...trackedRef(repository, tip.branch, name)])];
  // The flag can name the parent of a stacked branch, whose unpushed commits do belong to the base.
  if (flag === undefined) refs = await withoutUnpushed(repository, refs, name);
  const candidates = refs.length > 0 ? refs : [await resolveCommit(repository, name)];
  if (tip.commit === null) return emptyBase;

  const commit = await findMergeBase(repository, tip.commit, candidates);
  if (commit === null) throw unknownRef(repository, `${name} has no history in common with the content under review.`);
  return {
    name: (refs.length === 1 && /^refs\/\w+\/(.+)/.exec(refs[0] as string)?.[1]) || nameOf(repository, name),
    commit: await advanceForMerge(repository, tip, candidates, commit),
    isBranch:
      refs.length > 0 ||
      named === undefined ||
      [`refs/remotes/${nameOf(repository, name)}`, name].some(
        (ref) => /^refs\/(heads|remotes)\//.test(ref) && repository.refs.has(ref),
      ),
  };
}

/** The remote's ref for the branch `name`, if `branch` is set to track it. */
export function trackedRef({ settings, refs }: Repository, branch: string | null, name: string): string[] {
  const ref = `refs/remotes/${settings.get(`branch.${branch}.remote`)}/${name}`;
  return settings.get(`branch.${branch}.merge`) === `refs/heads/${name}` && refs.has(ref) ? [ref] : [];
}

// Commits that only the local base branch has would ship with the change, so they must be reviewed with it.
// The local branch is therefore replaced with its newest commit that a remote's branch of that name has.
async function withoutUnpushed(repository: Repository, refs: string[], name: string): Promise<string[]> {
  const local = `refs/heads/${name}`;
  const onRemotes = listRemotes(repository).flatMap(
    (remote) => repository.refs.get(`refs/remotes/${remote}/${name}`) ?? [],
  );
  const isPushed = onRemotes.includes(repository.refs.get(local) ?? '');
  if (!refs.includes(local) || onRemotes.length === 0 || isPushed) return refs;

  const others = refs.filter((ref) => ref !== local);
  const pushed = await findMergeBase(repository, local, onRemotes);
  if (pushed === null) return refs;
  return others.some((ref) => repository.refs.get(ref) === pushed) ? others : [...others, pushed];
}

// The pre-push hook gives an object id, and people know it by the remote's branch.
function nameOf({ refs, symbolicRefs }: Repository, given: string): string {
  const found = [...refs].find(
    ([ref, id]) => id === given && ref.startsWith('refs/remotes/') && !symbolicRefs.has(ref),
  );
  return found?.[0].slice('refs/remotes/'.length) ?? given;
}

/** Git would pick one of two refs of the same short name, and the other may be the one that the user means. */
export async function refuseAmbiguous(repository: Repository, name: string, branches: string[] = []): Promise<void> {
  const stem = name.replace(/[~^].*|@\{.*/, '');
  const refs = ['tags/', 'heads/', 'remotes/']
    .map((kind) => `refs/${kind}${stem}`)
    .filter((ref) => repository.refs.has(ref));
  const meant = [...new Set([...refs, ...(refs.includes(`refs/heads/${stem}`) ? [] : branches.slice(0, 1))])];
  if (meant.length < 2 || new Set(await Promise.all(meant.map((ref) => findCommit(repository, ref)))).size < 2) return;
  throw new Problem(
    'bad_ref',
    `${stem} names different commits: ${meant.join(' and ')}.`,
    'Give one of those whole names.',
  );
}

export function defaultBranch(repository: Repository): string | undefined {
  const prefix = `refs/remotes/${mainRemote(repository)}/`;
  const announced = repository.symbolicRefs.get(`${prefix}HEAD`)?.slice(prefix.length);
  const names = [announced, repository.env.CI_DEFAULT_BRANCH, 'main', 'master', 'trunk', 'develop'];
  return names.find((name) => name && branchRefs(repository, name).length > 0);
}

/** The refs that exist for a branch name, the remote's first. */
export function branchRefs(repository: Repository, name: string): string[] {
  if (name === 'HEAD') return [];
  const tracked = repository.settings.get(`branch.${name}.remote`);
  const remoteRefs = (...remotes: (string | undefined)[]): string[] =>
    remotes.map((remote) => `refs/remotes/${remote}/${name}`);
  // A fork's own copy of the branch is often stale.
  const refs = [
    ...new Set([...remoteRefs(tracked, mainRemote(repository)), `refs/heads/${name}`, ...remoteRefs('upstream')]),
  ];
  return refs.filter((ref) => repository.refs.has(ref));
}

export async function findCommit(repository: Repository, name: string): Promise<string | null> {
  const found = await tryGit(repository, ['rev-parse', '--verify', '--quiet', '--end-of-options', `${name}^{commit}`]);
  const id = found.stdout.toString().trim();
  return found.ok && /^[0-9a-f]+$/.test(id) ? id : null;
}

export async function resolveCommit(repository: Repository, name: string): Promise<string> {
  const commit = await findCommit(repository, name);
  if (commit === null) throw unknownRef(repository, `${name} does not name a commit.`);
  return commit;
}

export async function parentOf(repository: Repository, commit: string): Promise<Base> {
  // The raw object still names a parent that a shallow clone has cut off.
  const raw = await gitText(repository, ['cat-file', 'commit', commit]);
  const parent = /^tree \w+\nparent (\w+)/.exec(raw)?.[1];
  if (parent === undefined) return emptyBase;
  return { name: `${commit.slice(0, 7)}^`, commit: await resolveCommit(repository, parent), isBranch: false };
}

/** A commit with the content of a commit or tree and the parent `parent`, so that their difference can be reviewed. */
export function commitOnTop(
  repository: Repository,
  content: string,
  parent: string | null,
  message: string,
): Promise<string> {
  // With a fixed author and date, the same push gives the same commit.
  const env: Environment = {};
  for (const role of ['AUTHOR', 'COMMITTER']) {
    env[`GIT_${role}_NAME`] = 'codex-review';
    env[`GIT_${role}_EMAIL`] = '';
    env[`GIT_${role}_DATE`] = '2000-01-01T00:00:00Z';
  }
  const parents = parent === null ? [] : ['-p', parent];
  return gitText(repository, ['commit-tree', '--no-gpg-sign', ...parents, '-m', message, `${content}^{tree}`], { env });
}

/** Given several others, git picks the merge base that is closest to the tip. */
export async function findMergeBase(repository: Repository, tip: string, others: string[]): Promise<string | null> {
  const found = await tryGit(repository, ['merge-base', tip, ...others]);
  return found.ok ? found.stdout.toString().trim() : null;
}

export async function isAncestor(repository: Repository, older: string, newer: string): Promise<boolean> {
  return (await tryGit(repository, ['merge-base', '--is-ancestor', older, newer])).ok;
}

// Content in the middle of a merge of the base already holds the base's newer commits.
async function advanceForMerge(
  repository: Repository,
  { merging }: Tip,
  candidates: string[],
  base: string,
): Promise<string> {
  if (merging === undefined) return base;
  const theirs = await findMergeBase(repository, merging, candidates);
  return theirs !== null && (await isAncestor(repository, base, theirs)) ? theirs : base;
}

/** The branch that is checked out. For a CI runner's detached HEAD, the one that its variables name. */
export function currentBranch({ branch, head, env }: Repository): string | null {
  // A workflow that a comment starts runs on the default branch, whatever it then checks out.
  const isPushed = env.GITHUB_REF_TYPE === 'branch' && (env.GITHUB_SHA ?? head?.commit) === head?.commit;
  const pushed = isPushed ? env.GITHUB_REF_NAME : undefined;
  return (
    branch ?? (env.GITHUB_HEAD_REF || env.CI_MERGE_REQUEST_SOURCE_BRANCH_NAME || env.CI_COMMIT_BRANCH || pushed || null)
  );
}

export function baseFromCi(env: Environment): string | undefined {
  return (
    env.GITHUB_BASE_REF || env.CI_MERGE_REQUEST_DIFF_BASE_SHA || env.CI_MERGE_REQUEST_TARGET_BRANCH_NAME || undefined
  );
}

function unknownRef(repository: Repository, detail: string, next?: string): Problem {
  if (!repository.shallow) return new Problem('bad_ref', detail, next);
  const fetch = `git fetch --unshallow ${mainRemote(repository)} '+refs/heads/*:refs/remotes/${mainRemote(repository)}/*'`;
  return new Problem(
    'shallow_clone',
    `${detail} This clone is shallow.`,
    `Run \`${fetch}\`. In CI, set \`fetch-depth: 0\` (GitHub) or \`GIT_DEPTH: 0\` (GitLab).`,
  );
}
