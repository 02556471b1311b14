import { statSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { crc32 } from 'node:zlib';
import { logFiles, type Project } from '../state/project.js';
import { readBlocks, splitLines } from '../util/blocks.js';
import { readIfPresent } from '../util/files.js';
import { openSealed, seal } from '../util/sealed.js';
import { keysOf } from './keys.js';
import { namesOf, readLine, toEvidence, type Unreadable } from './line.js';

interface UnreadableLine extends Unreadable {
  offset: number;
  /** The time of the next record in the file, which this line cannot be later than. */
  before: string | null;
}

/** What one log file holds and where. It is a cache: the file alone is the truth. */
export interface FileIndex {
  stamp: string;
  modified: string;
  size: number;
  crc: number;
  /** For each record: its offset, its length and its time in milliseconds. */
  places: Float64Array;
  /** Pairs of a key's CRC-32 and a record's number. */
  keys: Uint32Array;
  unreadable: UnreadableLine[];
  /** The names of the last review, for a damaged line that has none of its own. */
  lastNames: string[];
}

// Another Node may not read what this one serialised, and another layout must not be trusted.
const format = crc32(`2 ${process.versions.v8}`);

/** Reads only what was appended since the last call, after checking that the rest is unchanged. */
export function openCatalog(project: Project): Map<string, FileIndex> {
  const cacheFile = join(project.folder, 'catalog.bin');
  const cached = loadCache(cacheFile);
  const names = logFiles(project).map((file) => relative(project.folder, file));
  const shelves = new Map(names.map((name) => [name, refresh(join(project.folder, name), cached.get(name))]));
  if ([...shelves].some(([name, shelf]) => shelf !== cached.get(name))) saveCache(cacheFile, shelves);
  return shelves;
}

function refresh(file: string, cached: FileIndex | undefined): FileIndex {
  const stats = statSync(file, { bigint: true });
  const stamp = [stats.size, stats.mtimeNs, stats.ctimeNs, stats.ino].join();
  if (cached?.stamp === stamp) return cached;

  const kept = cached && isUnchanged(file, cached) ? cached : undefined;
  let [size, crc] = [kept?.size ?? 0, kept?.crc ?? 0];
  const places: number[] = [];
  const keys: number[] = [];
  const unreadable = kept?.unreadable ?? [];
  let undated = unreadable.filter(({ before }) => before === null);
  let lastNames = kept?.lastNames ?? [];
  const lines = function* () {
    for (const block of readBlocks(file, size)) {
      yield* splitLines(block, size);
      [size, crc] = [size + block.length, crc32(block, crc)];
    }
  };
  for (const { offset, length, text } of lines()) {
    const line = readLine(text);
    if (line.kind === 'damaged' || line.kind === 'newer') {
      const found = {
        ...line,
        offset,
        names: line.names.length > 0 || line.kind === 'newer' ? line.names : lastNames,
        before: null,
      };
      unreadable.push(found);
      undated.push(found);
    }
    if (line.kind !== 'record') continue;
    const { timestamp } = line.record;
    for (const key of new Set(keysOf(toEvidence(line.record))))
      keys.push(crc32(key), ((kept?.places.length ?? 0) + places.length) / 3);
    places.push(offset, length, Date.parse(timestamp) || 0);
    for (const found of undated) found.before = timestamp;
    undated = [];
    const names = namesOf(line.record);
    if (names.length > 0) lastNames = names;
  }
  return {
    // File times are coarse: a file this fresh could be changed again without changing its stamp.
    stamp: Date.now() - Number(stats.ctimeMs) > 20 ? stamp : '',
    modified: new Date(Number(stats.mtimeMs)).toISOString(),
    size,
    crc,
    places: extend(new Float64Array((kept?.places.length ?? 0) + places.length), kept?.places, places),
    keys: extend(new Uint32Array((kept?.keys.length ?? 0) + keys.length), kept?.keys, keys),
    unreadable,
    lastNames,
  };
}

// A torn last line may have been continued, so it is read again with all the rest.
function isUnchanged(file: string, cached: FileIndex): boolean {
  let [left, crc, last] = [cached.size, 0, 0];
  for (const block of readBlocks(file, 0)) {
    const known = block.subarray(0, left);
    [left, crc, last] = [left - known.length, crc32(known, crc), known.at(-1) ?? last];
    if (left === 0) break;
  }
  return left === 0 && crc === cached.crc && last === 0x0a;
}

function extend<List extends Float64Array | Uint32Array>(list: List, kept: List | undefined, added: number[]): List {
  list.set(kept ?? []);
  list.set(added, kept?.length);
  return list;
}

function loadCache(file: string): Map<string, FileIndex> {
  const body = openSealed(readIfPresent(file), format);
  return body ? deserialize(body) : new Map();
}

function saveCache(file: string, shelves: Map<string, FileIndex>): void {
  try {
    writeFileSync(file, seal(serialize(shelves), format), { mode: 0o600 });
  } catch {
    // A full or read-only disk costs only the time to read the log again.
  }
}
