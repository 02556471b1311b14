import type { Change } from '../change/change.js';
import { findGenerated } from '../change/generated.js';
import { readDiff, showChange } from '../change/shown.js';
import { writeEditedTree, writePatch } from '../git/edit.js';
import { changeKey, listEntries, listFiles } from '../git/entries.js';
import { withCleanupDeadline } from '../run/checkout.js';
import type { Target } from '../run/target.js';
import type { Entry } from '../schema/change.js';
import { Problem } from '../schema/reasons.js';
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
  const [tree, baseFiles] = await Promise.all([
    writeEditedTree(repository, change.tree, entries, folders.scratch),
    listFiles(repository, change.baseTree),
  ]);
  const allEntries = await listEntries(repository, change.baseTree, tree);
  const paths = new Set(entries.map(({ path }) => path));
  const generated = await findGenerated(
    repository,
    baseFiles,
    [...paths, ...allEntries.map(({ path }) => path)],
    folders.scratch,
  );
  const policy = { isExcluded, isIncluded, generated, maxBytes: config.max_diff_bytes, scratch: folders.scratch };
  // With the whole change, because a value can be known as a secret only from another of its files.
  const shown = await showChange(repository, { tree, entries: allEntries, unread: entries, files: new Map() }, policy);
  const omitted = shown.omitted.find(({ path }) => paths.has(path));
  if (omitted) throw refuseEdit(omitted.path, 'the reviewer cannot see all of that file');

  const patches = (await readDiff(shown, 'reviewed', policy.maxBytes))?.filter(({ path }) => paths.has(path));
  if (patches === undefined) throw new Problem('too_large', "Codex's patch is larger than `max_diff_bytes`.");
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
