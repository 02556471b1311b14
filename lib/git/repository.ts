import { createHash } from 'node:crypto';
import { existsSync, realpathSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { Problem } from '../schema/reasons.js';
import { isWithin } from '../util/files.js';
import { withoutGitState } from '../util/git-environment.js';
import { type GitPlace, gitText, tryGit } from './run.js';

export interface Repository extends GitPlace {
  commonDir: string;
  indexFile: string;
  /** The user's own object folders, as a list for GIT_ALTERNATE_OBJECT_DIRECTORIES. */
  userObjects: string;
  shallow: boolean;
  emptyTree: string;
  /** Null before the first commit. */
  head: { commit: string; tree: string } | null;
  /** Null when HEAD is detached. */
  branch: string | null;
  /** The tree of HEAD and of each branch's commit. */
  trees: Map<string, string>;
  /** Full name of a branch or a tag → its object. */
  refs: Map<string, string>;
  /** Full name of a symbolic ref → the ref that it names. */
  symbolicRefs: Map<string, string>;
  settings: Map<string, string>;
}

const facts =
  '--show-toplevel --git-dir --git-common-dir --git-path index --git-path objects --is-shallow-repository --show-object-format';
// Before the first commit, git prints the facts and then fails here.
const headFacts = 'HEAD HEAD^{tree} --symbolic-full-name HEAD';
const settingNames = String.raw`^(remote\..*\.(url|promisor)|extensions\.partialclone|branch\..*\.(remote|merge)|user\.(name|email)|core\.worktree)$`;

export async function openRepository(start: GitPlace): Promise<Repository> {
  if (!existsSync(`${start.root}/.`)) throw new Problem('usage', `There is no folder ${start.root}.`);
  const [located, listed, configured] = await Promise.all([
    tryGit(start, `rev-parse --path-format=absolute ${facts} ${headFacts} --`.split(' ')),
    tryGit(start, [
      'for-each-ref',
      '--format=%(refname) %(objectname) %(symref) %(tree)',
      'refs/heads',
      'refs/remotes',
      'refs/tags',
    ]),
    tryGit(start, ['config', '-z', '--get-regexp', settingNames]),
  ]);
  const [root = '', gitDir, commonDir = '', indexFile = '', objectsDir = '', shallow, format, ...head] = lines(
    located.stdout,
  );
  if (format === undefined) throw explainRefusal(start.root, located.stderr.trim());
  if (!listed.ok) throw new Problem('git_failed', `git cannot list the branches: ${listed.stderr.trim()}`);

  const [commit = '', tree = '', headRef = ''] = head;
  const ref = located.ok ? headRef : await gitText(start, ['symbolic-ref', 'HEAD']);
  const rows = lines(listed.stdout).map((line) => line.split(' ') as [string, string, string, string]);
  const settings = configured.stdout.toString().split('\0');
  refuseOtherCheckout(
    start,
    root,
    settings.some((setting) => setting.startsWith('core.worktree\n')),
  );
  refuseOtherWorkspace(start.root, root);
  return {
    root,
    env: { ...withoutGitState(start.env), GIT_DIR: gitDir, GIT_WORK_TREE: root },
    signal: start.signal,
    commonDir,
    indexFile,
    userObjects: joinStores([objectsDir], start.env.GIT_ALTERNATE_OBJECT_DIRECTORIES),
    shallow: shallow === 'true',
    emptyTree: createHash(format).update('tree 0\0').digest('hex'),
    head: located.ok ? { commit, tree } : null,
    branch: ref.startsWith('refs/heads/') ? ref.slice('refs/heads/'.length) : null,
    refs: new Map(rows.map(([name, id]) => [name, id])),
    trees: new Map([...rows.map(([, id, , itsTree]): [string, string] => [id, itsTree]), [commit, tree]]),
    symbolicRefs: new Map(rows.filter((row) => row[2]).map(([name, , target]) => [name, target])),
    settings: new Map(settings.map((setting) => setting.split('\n', 2) as [string, string])),
  };
}

// A checkout that git will not open is still one, and must not be taken for a plain folder.
function explainRefusal(folder: string, said: string): Problem {
  if (/not a git repository \(or any|must be run in a work tree/.test(said))
    return new Problem('not_a_repository', `${folder} is not in a git checkout: ${said}`);
  const trust = /git config --global --add safe\.directory .*/.exec(said)?.[0];
  return trust
    ? new Problem(
        'git_failed',
        `git distrusts ${folder}, because another user owns it.`,
        `If you trust it, run \`${trust}\`.`,
      )
    : new Problem('git_failed', `git cannot open the checkout at ${folder}: ${said}`);
}

// `core.worktree` or GIT_WORK_TREE can send git to files other than those that the user stands in.
function refuseOtherCheckout(start: GitPlace, root: string, isRedirected: boolean): void {
  if (!isRedirected && !start.env.GIT_WORK_TREE) return;
  const [here, theirs] = [realpathSync.native(start.root), existsSync(root) ? realpathSync.native(root) : root];
  let top = here;
  while (top !== theirs && isWithin(top, theirs) && !existsSync(join(top, '.git'))) top = dirname(top);
  if (top === theirs) return;
  throw new Problem(
    'usage',
    `git takes ${root} for the working tree of ${here}, so another checkout would be judged.`,
    isRedirected
      ? 'Take `core.worktree` out of the shared config. With several worktrees it belongs in `git config --worktree`.'
      : 'Unset GIT_WORK_TREE, or run the command there.',
  );
}

// A workspace of Jujutsu, Mercurial or Sapling has no .git, so git finds the checkout around it.
function refuseOtherWorkspace(start: string, root: string): void {
  const top = realpathSync.native(root);
  for (let folder = realpathSync.native(start); folder !== top && isWithin(folder, top); folder = dirname(folder)) {
    const marker = ['.jj', '.hg', '.sl'].find((name) => existsSync(join(folder, name)));
    if (marker === undefined) continue;
    throw new Problem(
      'usage',
      `${folder} has ${marker} and no .git, so the checkout around it, ${root}, would be judged.`,
      'Run the command in a git checkout. With jj, use a colocated workspace.',
    );
  }
}

/** The same repository, with new objects going to `store` and not into .git. It can also read the `others`. */
export function withObjectStore(repository: Repository, store: string, others: string[] = []): Repository {
  const { GIT_OBJECT_DIRECTORY: lastStore, GIT_ALTERNATE_OBJECT_DIRECTORIES: inherited } = repository.env;
  if (lastStore === store) return repository;
  // Git takes the first file that it finds for an object. The user's come first, in case one of ours is damaged.
  const alternates = lastStore
    ? joinStores([lastStore, ...others], inherited)
    : joinStores(others, repository.userObjects);
  return {
    ...repository,
    env: { ...repository.env, GIT_OBJECT_DIRECTORY: store, GIT_ALTERNATE_OBJECT_DIRECTORIES: alternates },
  };
}

// The quotes keep a colon in a path from splitting the list.
function joinStores(folders: string[], listBefore: string | undefined): string {
  return [listBefore, ...folders.map((folder) => JSON.stringify(folder))].filter(Boolean).join(delimiter);
}

/** Those of the commits that the repository has. A partial clone fetches none of them. */
export async function findCommits(repository: Repository, ids: string[]): Promise<Set<string>> {
  const input = ids.filter((id) => /^[0-9a-f]+$/.test(id) && id.length === repository.emptyTree.length).join('\n');
  if (input === '') return new Set();
  const args = ['rev-list', '--no-walk', '--ignore-missing', '--missing=allow-any', '--stdin'];
  return new Set((await gitText(repository, args, { input: `${input}\n` })).match(/\w+/g));
}

export function listRemotes({ settings }: Repository): string[] {
  return [...settings.keys()].flatMap((key) => /^remote\.(.+)\.url$/.exec(key)?.[1] ?? []);
}

/** `origin`, else the first remote. */
export function mainRemote(repository: Repository): string {
  const names = listRemotes(repository);
  return names.includes('origin') ? 'origin' : (names[0] ?? 'origin');
}

export function whoIsThis(repository: Repository): string {
  // A runner's git identity is a bot's, if it has one.
  return repository.env.GITHUB_ACTOR || repository.env.GITLAB_USER_LOGIN || gitIdentity(repository);
}

export function gitIdentity({ settings, env }: Repository): string {
  const name = env.GIT_AUTHOR_NAME || settings.get('user.name') || env.USER || env.USERNAME || 'unknown';
  const email = env.GIT_AUTHOR_EMAIL || settings.get('user.email');
  return email ? `${name} <${email}>` : name;
}

/** Whether a file differs from HEAD, or git cannot tell. */
export async function isDirty(repository: Repository, untracked: 'no' | 'normal' = 'no'): Promise<boolean> {
  const args = ['status', '--porcelain', `--untracked-files=${untracked}`, '--no-renames'];
  const { ok, stdout } = await tryGit(repository, args, { env: { GIT_INDEX_FILE: repository.indexFile }, maxBytes: 1 });
  return !ok || stdout.length > 0;
}

export async function hooksFolder(repository: Repository): Promise<string> {
  return gitText(repository, ['rev-parse', '--path-format=absolute', '--git-path', 'hooks']);
}

export async function gitVersion(place: GitPlace): Promise<string> {
  return /\d+\.\d+\.\d+/.exec(await gitText(place, ['--version']))?.[0] ?? '0.0.0';
}

function lines(output: Buffer): string[] {
  return output.toString().split('\n').slice(0, -1);
}
