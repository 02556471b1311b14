import { closeSync, openSync, readSync } from 'node:fs';
import { basename, join } from 'node:path';
import { crc32 } from 'node:zlib';
import type { RecordedReview } from '../schema/evidence.js';
import { byTime, isGated, type StoredRecord } from '../schema/record.js';
import { type Project, sharedFileName } from '../state/project.js';
import { groupBy, sum, uniqueBy } from '../util/collections.js';
import { type FileIndex, openCatalog } from './catalog.js';
import { keysOf } from './keys.js';
import { toEvidence, type Unreadable } from './line.js';

/** What the gate reads of a record, with the line that it came from. */
export interface Logged extends RecordedReview {
  stored: StoredRecord;
  /** Relative to the project's folder. */
  file: string;
  /** Set where a line that cannot be read has taken its coverage away. */
  voidedBy?: Unreadable['kind'];
}

/** Whether the gate reads this record. It does not read a consult or an advisory challenge. */
export function countsForGate({ stored, dismissal }: Logged): boolean {
  return isGated(stored) || dismissal !== null;
}

/** A project's records as they were when it was opened. */
export interface Log {
  /** The records that have any of the keys, oldest first. `newest` keeps only that many. */
  find: (keys: string[], newest?: number) => Logged[];
  has: (key: string) => boolean;
  /** Every record of one file, or of all, oldest first. */
  all: (file?: string) => Logged[];
  /** Grows with every line. */
  bytes: number;
  unreadable: (Unreadable & { place: string })[];
}

interface Place {
  file: string;
  shelf: FileIndex;
  number: number;
}

/** `content` names what is being judged. An unreadable line about it voids every review that did not know of that line. */
export function openLog(project: Project, content: string[] = []): Log {
  const shelves = [...openCatalog(project)];
  const unreadable = shelves.flatMap(([file, shelf]) =>
    shelf.unreadable.map((line) => {
      // Received records are not in the order of their times.
      const isOrdered = basename(file) !== sharedFileName;
      return {
        ...line,
        file,
        isOrdered,
        before: line.dated ?? ((isOrdered && line.before) || shelf.modified),
        place: `${file}, byte ${line.offset}`,
      };
    }),
  );
  const byName = groupBy(
    unreadable.flatMap((line) => line.names.map((name) => ({ name, line }))),
    ({ name }) => name,
  );
  const loaded = new Map<string, Logged>();

  const findVoiding = ({ review, timestamp }: StoredRecord, file: string, offset: number): Unreadable | undefined =>
    [review.change?.tree ?? '', review.change_key ?? '', ...content]
      .flatMap((name) => byName.get(name) ?? [])
      .find(({ line }) => {
        if (line.file === file && line.isOrdered) return offset < line.offset;
        // Format 1 does not say what it knew.
        return review.format === 2 ? !review.knew_of.includes(line.id) : timestamp < line.before;
      })?.line;

  const load = (places: Place[]): Logged[] =>
    [...groupBy(places, ({ file }) => file)].flatMap(([file, inFile]) => {
      const descriptor = openSync(join(project.folder, file), 'r');
      try {
        return inFile.map(({ shelf, number }) => {
          const [offset = 0, length = 0] = shelf.places.subarray(3 * number, 3 * number + 2);
          const known = loaded.get(`${number} ${file}`);
          if (known) return known;
          const bytes = Buffer.allocUnsafe(length);
          readSync(descriptor, bytes, 0, length, offset);
          // The catalog has validated these bytes.
          const stored = JSON.parse(bytes.toString().trim()) as StoredRecord;
          const voidedBy = findVoiding(stored, file, offset)?.kind;
          const record = { ...toEvidence(stored), stored, file, ...(voidedBy && { covered: false, voidedBy }) };
          loaded.set(`${number} ${file}`, record);
          return record;
        });
      } finally {
        closeSync(descriptor);
      }
    });

  const locate = (keys: string[]): Place[] => {
    const codes = new Set(keys.map((key) => crc32(key)));
    return (keys.length === 0 ? [] : shelves).flatMap(([file, shelf]) => {
      const numbers = new Set<number>();
      for (let index = 0; index < shelf.keys.length; index += 2) {
        if (codes.has(shelf.keys[index] as number)) numbers.add(shelf.keys[index + 1] as number);
      }
      return [...numbers].map((number) => ({ file, shelf, number }));
    });
  };

  const find = (keys: string[], newest = Number.POSITIVE_INFINITY): Logged[] => {
    const wanted = new Set(keys);
    const places = locate(keys);
    const timeOf = ({ shelf, number }: Place): number => shelf.places[3 * number + 2] as number;
    const chosen = places.length > newest ? places.sort((a, b) => timeOf(a) - timeOf(b)).slice(-newest) : places;
    return inOrder(load(chosen).filter((record) => keysOf(record).some((key) => wanted.has(key))));
  };

  const all = (only?: string): Logged[] => {
    const chosen = shelves.filter(([file]) => only === undefined || basename(file) === basename(only));
    return inOrder(
      load(
        chosen.flatMap(([file, shelf]) =>
          Array.from({ length: shelf.places.length / 3 }, (_, number) => ({ file, shelf, number })),
        ),
      ),
    );
  };

  return { find, all, has: (key) => locate([key]).length > 0, bytes: sum(shelves, ([, { size }]) => size), unreadable };
}

// A record can be there twice, once as `sync` brought it. The copy with the most words counts.
function inOrder(records: Logged[]): Logged[] {
  const wordsIn = ({ stored: { review } }: Logged): number =>
    Number(Boolean(review.message)) +
    review.findings.flatMap((finding) => [finding, ...(finding.also ?? [])]).filter(({ body }) => body).length;
  return uniqueBy(
    records.sort((a, b) => byTime(a.stored, b.stored) || wordsIn(b) - wordsIn(a)),
    ({ id }) => id,
  );
}
