import { applyPatch, structuredPatch } from 'diff';
import type { Unread } from '../coverage/gaps.js';
import { blobOf, visitBlobs, writeBlob } from '../git/blobs.js';
import type { Repository } from '../git/repository.js';
import { type Entry, type FileVersion, modeOf } from '../schema/change.js';

const mostBytesToPatch = 4 * 1024 ** 2;

/** A version's text. Null for a file that is absent, binary or too large, and undefined if it is no longer stored. */
type TextOf = (version: FileVersion) => string | null | undefined;

/**
 * The entries that a fix round shows. Each starts from the last reviewed version before the gap. Edits that were
 * reviewed after the gap are applied to that version, so that they drop out of the diff.
 * Returns null if a reviewed version is no longer stored, in which case the whole change has to be sent.
 */
export async function resolveUnread(repository: Repository, unread: Unread[]): Promise<Entry[] | null> {
  const textOf = await readVersions(repository, unread);
  if (unread.some(({ from }) => textOf(from) === undefined)) return null;

  const entries: Entry[] = [];
  for (const { path, from, to, reviewedSince } of unread) {
    const text = textOf(from);
    const patched = typeof text === 'string' ? applyEdits(text, reviewedSince, textOf) : text;
    if (typeof patched !== 'string' || patched === text || patched === textOf(to)) {
      entries.push({ path, from, to });
      continue;
    }
    entries.push({ path, from: `${modeOf(from)}:${await writeBlob(repository, Buffer.from(patched, 'latin1'))}`, to });
  }
  return entries;
}

// An edit that does not apply cleanly is skipped, and so is shown to the reviewer again.
function applyEdits(start: string, edits: Entry[], textOf: TextOf): string {
  let text = start;
  for (const edit of edits) {
    const before = textOf(edit.from);
    const after = textOf(edit.to);
    if (typeof before !== 'string' || typeof after !== 'string') continue;
    const patch = structuredPatch('', '', before, after, '', '', { context: 2, maxEditLength: 4000 });
    text = (patch && applyPatch(text, patch, { autoConvertLineEndings: false })) || text;
  }
  return text;
}

// The texts are not masked. They only make a new version of the file, which is masked later like any other.
async function readVersions(repository: Repository, unread: Unread[]): Promise<TextOf> {
  const versions: FileVersion[] = [];
  for (const { from, reviewedSince } of unread)
    versions.push(from, ...reviewedSince.flatMap((edit) => [edit.from, edit.to]));
  // With no edit to apply, we only need to know which versions exist.
  const limit = unread.some(({ reviewedSince }) => reviewedSince.length > 0) ? mostBytesToPatch : 0;
  const texts = new Map<string, string | null>();
  const blobs = versions.flatMap((version) => blobOf(version) ?? []);
  // As Latin-1, so that bytes which are not UTF-8 are written back unchanged.
  await visitBlobs(repository, blobs, limit, (blob, { size, bytes }) => {
    texts.set(blob, size > limit || bytes.includes(0) ? null : bytes.toString('latin1'));
  });
  return (version) => {
    const blob = blobOf(version);
    return blob === undefined ? null : texts.get(blob);
  };
}
