import { closeSync, openSync, readSync } from 'node:fs';
import { basename, join } from 'node:path';
import { crc32 } from 'node:zlib';
import { byTime, type LogRecord } from '../schema/record.js';
import { groupBy } from '../util/collections.js';
import { openCatalog, type Shelf } from './catalog.js';
import { keysOf } from './keys.js';
import { type Project, sharedFile } from './project.js';

/** A project's records as they were when it was opened. */
export interface Log {
  /** The records that have any of the keys, oldest first. `newest` keeps only that many. */
  find: (keys: string[], newest?: number) => LogRecord[];
  /** Every record of one file, or of all, oldest first. */
  all: (file?: string) => LogRecord[];
  /** "file:byte" of each damaged line. */
  damage: string[];
}

interface Place {
  file: string;
  shelf: Shelf;
  number: number;
}

/** Records whose coverage a damaged line voids come back as not covering. `content` names what is being judged. */
export function openLog(project: Project, content: string[] = []): Log {
  const shelves = [...openCatalog(project)];
  const damage = shelves.flatMap(([file, shelf]) => {
    // Received records are not in the order of their times.
    const isOrdered = join(project.folder, file) !== sharedFile(project);
    return shelf.damage.map((found) => ({ ...found, file, before: (isOrdered && found.before) || shelf.modified }));
  });
  const damageByName = groupBy(
    damage.flatMap((found) => found.names.map((name) => ({ name, found }))),
    ({ name }) => name,
  );
  const loaded = new Map<string, LogRecord>();

  const isVoid = (record: LogRecord, file: string, offset: number): boolean =>
    [record.review.change?.tree ?? '', record.review.change_key ?? '', ...content]
      .flatMap((name) => damageByName.get(name) ?? [])
      .some(({ found }) =>
        found.file === file && !found.dated ? offset < found.offset : record.timestamp < (found.dated ?? found.before),
      );

  const load = (places: Place[]): LogRecord[] =>
    [...groupBy(places, ({ file }) => file)].flatMap(([file, inFile]) => {
      const descriptor = openSync(join(project.folder, file), 'r');
      try {
        return inFile.map(({ shelf, number }) => {
          const [offset = 0, length = 0] = shelf.places.subarray(3 * number, 3 * number + 2);
          let record = loaded.get(`${number} ${file}`);
          if (record) return record;
          const bytes = Buffer.allocUnsafe(length);
          readSync(descriptor, bytes, 0, length, offset);
          // The catalog has validated these bytes.
          record = JSON.parse(bytes.toString().trim()) as LogRecord;
          if (isVoid(record, file, offset)) Object.assign(record.review, { answered: false, covered: false });
          loaded.set(`${number} ${file}`, record);
          return record;
        });
      } finally {
        closeSync(descriptor);
      }
    });

  const find = (keys: string[], newest = Number.POSITIVE_INFINITY): LogRecord[] => {
    const wanted = new Set(keys);
    const codes = new Set(keys.map((key) => crc32(key)));
    const places = shelves.flatMap(([file, shelf]) => {
      const numbers = new Set<number>();
      for (let index = 0; index < shelf.keys.length; index += 2) {
        if (codes.has(shelf.keys[index] as number)) numbers.add(shelf.keys[index + 1] as number);
      }
      return [...numbers].map((number) => ({ file, shelf, number }));
    });
    const timeOf = ({ shelf, number }: Place): number => shelf.places[3 * number + 2] as number;
    const chosen = places.length > newest ? places.sort((a, b) => timeOf(a) - timeOf(b)).slice(-newest) : places;
    return load(chosen)
      .filter((record) => keysOf(record).some((key) => wanted.has(key)))
      .sort(byTime);
  };

  const all = (only?: string): LogRecord[] => {
    const chosen = shelves.filter(([file]) => only === undefined || basename(file) === basename(only));
    return load(
      chosen.flatMap(([file, shelf]) =>
        Array.from({ length: shelf.places.length / 3 }, (_, number) => ({ file, shelf, number })),
      ),
    ).sort(byTime);
  };

  return { find, all, damage: damage.map(({ file, offset }) => `${file}, byte ${offset}`) };
}
