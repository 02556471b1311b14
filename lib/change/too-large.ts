import { blobOf } from '../git/blobs.js';
import type { Entry, FileVersion } from '../schema/change.js';
import { Problem } from '../schema/reasons.js';
import { sum } from '../util/collections.js';
import { formatBytes, nameSome } from '../util/words.js';

interface Share {
  path: string;
  bytes: number;
}

/** Refuses a change that the files' sizes rule out, so that git is not asked to compare them. */
export function refuseBySizes(
  entries: Entry[],
  sizeOf: (path: string, version: FileVersion) => number,
  maxBytes: number,
): void {
  const before = new Set(entries.map(({ from }) => blobOf(from)));
  const after = new Set(entries.map(({ to }) => blobOf(to)));
  const hugeFiles: Share[] = [];
  const growths: Share[] = [];
  for (const { path, from, to } of entries) {
    // A file that was only moved or copied costs nothing.
    const oldSize = after.has(blobOf(from)) ? 0 : sizeOf(path, from);
    const newSize = before.has(blobOf(to)) ? 0 : sizeOf(path, to);
    if (Math.max(oldSize, newSize) > 4 * maxBytes) hugeFiles.push({ path, bytes: Math.max(oldSize, newSize) });
    growths.push({ path, bytes: Math.abs(newSize - oldSize) });
  }
  if (hugeFiles.length > 0) throw tooLarge(hugeFiles, maxBytes);
  const growth = sum(entries, ({ path, from, to }) => sizeOf(path, to) - sizeOf(path, from));
  // Less than this may still fit, once embedded images and the like are left out.
  if (Math.abs(growth) > 4 * maxBytes) throw tooLarge(growths, maxBytes);
}

/** `shares` says how much each file adds to the diff. */
export function tooLarge(shares: Share[], maxBytes: number): Problem {
  const largest = shares.filter(({ bytes }) => bytes > 0).sort((a, b) => b.bytes - a.bytes);
  const names = largest.map(({ path, bytes }) => `${path} (${formatBytes(bytes)})`);
  return new Problem(
    'too_large',
    `The change passes the limit of ${formatBytes(maxBytes)} of diff. The largest files are ${nameSome(names, 5)}.`,
  );
}
