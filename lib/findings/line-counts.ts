// A fix is tracked by counts: how often each line that it added must still occur, and how often each line that it
// removed may. That survives other edits of the file, and notices when the fix is taken out.
import { crc32 } from 'node:zlib';
import type { FixedFile } from '../schema/evidence.js';
import { countBy, memoize } from '../util/collections.js';
import { findFingerprint, fingerprintOf, mayBeStored, pairsOf } from './fingerprint.js';

export type LineCounts = NonNullable<FixedFile['lines']>;

/** A larger edit gets no counts. Only its exact version of the file then contains the fix. */
export const mostCounts = 120;

/** The counts for an edit, or null if it cannot be tracked by its lines. */
export function countEdit(before: string[], after: string[]): LineCounts | null {
  const oldTexts = countBy(linesAndPairs(before));
  const added = [...countBy(linesAndPairs(after))].filter(([text, times]) => times > (oldTexts.get(text) ?? 0));
  const remaining = countBy(after);
  const removed = [...countBy(before)].filter(
    ([line, times]) => times > (remaining.get(line) ?? 0) && mayBeStored(line),
  );
  if (added.length + removed.length > mostCounts) return null;

  // A line of one word is not stored. It is tracked through a pair with its neighbour, and needs at least one.
  const storable = added.filter(([text]) => mayBeStored(text));
  const tracked = new Set(storable.flatMap(([text]) => text.split('\n')));
  const isUntracked = (text: string): boolean => !text.includes('\n') && /\w/.test(text) && !tracked.has(text);
  if (added.some(([text]) => isUntracked(text))) return null;

  const counts: LineCounts = { added: {}, removed: {} };
  for (const [text, times] of storable) counts.added[hashOf(text)] = times;
  // A removed line is stored as a fingerprint, so that it is noticed even if it comes back in another layout.
  for (const [line] of removed)
    counts.removed[fingerprintOf(line)] = findFingerprint(fingerprintOf(line), after).length;
  return counts;
}

/** The counts that the file no longer meets, each with the value that it has now. */
export function findBrokenCounts({ added, removed }: LineCounts, file: string[]): LineCounts {
  const broken: LineCounts = { added: {}, removed: {} };
  for (const [hash, least] of Object.entries(added)) {
    const times = countExact(hash, file);
    if (times < least) broken.added[hash] = times;
  }
  for (const [fingerprint, most] of Object.entries(removed)) {
    const times = findFingerprint(fingerprint, file).length;
    if (times > most) broken.removed[fingerprint] = times;
  }
  return broken;
}

/** Later counts replace earlier ones. */
export function mergeCounts(all: LineCounts[]): LineCounts {
  const merged: LineCounts = { added: {}, removed: {} };
  for (const { added, removed } of all) {
    Object.assign(merged.added, added);
    Object.assign(merged.removed, removed);
  }
  return merged;
}

export function sizeOfCounts({ added, removed }: LineCounts): number {
  return Object.keys(added).length + Object.keys(removed).length;
}

// Pairs of lines are counted too, so that a guard which was moved below what it guards counts as taken out.
function linesAndPairs(file: string[]): string[] {
  const lines = file.map((line) => line.trimEnd()).filter(Boolean);
  return [...lines, ...pairsOf(lines)];
}

const countHashes = memoize((file: string[]) => countBy(linesAndPairs(file).map(hashOf)));

/** How often the file has exactly the line, or the pair of lines, with this hash. */
export function countExact(hash: string, file: string[]): number {
  return countHashes(file).get(hash) ?? 0;
}

export function hashOf(text: string): string {
  return crc32(text.trimEnd()).toString(36);
}
