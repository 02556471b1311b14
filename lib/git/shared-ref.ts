// The shared log is a ref whose tree has one immutable file for each batch of records, so two writers never conflict
// over a file. We keep only its newest commit, in a bare repository of our own: the mirror.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Problem } from '../schema/reasons.js';
import { digest } from '../util/digest.js';
import { blobOf, visitBlobs, writeBlob } from './blobs.js';
import { listFiles } from './entries.js';
import type { Repository } from './repository.js';
import { bareFetch, type GitPlace, git, gitText, pathBytes, splitFields, tryGit, withoutHooks } from './run.js';

export const defaultSharedRef = 'refs/codex-review/log';

/** The shared log at one commit. */
export interface SharedLog {
  /** Null if the remote has no such ref. */
  commit: string | null;
  /** The blob of each batch, by its path. */
  files: Map<string, string>;
  read: (blobs: string[]) => Promise<Buffer[]>;
  /** Adds a batch on top of this commit. Null means that someone else pushed first. */
  push: (batch: string) => Promise<{ commit: string; blob: string } | null>;
}

export interface SharedRef {
  remote: string;
  ref: string;
  /** The mirror's folder. It can be deleted at any time. */
  folder: string;
}

const maxBatchBytes = 256 * 1024 ** 2;
// These describe the user's repository itself, and are wrong for the mirror.
const notForMirror =
  /^(core\.(bare|worktree|repositoryformatversion)|extensions\..*|include(if\..*)?\.path|remote\..*\.(promisor|partialclonefilter|fetch|mirror))(\n|$)/;

export async function readRemoteTip(place: GitPlace, { remote, ref }: SharedRef): Promise<string | null> {
  const rows = (await gitText(place, ['ls-remote', '--', remote, ref])).split('\n');
  return rows.find((row) => row.endsWith(`\t${ref}`))?.split('\t')[0] ?? null;
}

/** `tip` is what `readRemoteTip` gave. The result may be of a later commit. */
export async function fetchShared(repository: Repository, shared: SharedRef, tip: string | null): Promise<SharedLog> {
  const load = async (): Promise<SharedLog> => {
    const mirror = await openMirror(repository, shared.folder);
    const commit = tip && (await fetchTip(mirror, shared, tip));
    const listed = commit === null ? [] : [...(await listFiles(mirror, commit))];
    const files = new Map(listed.map(([path, version]) => [path, blobOf(version) ?? '']));
    if (shared.ref !== defaultSharedRef) refuseCodeBranch(shared, [...files.keys()]);
    const read = async (blobs: string[]): Promise<Buffer[]> => {
      const batches: Buffer[] = [];
      await visitBlobs(mirror, blobs, maxBatchBytes, (_, { bytes }) => batches.push(bytes));
      if (batches.length === new Set(blobs).size) return batches;
      // Going on would hide these records for good.
      rmSync(shared.folder, { recursive: true, force: true });
      throw new Problem('git_failed', `git cannot read all of ${shared.ref}.`, 'Run `codex-review sync` again.');
    };
    const push = (batch: string): ReturnType<SharedLog['push']> =>
      pushBatch(repository, mirror, shared, { commit, files }, batch);
    return { commit, files, read, push };
  };
  return load().catch((error) => {
    if (!(error instanceof Problem && error.reason === 'git_failed')) throw error;
    // A killed run can leave a lock or half a file in the mirror.
    rmSync(shared.folder, { recursive: true, force: true });
    return load();
  });
}

// A slip in `shared_ref` must not put records on a branch of code.
function refuseCodeBranch({ ref }: SharedRef, paths: string[]): void {
  if (paths.length === 0 || paths.some((path) => /^[0-9a-f]{2}\/[^/]+\.jsonl$/.test(path))) return;
  const message = `shared_ref names ${ref}, which has ${paths[0]} and is not a log.`;
  throw new Problem('bad_config', message, 'Name a branch that does not exist yet.');
}

async function openMirror(repository: Repository, folder: string): Promise<GitPlace> {
  for (const name of ['objects/info', 'refs']) mkdirSync(join(folder, name), { recursive: true, mode: 0o700 });
  const format =
    repository.emptyTree.length === 64 ? 'repositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n' : '';
  writeFileSync(join(folder, 'config'), `[core]\nbare = true\n${format}`);
  writeFileSync(join(folder, 'HEAD'), 'ref: refs/heads/log\n');
  const {
    GIT_WORK_TREE: _tree,
    GIT_OBJECT_DIRECTORY: _store,
    GIT_ALTERNATE_OBJECT_DIRECTORIES: _others,
    ...env
  } = repository.env;
  env.GIT_DIR = folder;
  // It stays in the checkout's folder, from which a relative URL starts.
  const mirror = { root: repository.root, env, signal: repository.signal };

  // The mirror needs the checkout's own settings to reach the remote: its URL, credentials, proxy and so on.
  // They go in the environment, because other users can read a command line.
  const listSettings = async (place: GitPlace): Promise<string[]> =>
    splitFields(await git(place, ['config', '-z', '--list']));
  const [ofCheckout, ofMirror] = await Promise.all([listSettings(repository), listSettings(mirror)]);
  const lacking = ofCheckout.filter((setting) => !ofMirror.includes(setting) && !notForMirror.test(setting));
  // Those that the environment already has must still come last, because the last one wins.
  const given = Array.from(
    { length: Number(env.GIT_CONFIG_COUNT ?? 0) },
    (_, index) => `${env[`GIT_CONFIG_KEY_${index}`]}\n${env[`GIT_CONFIG_VALUE_${index}`]}`,
  );
  for (const [index, setting] of [...lacking, ...given].entries()) {
    const [key, ...lines] = setting.split('\n');
    env[`GIT_CONFIG_KEY_${index}`] = key;
    env[`GIT_CONFIG_VALUE_${index}`] = lines.length > 0 ? lines.join('\n') : 'true';
    env.GIT_CONFIG_COUNT = String(index + 1);
  }
  return mirror;
}

// The history is never needed, and fetching it takes time that grows with every sync.
async function fetchTip(mirror: GitPlace, { remote, ref }: SharedRef, tip: string): Promise<string> {
  const readOwnTip = async (): Promise<string> =>
    (await tryGit(mirror, ['rev-parse', '--verify', '--quiet', 'HEAD'])).stdout.toString().trim();
  if ((await readOwnTip()) === tip) return tip;
  await git(mirror, [...bareFetch, '--depth=1', '--refmap=', '--', remote, `+${ref}:refs/heads/log`]);
  return readOwnTip();
}

async function pushBatch(
  { settings }: Repository,
  mirror: GitPlace,
  shared: SharedRef,
  parent: Pick<SharedLog, 'commit' | 'files'>,
  batch: string,
): ReturnType<SharedLog['push']> {
  const blob = await writeBlob(mirror, Buffer.from(batch));
  const tree = await writeTree(mirror, shared.folder, parent, [`${digest([blob, parent.commit])}.jsonl`, blob]);

  // CI has no identity of its own.
  const config = {
    'user.name': settings.get('user.name') ?? 'codex-review',
    'user.email': settings.get('user.email') ?? 'codex-review@localhost',
  };
  const parents = parent.commit === null ? [] : ['-p', parent.commit];
  const commit = await gitText({ ...mirror, config }, ['commit-tree', '-m', 'Add review records', ...parents, tree]);

  const { remote, ref } = shared;
  const flags = ['--quiet', '--no-verify', '--no-follow-tags', '--no-recurse-submodules'];
  const pushed = await tryGit(mirror, ['push', ...flags, '--', remote, `${commit}:${ref}`]);
  if (pushed.ok) {
    await tryGit(mirror, [...withoutHooks, 'update-ref', 'HEAD', commit]);
    return { commit, blob };
  }
  const hasLostRace = /cannot lock|failed to (update|lock)/.test(pushed.stderr);
  if (hasLostRace || (await readRemoteTip(mirror, shared)) !== parent.commit) return null;
  throw new Problem(
    'git_failed',
    `${remote} refused ${ref}: ${pushed.stderr.trim()}`,
    'Check that you may push there.',
  );
}

// Batches go into 256 folders, because forges limit a folder's size and each commit stores the folders that it changes.
// Earlier releases put them at the top, from where they are moved.
async function writeTree(
  mirror: GitPlace,
  folder: string,
  { commit, files }: Pick<SharedLog, 'commit' | 'files'>,
  added: [name: string, blob: string],
): Promise<string> {
  const atTop = [...files].filter(([path]) => /^[^/]+\.jsonl$/.test(path));
  const rows = [
    ...atTop.map(([name, blob]) => `0 ${blob}\t${name}\0`),
    ...[...atTop, added].map(([name, blob]) => `100644 ${blob}\t${blob.slice(0, 2)}/${name}\0`),
  ];
  rmSync(join(folder, 'index.lock'), { force: true });
  await git(mirror, [...withoutHooks, 'read-tree', commit ?? '--empty']);
  await git(mirror, [...withoutHooks, 'update-index', '-z', '--index-info'], {
    input: Buffer.concat(rows.map(pathBytes)),
  });
  return gitText(mirror, [...withoutHooks, 'write-tree']);
}
