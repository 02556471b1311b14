import type { Change } from '../change/change.js';
import { findGenerated } from '../change/generated.js';
import { readDiff, showChange } from '../change/shown.js';
import { applyPatch, writeEditedTree, writePatch } from '../git/apply.js';
import { changeKey, listEntries, listFiles } from '../git/entries.js';
import { freeze } from '../git/freeze.js';
import { withCleanupDeadline } from '../run/checkout.js';
import { adoptProposal } from '../run/proposals.js';
import type { Target } from '../run/target.js';
import type { Entry } from '../schema/change.js';
import { Problem } from '../schema/reasons.js';
import { nameSome } from '../util/words.js';
import { refuseEdit } from './edits.js';

/** A patch to the target's content. */
export interface Patch {
  entries: Entry[];
  /** The user's change as it would be with the patch. */
  change: Change;
  /** For people and models: with secrets masked. */
  shown: string;
  hasMasks: boolean;
}

/** It throws if the reviewer would not be shown all of the patch. */
export async function createPatch(target: Target, entries: Entry[]): Promise<Patch> {
  const { repository, change, folders, config, isExcluded, isIncluded } = target;
  if (entries.length === 0) throw new Problem('no_patch', 'Codex changed nothing.');
  const paths = entries.map(({ path }) => path);
  const [tree, baseFiles] = await Promise.all([
    writeEditedTree(repository, change.tree, entries, folders.scratch),
    listFiles(repository, change.baseTree),
  ]);
  const generated = await findGenerated(repository, baseFiles, paths, folders.scratch);
  const policy = { isExcluded, isIncluded, generated, maxBytes: config.max_diff_bytes, scratch: folders.scratch };
  const shown = await showChange(repository, { tree, entries, unread: entries, files: new Map() }, policy);
  const [omitted] = shown.omitted;
  if (omitted) throw refuseEdit(omitted.path, 'the reviewer cannot see all of that file');

  const [patches, allEntries] = await Promise.all([
    readDiff(shown, 'base', policy.maxBytes),
    listEntries(repository, change.baseTree, tree),
  ]);
  if (patches === null) throw new Problem('too_large', "Codex's patch is larger than `max_diff_bytes`.");
  const text = patches.map((patch) => patch.text).join('');
  return {
    entries,
    change: { ...change, source: 'proposal', tree, entries: allEntries, key: changeKey(allEntries) },
    shown: text,
    hasMasks: shown.masked.length > 0 && text.includes('[masked '),
  };
}

/** The patch for `git apply`. */
export function exactBytesOf({ repository, change }: Target, patch: Patch): Promise<Buffer> {
  return writePatch(withCleanupDeadline(repository), change.tree, patch.change.tree);
}

/** Writes the patch to the working tree, unless that is no longer what was reviewed. */
export async function writeToCheckout(target: Target, patch: Patch): Promise<void> {
  const { repository, project, change, folders } = target;
  const { tree } = await freeze(repository, 'worktree', folders);
  const patched = new Set(patch.entries.map(({ path }) => path));
  const differing = (await listEntries(repository, change.tree, tree)).map(({ path }) => path);
  // The verdict on a commit or on the index does not depend on the other files of the working tree.
  const changed = change.source === 'worktree' ? differing : differing.filter((path) => patched.has(path));
  if (changed.length > 0) {
    const message = `The patch passed, but was not applied, because the working tree has other edits in ${nameSome(changed)}.`;
    throw new Problem('content_changed', message, 'Run `codex-review fix --apply` for the working tree as it is now.');
  }
  await applyPatch(repository, await exactBytesOf(target, patch));
  // The patch is applied whatever happens here. If this fails, the next command does it.
  await adoptProposal(project, patch.change.key).catch(() => {});
}
