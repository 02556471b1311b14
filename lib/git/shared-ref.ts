import { Problem } from '../schema/reasons.js';
import { digest } from '../util/digest.js';
import { blobOf, visitBlobs, writeBlob } from './blobs.js';
import { listFiles } from './entries.js';
import type { Repository } from './repository.js';
import { git, gitText, tryGit, withoutHooks } from './run.js';

/** Holds one immutable file for each batch of records, so two writers never conflict over a file. */
const sharedRef = 'refs/codex-review/log';

export interface SharedLog {
  commit: string | null;
  /** File name → blob. */
  files: Map<string, string>;
  batches: Buffer[];
}

const maxBatchBytes = 256 * 1024 ** 2;

/** Fetches into the repository's object store, and moves no local ref. */
export async function fetchShared(repository: Repository, remote: string): Promise<SharedLog> {
  const commit = await remoteTip(repository, remote);
  if (commit === null) return { commit, files: new Map(), batches: [] };
  await git(repository, fetchArguments(remote, [sharedRef]));

  const listed = [...(await listFiles(repository, commit))];
  const files = new Map(listed.map(([name, side]) => [name, blobOf(side) ?? '']));
  const batches: Buffer[] = [];
  await visitBlobs(repository, [...files.values()].filter(Boolean), maxBatchBytes, (_, { bytes }) =>
    batches.push(bytes),
  );
  return { commit, files, batches };
}

/** For fetching these refs' objects and nothing else. */
export function fetchArguments(remote: string, refs: string[]): string[] {
  const flags = [
    '--quiet',
    '--no-tags',
    '--no-write-fetch-head',
    '--no-recurse-submodules',
    '--no-filter',
    '--refmap=',
  ];
  return [...withoutHooks, 'fetch', ...flags, '--', remote, ...refs];
}

/** Adds a batch on top of what was fetched. False means that someone else pushed first. */
export async function pushShared(
  repository: Repository,
  remote: string,
  shared: SharedLog,
  batch: string,
): Promise<boolean> {
  const blob = await writeBlob(repository, Buffer.from(batch));
  const kept =
    shared.commit === null ? '' : (await git(repository, ['ls-tree', '-z', shared.commit])).toString('latin1');
  const input = Buffer.from(`${kept}100644 blob ${blob}\t${digest([blob, shared.commit])}.jsonl\0`, 'latin1');
  const tree = await gitText(repository, ['mktree', '-z'], { input });

  // CI has no identity of its own.
  const identity = [
    ['user.name', 'codex-review'],
    ['user.email', 'codex-review@localhost'],
  ].flatMap(([key = '', fallback]) => ['-c', `${key}=${repository.settings.get(key) ?? fallback}`]);
  const parents = shared.commit === null ? [] : ['-p', shared.commit];
  const commit = await gitText(repository, [...identity, 'commit-tree', '-m', 'Add review records', ...parents, tree]);

  const flags = ['--quiet', '--no-verify', '--no-follow-tags', '--no-recurse-submodules'];
  const pushed = await tryGit(repository, ['push', ...flags, '--', remote, `${commit}:${sharedRef}`]);
  if (pushed.ok) return true;
  if (
    /cannot lock|failed to (update|lock)/.test(pushed.stderr) ||
    (await remoteTip(repository, remote)) !== shared.commit
  )
    return false;
  throw new Problem(
    'git_failed',
    `${remote} refused ${sharedRef}: ${pushed.stderr.trim()}`,
    'Check that you may push there.',
  );
}

async function remoteTip(repository: Repository, remote: string): Promise<string | null> {
  const rows = (await gitText(repository, ['ls-remote', '--', remote, sharedRef])).split('\n');
  return rows.find((row) => row.endsWith(`\t${sharedRef}`))?.split('\t')[0] ?? null;
}
