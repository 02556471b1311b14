// `--apply`. It does not use `git apply`, which writes each file anew from git's version of it. That would reset the
// file's permissions and line ends, and lose whatever a filter keeps out of git.
import { mkdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { applyPatch, structuredPatch } from 'diff';
import { visitBlobs } from '../git/blobs.js';
import { hashAsAdded } from '../git/edit.js';
import { listEntries } from '../git/entries.js';
import { freeze } from '../git/freeze.js';
import type { Repository } from '../git/repository.js';
import { adoptProposal } from '../run/proposals.js';
import type { Target } from '../run/target.js';
import { ABSENT, type Entry, idOf } from '../schema/change.js';
import { Problem } from '../schema/reasons.js';
import { readIfPresent } from '../util/files.js';
import { replaceFile } from '../util/replace-file.js';
import { nameSome } from '../util/words.js';
import type { Patch } from './patch.js';

interface Write {
  file: string;
  /** Null for a new file. */
  before: Buffer | null;
  after: Buffer;
}

/** Writes all of the patch to the working tree, or none of it. It throws if that is no longer what was reviewed. */
export async function writeToCheckout(target: Target, patch: Patch): Promise<void> {
  await refuseOtherEdits(target, patch);
  const writes: Write[] = [];
  for (const entry of patch.entries) writes.push(await planWrite(target.repository, entry));
  writeAll(writes);
  // The patch is applied whatever happens here. If this fails, the next command does it.
  await adoptProposal(target.project, patch.change.key).catch(() => {});
}

async function refuseOtherEdits({ repository, change, folders }: Target, patch: Patch): Promise<void> {
  const { tree } = await freeze(repository, 'worktree', folders);
  const patched = new Set(patch.entries.map(({ path }) => path));
  const differing = (await listEntries(repository, change.tree, tree)).map(({ path }) => path);
  // The verdict on a commit or on the index does not depend on the other files of the working tree.
  const changed = change.source === 'worktree' ? differing : differing.filter((path) => patched.has(path));
  if (changed.length === 0) return;
  const message = `The patch passed, but was not applied, because the working tree has other edits in ${nameSome(changed)}.`;
  throw new Problem('content_changed', message, 'Run `codex-review fix --apply` for the working tree as it is now.');
}

async function planWrite(repository: Repository, { path, from, to }: Entry): Promise<Write> {
  const texts = new Map<string, string>();
  const blobs = [from, to].filter((version) => version !== ABSENT).map(idOf);
  await visitBlobs(repository, blobs, Number.POSITIVE_INFINITY, (blob, { bytes }) =>
    texts.set(blob, bytes.toString('latin1')),
  );
  const oldText = texts.get(idOf(from)) ?? '';
  const newText = texts.get(idOf(to)) as string;

  const file = join(repository.root, path);
  const before = readIfPresent(file);
  const onDisk = before?.toString('latin1') ?? '';
  if (onDisk === oldText) return { file, before, after: Buffer.from(newText, 'latin1') };

  // The file differs from git's version, so we edit it as it is, and check that git would store what was reviewed.
  const edited = applyPatch(onDisk, structuredPatch(path, path, oldText, newText, '', '', { context: 0 }));
  const after = edited === false ? null : Buffer.from(edited, 'latin1');
  if (after && (await hashAsAdded(repository, path, after)) === idOf(to)) return { file, before, after };
  const message = `The patch passed, but was not applied, because ${path} is not on disk as git stores it.`;
  throw new Problem('file_unreadable', message, 'Make the edit yourself.');
}

// This is synchronous, so that no interrupt comes between two files.
function writeAll(writes: Write[]): void {
  if (!writes.every(isUnchanged))
    throw new Problem('content_changed', 'A file was edited just now, so the patch was not applied.');
  const written: Write[] = [];
  try {
    for (const write of writes) {
      mkdirSync(dirname(write.file), { recursive: true });
      replaceFile(write.file, write.after);
      written.push(write);
    }
  } catch (error) {
    for (const { file, before } of written) {
      if (before === null) rmSync(file);
      else replaceFile(file, before);
    }
    throw error;
  }
}

function isUnchanged({ file, before }: Write): boolean {
  const now = readIfPresent(file);
  if (before === null || now === null) return before === now;
  return before.equals(now);
}
