import { crc32 } from 'node:zlib';
import type { Entry, FileVersion } from '../schema/record.js';

const modulus = 2 ** 48;

/**
 * A number for a change such that the numbers of consecutive changes add up to that of their sum.
 * It only steers searches: a collision can lose a chain or misname a gap, and cannot make one.
 */
export function fingerprint(entries: Entry[]): number {
  return entries.reduce((total, { path, from, to }) => shift(total, weigh(path, to) - weigh(path, from)), 0);
}

export function shift(position: number, by: number): number {
  return (position + by + modulus) % modulus;
}

function weigh(path: string, side: FileVersion): number {
  if (side === '') return 0;
  const named = crc32(side.slice(0, 6) + path);
  // The product ties the blob to its path, which a sum of the two would not.
  return (
    (Math.imul(Number.parseInt(side.slice(7, 15), 16) ^ named, named | 1) >>> 0) * 2 ** 16 +
    (crc32(side, named) & 0xffff)
  );
}
