import { closeSync, openSync, readSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { crc32 } from 'node:zlib';
import type { RecordedReview } from '../schema/evidence.js';
import { byTime, identityOf, isGated, type StoredRecord } from '../schema/record.js';
import { logFile, type Project, sharedFileName } from '../state/project.js';
import { sum } from '../util/collections.js';
import {
  addChecksums,
  type Catalog,
  countRecords,
  type FileIndex,
  findByChecksums,
  openCatalog,
  positionOf,
  saveCatalog,
} from './catalog.js';
import { isOlderThan, listUnreadable, type UnreadableInLog } from './damage.js';
import { compareFullness, fullnessOf } from './fullness.js';
import { keys, keysOf } from './keys.js';
import { toEvidence } from './line.js';
import { hasFalseSignature, withoutSignature } from './signature.js';
import { readUnfinished } from './unfinished.js';

/** What the gate reads of a record, with the line that it came from. */
export interface Logged extends RecordedReview {
  stored: StoredRecord;
  /** Relative to the project's folder. */
  file: string;
  /** Set if an unreadable line has taken its coverage away. */
  voidedBy?: UnreadableInLog['kind'];
  /** The name under which the config lists the key that signed it. `applyTrust` sets this. */
  signer?: string;
}

/** A project's records as they were when it was opened. */
export interface Log {
  /** The records that have any of the keys, oldest first. With `newest`, only that many of the newest. */
  find: (keys: string[], newest?: number) => Logged[];
  /** A quick check that reads no record. It can be wrong, but only by saying yes. */
  mayHave: (key: string) => boolean;
  /** Whether any review has reported a finding. */
  hasFindings: () => boolean;
  /** Every record of one file, or of all files, oldest first. */
  all: (file?: string) => Logged[];
  /** How many records each file has. */
  counts: Record<string, number>;
  /** The records that were added since the log had these counts, oldest first. */
  since: (counts: Record<string, number>) => Logged[];
  /** Changes whenever a record is added. */
  stamp: string;
  unreadable: UnreadableInLog[];
}

// Names one record: its file, and its number in that file.
interface Address {
  file: string;
  index: FileIndex;
  number: number;
}

/** Whether the gate reads this record. It does not read a consult or an advisory challenge. */
export function countsForGate({ stored, dismissal }: Logged): boolean {
  return isGated(stored) || dismissal !== null;
}

/** Whether the record came from another machine. */
export function isShared({ file }: Logged): boolean {
  return basename(file) === sharedFileName;
}

/**
 * `judged` has the tree and the change key of the content that is being judged. An unreadable line about that content
 * voids every older review, and not only those of the same content, because several could together cover it.
 */
export function openLog(project: Project, judged: string[] = []): Log {
  const proposed = (project.proposed ?? []).map((record) => ({ folder: project.folder, record }));
  // These are read first. A run appends its record before it removes them, so no finding is missed in between.
  const unfinished = [...readUnfinished(project), ...proposed].map(({ folder, record }): Logged => {
    const file = relative(project.folder, logFile({ ...project, folder }, record.review.branch));
    return { ...toEvidence(record), stored: record, file };
  });
  const catalog = openCatalog(project);
  const unreadable = listUnreadable(catalog);
  const load = createLoader(project, catalog, unreadable, judged);

  const find = (wantedKeys: string[], newest = Number.POSITIVE_INFINITY): Logged[] => {
    if (wantedKeys.length === 0) return [];
    const checksums = new Set(wantedKeys.map((key) => crc32(key)));
    const addresses: Address[] = [];
    for (const [file, index] of catalog) {
      for (const number of findByChecksums(index, checksums)) addresses.push({ file, index, number });
    }
    if (addresses.length > newest) addresses.sort((a, b) => timeOf(a) - timeOf(b));
    // Two keys can have the same checksum.
    const wanted = new Set(wantedKeys);
    const candidates = [...load(addresses.slice(-newest)), ...unfinished];
    return sortAndDeduplicate(candidates.filter((record) => keysOf(record).some((key) => wanted.has(key)))).slice(
      -newest,
    );
  };

  const counts = Object.fromEntries([...catalog].map(([file, index]) => [file, countRecords(index)]));
  const list = (isWanted: (file: string) => boolean, skipped: Record<string, number>): Logged[] => {
    const addresses: Address[] = [];
    for (const [file, index] of catalog) {
      for (let number = skipped[file] ?? 0; isWanted(file) && number < countRecords(index); number++)
        addresses.push({ file, index, number });
    }
    return sortAndDeduplicate([...load(addresses), ...unfinished.filter(({ file }) => isWanted(file))]);
  };
  const all = (only?: string): Logged[] => list((file) => only === undefined || basename(file) === basename(only), {});
  const since = (earlier: Record<string, number>): Logged[] => list(() => true, earlier);

  const size = sum([...catalog.values()], (index) => index.size);
  const stamp = [size, ...unfinished.map(({ id }) => id)].join();
  const anyFinding = new Set([crc32(keys.anyFinding)]);
  const hasFindings = (): boolean =>
    unfinished.length > 0 || [...catalog.values()].some((index) => findByChecksums(index, anyFinding).size > 0);
  return { find, all, counts, since, hasFindings, mayHave: createKeyFilter(catalog, unfinished), stamp, unreadable };
}

// Each record is parsed once, and is the same object every time.
function createLoader(
  project: Project,
  catalog: Catalog,
  unreadable: UnreadableInLog[],
  judged: string[],
): (addresses: Address[]) => Logged[] {
  const loaded = new Map<string, Logged>();
  const linesByName = Map.groupBy(
    unreadable.flatMap((line) => line.contentIds.map((name) => ({ name, line }))),
    ({ name }) => name,
  );

  // Checking a signature takes longer than all the rest, and most of a team's records are never used on this machine.
  let hasNewlyVerified = false;
  const dropFalseSignature = (record: StoredRecord, { index, number }: Address): StoredRecord => {
    if (record.review.signature === undefined || index.verified[number] === 1) return record;
    if (hasFalseSignature(record)) return withoutSignature(record);
    index.verified[number] = 1;
    hasNewlyVerified = true;
    return record;
  };

  const read = (descriptor: number, address: Address): Logged => {
    const { file, index, number } = address;
    const { offset, length } = positionOf(index, number);
    const bytes = Buffer.allocUnsafe(length);
    readSync(descriptor, bytes, 0, length, offset);
    // The catalog has validated these bytes.
    const stored = dropFalseSignature(JSON.parse(bytes.toString().trim()), address);
    const record: Logged = { ...toEvidence(stored), stored, file };
    const sameContent = [record.tree, record.changeKey, ...judged].flatMap((name) => linesByName.get(name ?? '') ?? []);
    const voiding = sameContent.find(({ line }) => isOlderThan(line, stored, file, offset));
    return voiding ? { ...record, covered: false, voidedBy: voiding.line.kind } : record;
  };

  return (addresses) => {
    const records: Logged[] = [];
    for (const [file, inFile] of Map.groupBy(addresses, (address) => address.file)) {
      const descriptor = openSync(join(project.folder, file), 'r');
      try {
        for (const address of inFile) {
          const name = `${address.number} ${file}`;
          const record = loaded.get(name) ?? read(descriptor, address);
          loaded.set(name, record);
          records.push(record);
        }
      } finally {
        closeSync(descriptor);
      }
    }
    if (hasNewlyVerified) saveCatalog(project, catalog);
    hasNewlyVerified = false;
    return records;
  };
}

// The checksums are collected on first use, because most commands never ask.
function createKeyFilter(catalog: Catalog, unfinished: Logged[]): (key: string) => boolean {
  let checksums: Set<number> | undefined;
  const collect = (): Set<number> => {
    const all = new Set(unfinished.flatMap(keysOf).map((key) => crc32(key)));
    for (const index of catalog.values()) addChecksums(index, all);
    return all;
  };
  return (key) => {
    checksums ??= collect();
    return checksums.has(crc32(key));
  };
}

function timeOf({ index, number }: Address): number {
  return positionOf(index, number).time;
}

// A record can be in the log twice: as we wrote it, and as `sync` brought it. We keep our own, or else the fuller.
function sortAndDeduplicate(records: Logged[]): Logged[] {
  const bestFirst = (a: Logged, b: Logged): number =>
    Number(isShared(a)) - Number(isShared(b)) || compareFullness(fullnessOf(b.stored), fullnessOf(a.stored));
  const copies = [...Map.groupBy(records, ({ stored }) => identityOf(stored)).values()];
  return copies.map((group) => group.sort(bestFirst)[0] as Logged).sort((a, b) => byTime(a.stored, b.stored));
}
