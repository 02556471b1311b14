import type { StoredRecord } from '../schema/record.js';
import { splitLines } from '../util/blocks.js';
import { contentIdsOf, type Marker, readLine, type Unreadable } from './line.js';

export interface Received {
  records: StoredRecord[];
  /** The text of each record, which saves writing it anew. */
  texts: Map<StoredRecord, string>;
  /** To store in place of the lines that cannot be read. They void the same reviews that those lines would. */
  markers: Marker[];
  /** How many lines a later release wrote. */
  newer: number;
  /** How many other lines are not records. */
  rejected: number;
}

const mostNames = 16;

/** Reads the records on a remote. A line that may have been a FAIL must not simply be dropped. */
export function readBatches(batches: Buffer[], now: string): Received {
  const received: Received = { records: [], texts: new Map(), markers: [], newer: 0, rejected: 0 };
  for (const { text } of batches.flatMap((batch) => [...splitLines(batch)])) {
    if (text.trim() === '') continue;
    const line = readLine(text);
    if (line.kind === 'record') {
      received.records.push(line.record);
      received.texts.set(line.record, text);
      continue;
    }
    if (line.kind === 'newer') received.newer++;
    else received.rejected++;
    if (line.kind !== 'foreign') received.markers.push(...toMarkers(line, text, received.records.at(-1), now));
  }
  return received;
}

// One marker for each piece of content that the line may have been about.
function toMarkers(line: Unreadable, text: string, previous: StoredRecord | undefined, now: string): Marker[] {
  const isNameless = line.kind === 'damaged' && line.contentIds.length === 0;
  const contentIds = isNameless && previous ? contentIdsOf(previous) : line.contentIds.slice(0, mostNames);
  const written = /"timestamp":"(\d{4}-[\d-]+T[\d:.]+Z)"/.exec(text)?.[1] ?? now;
  // A time in the future would also void the reviews that are yet to be made.
  const before = written < now ? written : now;
  const id = line.kind === 'newer' ? { newer_on_remote: line.id } : { damaged_on_remote: line.id };
  return [...new Set(contentIds)].map((name) => ({ ...id, change_key: name, before }));
}
