// The catalog says where each record is in its file, and which keys it has. With it, `status` parses only the records
// that it needs, and checks no signature twice. It is a cache: the log files alone are the truth.
import { statSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { crc32 } from 'node:zlib';
import type { StoredRecord } from '../schema/record.js';
import { logFiles, type Project } from '../state/project.js';
import { readBlocks, splitLines } from '../util/blocks.js';
import { readIfPresent } from '../util/files.js';
import { openSealed, seal } from '../util/sealed.js';
import { keysOf } from './keys.js';
import { contentIdsOf, type Line, readLine, toEvidence, type Unreadable } from './line.js';

interface UnreadableLine extends Unreadable {
  offset: number;
  /** The time of the next record in the file. This line cannot have been written later. */
  nextRecordTime: string | null;
}

/** The catalog's entry for one log file. */
export interface FileIndex {
  /** The file's size, times and inode. While they stay the same, the file is not read again. */
  stamp: string;
  modified: string;
  /** The length and the CRC-32 of what has been indexed. */
  size: number;
  crc: number;
  /** Three numbers for each record. `positionOf` reads them. */
  positions: Float64Array;
  /** Pairs of a key's CRC-32 and the number of a record that has that key. */
  keys: Uint32Array;
  /** For each record, 1 once its signature has been found to be right. */
  verified: Uint8Array;
  unreadable: UnreadableLine[];
  /** The ids of the last review's content, for a damaged line that is appended later. */
  lastContentIds: string[];
}

const cacheName = 'catalog.bin';
// Another version of Node may not read what this one serialised. Raise the number when the keys or fields change.
const cacheFormat = crc32(`7 ${process.versions.v8}`);

export type Catalog = Map<string, FileIndex>;

/** The index of each log file, by its path from the project's folder. `validated` has records by their line's text. */
export function openCatalog(project: Project, validated = new Map<string, StoredRecord>()): Catalog {
  const read = (text: string): Line => {
    const record = validated.get(text);
    return record ? { kind: 'record', record } : readLine(text);
  };
  const cached = loadCatalog(project);
  const catalog = new Map<string, FileIndex>();
  let hasChanged = false;
  for (const file of logFiles(project)) {
    const name = relative(project.folder, file);
    const index = refresh(file, cached.get(name), read);
    catalog.set(name, index);
    hasChanged ||= index !== cached.get(name);
  }
  if (hasChanged) saveCatalog(project, catalog);
  return catalog;
}

export function countRecords({ positions }: FileIndex): number {
  return positions.length / 3;
}

/** Where a record is in its file, in bytes, and its time in milliseconds. */
export function positionOf({ positions }: FileIndex, number: number): { offset: number; length: number; time: number } {
  const [offset = 0, length = 0, time = 0] = positions.subarray(3 * number, 3 * number + 3);
  return { offset, length, time };
}

/** The numbers of the records that have a key with one of these checksums. */
export function findByChecksums({ keys }: FileIndex, checksums: Set<number>): Set<number> {
  const numbers = new Set<number>();
  for (let at = 0; at < keys.length; at += 2)
    if (checksums.has(keys[at] as number)) numbers.add(keys[at + 1] as number);
  return numbers;
}

export function addChecksums({ keys }: FileIndex, checksums: Set<number>): void {
  for (let at = 0; at < keys.length; at += 2) checksums.add(keys[at] as number);
}

function refresh(file: string, cached: FileIndex | undefined, read: (text: string) => Line): FileIndex {
  const stats = statSync(file, { bigint: true });
  const stamp = [stats.size, stats.mtimeNs, stats.ctimeNs, stats.ino].join();
  if (cached?.stamp === stamp) return cached;

  const index = indexNewLines(file, cached && wasOnlyAppendedTo(file, cached) ? cached : emptyIndex(), read);
  // File times are coarse, so a file that was just written could change again and keep its stamp.
  const isStampReliable = Date.now() - Number(stats.ctimeMs) > 20;
  return { ...index, stamp: isStampReliable ? stamp : '', modified: new Date(Number(stats.mtimeMs)).toISOString() };
}

function indexNewLines(file: string, known: FileIndex, read: (text: string) => Line): FileIndex {
  const positions: number[] = [];
  const keys: number[] = [];
  const { unreadable } = known;
  let { size, crc, lastContentIds } = known;
  let recordNumber = countRecords(known);
  let undated = unreadable.filter(({ nextRecordTime }) => nextRecordTime === null);

  for (const block of readBlocks(file, size)) {
    for (const { offset, length, text } of splitLines(block, size)) {
      const line = read(text);
      if (line.kind === 'foreign') continue;
      if (line.kind !== 'record') {
        // A damaged line that names no content is taken to be about the same content as the review before it.
        const contentIds = line.kind === 'damaged' && line.contentIds.length === 0 ? lastContentIds : line.contentIds;
        const entry = { ...line, contentIds, offset, nextRecordTime: null };
        unreadable.push(entry);
        undated.push(entry);
        continue;
      }

      const { record } = line;
      for (const key of new Set(keysOf(toEvidence(record)))) keys.push(crc32(key), recordNumber);
      positions.push(offset, length, Date.parse(record.timestamp) || 0);
      recordNumber++;
      for (const entry of undated) entry.nextRecordTime = record.timestamp;
      undated = [];
      if (contentIdsOf(record).length > 0) lastContentIds = contentIdsOf(record);
    }
    size += block.length;
    crc = crc32(block, crc);
  }
  return {
    ...known,
    size,
    crc,
    positions: concat(new Float64Array(known.positions.length + positions.length), known.positions, positions),
    keys: concat(new Uint32Array(known.keys.length + keys.length), known.keys, keys),
    verified: concat(new Uint8Array(recordNumber), known.verified, []),
    unreadable,
    lastContentIds,
  };
}

function wasOnlyAppendedTo(file: string, cached: FileIndex): boolean {
  let bytesLeft = cached.size;
  let crc = 0;
  let lastByte = 0;
  for (const block of readBlocks(file, 0)) {
    const indexed = block.subarray(0, bytesLeft);
    bytesLeft -= indexed.length;
    crc = crc32(indexed, crc);
    lastByte = indexed.at(-1) ?? lastByte;
    if (bytesLeft === 0) break;
  }
  // A last line with no line end may have been continued since, so then the whole file is read again.
  return bytesLeft === 0 && crc === cached.crc && lastByte === 0x0a;
}

function emptyIndex(): FileIndex {
  const positions = new Float64Array();
  return {
    stamp: '',
    modified: '',
    size: 0,
    crc: 0,
    positions,
    keys: new Uint32Array(),
    verified: new Uint8Array(),
    unreadable: [],
    lastContentIds: [],
  };
}

function concat<List extends Float64Array | Uint32Array | Uint8Array>(
  target: List,
  first: List,
  second: number[],
): List {
  target.set(first);
  target.set(second, first.length);
  return target;
}

function loadCatalog({ folder }: Project): Catalog {
  const body = openSealed(readIfPresent(join(folder, cacheName)), cacheFormat);
  return body ? deserialize(body) : new Map();
}

export function saveCatalog({ folder }: Project, catalog: Catalog): void {
  try {
    writeFileSync(join(folder, cacheName), seal(serialize(catalog), cacheFormat), { mode: 0o600 });
  } catch {
    // A full or read-only disk costs only the time to read the log again.
  }
}
