import { crc32 } from 'node:zlib';
import type { Anchor } from '../schema/record.js';
import { groupBy } from '../util/collections.js';
import { digest } from '../util/digest.js';

const distinctLength = 8;
const mostLines = 200;

/** Describes lines by their hashes, so that they are found again after they move and no source is stored. */
export function createAnchor(
  file: string[],
  baseFile: string[],
  start: number | null,
  end: number | null,
): Anchor | null {
  if (start === null) return null;
  const lines = file.slice(start - 1, Math.min(end ?? start, start - 1 + mostLines));
  const substance = lines.join('').replace(/\s/g, '').length;
  if (substance === 0) return null;
  const anchor = { first: crc32(lines[0] as string), hash: digest(lines), lines: lines.length };
  const copies = locate(anchor, file).length;
  return { ...anchor, copies, distinct: substance >= distinctLength && copies > locate(anchor, baseFile).length };
}

// Many anchors are looked up in one file.
const indexes = new WeakMap<string[], Map<number, number[]>>();

/** The line numbers at which the anchor's lines stand in a file. */
export function locate(anchor: Pick<Anchor, 'first' | 'hash' | 'lines'> | null, file: string[]): number[] {
  if (anchor === null) return [];
  let index = indexes.get(file);
  if (!index) {
    index = groupBy(file.keys(), (line) => crc32(file[line] as string));
    indexes.set(file, index);
  }
  const starts = index.get(anchor.first) ?? [];
  return starts.filter((line) => digest(file.slice(line, line + anchor.lines)) === anchor.hash).map((line) => line + 1);
}
