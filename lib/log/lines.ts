import { closeSync, openSync, readSync } from 'node:fs';
import { type LogRecord, type Review, recordSchema } from '../schema/record.js';
import { digest } from '../util/digest.js';
import { parseJson } from '../util/json.js';

export type Line =
  | { kind: 'record'; record: LogRecord }
  | { kind: 'foreign' }
  /** `names` holds the trees and change keys that can still be read in it. */
  | { kind: 'damaged'; names: string[]; before?: string };

/** Keys are sorted for the digest, so a tool that reorders or reformats the JSON does no harm. */
export function checksumOf({ checksum: _, ...review }: Omit<Review, 'checksum'> & { checksum?: string }): string {
  return digest(sortKeys(review));
}

/** Tells our records from other tools' lines. Whatever may have been one of ours counts as damage. */
export function readLine(text: string): Line {
  const line = text.trim();
  if (line === '') return { kind: 'foreign' };
  const value = parseJson(line);
  const record = recordSchema.safeParse(value).data;
  if (record && record.review.checksum === checksumOf((value as LogRecord).review))
    return { kind: 'record', record: value as LogRecord };

  // Two markers, far apart, so that damage to one leaves the other.
  const looksOurs = /"review":\s*\{|"change_key"|"patch_key"/.test(line);
  const isOthers = typeof value === 'object' || /^\{\s*"skill":\s*"(?!codex-)[\w-]{4,}"/.test(line);
  if (isOthers && !looksOurs) return { kind: 'foreign' };
  const names = [...line.matchAll(/"(?:\w*wtree|change_key)":\s*"([0-9a-f]{32,64})"/g)].map(
    (match) => match[1] as string,
  );
  return { kind: 'damaged', names, before: /^\{"damaged_on_remote".*"before":"([^"]+)"\}$/.exec(line)?.[1] };
}

/** What a damaged line voids when it comes after this record and names nothing itself. */
export function namesOf({ review }: LogRecord): string[] {
  return review.change && review.change_key ? [review.change.tree, review.change_key] : [];
}

/** A file from `start` on, in blocks of whole lines. A block is valid only until the next is taken. */
export function* readBlocks(file: string, start: number): Generator<Buffer> {
  const descriptor = openSync(file, 'r');
  try {
    let buffer = Buffer.allocUnsafe(256 * 1024);
    for (let position = start; ; ) {
      const read = readSync(descriptor, buffer, 0, buffer.length, position);
      if (read === 0) return;
      const end = read < buffer.length ? read : buffer.lastIndexOf('\n') + 1;
      if (end === 0) buffer = Buffer.allocUnsafe(2 * buffer.length);
      else yield buffer.subarray(0, end);
      position += end;
      if (read < buffer.length && end > 0) return;
    }
  } finally {
    closeSync(descriptor);
  }
}

/** Each line of a block with its place, where the block begins at `start`. */
export function* splitLines(bytes: Buffer, start = 0): Generator<{ offset: number; length: number; text: string }> {
  for (let offset = 0; offset < bytes.length; ) {
    const newline = bytes.indexOf('\n', offset);
    const end = newline < 0 ? bytes.length : newline;
    yield { offset: start + offset, length: end - offset, text: bytes.toString('utf8', offset, end) };
    offset = end + 1;
  }
}

function sortKeys(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(sortKeys);
  const fields = value as Record<string, unknown>;
  const sorted: Record<string, unknown> = {};
  for (const key of Object.keys(fields).sort()) sorted[key] = sortKeys(fields[key]);
  return sorted;
}
