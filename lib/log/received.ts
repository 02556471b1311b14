import type { StoredRecord } from '../schema/record.js';
import { splitLines } from '../util/blocks.js';
import { type Marker, namesOf, readLine } from './line.js';

export interface Received {
  records: StoredRecord[];
  /** To store in place of the lines that cannot be read. They void what those would void. */
  markers: Marker[];
  /** How many lines were written by a later release, and how many others are no record. */
  newer: number;
  rejected: number;
}

/** Reads what a remote holds. A line that may have been a FAIL must not simply be dropped. */
export function readBatches(batches: Buffer[], now: string): Received {
  const received: Received = { records: [], markers: [], newer: 0, rejected: 0 };
  for (const { text } of batches.flatMap((batch) => [...splitLines(batch)]).filter(({ text }) => text.trim())) {
    const line = readLine(text);
    if (line.kind === 'record') received.records.push(line.record);
    else received[line.kind === 'newer' ? 'newer' : 'rejected']++;
    if (line.kind === 'record' || line.kind === 'foreign') continue;
    const last = received.records.at(-1);
    const written = /"timestamp":"(\d{4}-[\d-]+T[\d:.]+Z)"/.exec(text)?.[1] ?? now;
    for (const name of new Set(
      line.names.length > 0 || !last || line.kind === 'newer' ? line.names.slice(0, 16) : namesOf(last),
    )) {
      received.markers.push({
        [`${line.kind}_on_remote`]: line.id,
        change_key: name,
        before: written < now ? written : now,
      });
    }
  }
  return received;
}
