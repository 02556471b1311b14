import type { LogRecord } from '../schema/record.js';
import { digest } from '../util/digest.js';
import { namesOf, readLine, splitLines } from './lines.js';

export interface Received {
  records: LogRecord[];
  /** Lines to store in place of the damaged ones. They void what those would void, and are damaged lines too. */
  markers: { id: string; line: string }[];
  lines: number;
}

/** Reads what a remote holds. A line that may have been a FAIL must not simply be dropped. */
export function readBatches(batches: Buffer[], now: string): Received {
  const received: Received = { records: [], markers: [], lines: 0 };
  for (const { text } of batches.flatMap((batch) => [...splitLines(batch)]).filter(({ text }) => text.trim())) {
    received.lines++;
    const line = readLine(text);
    if (line.kind === 'record') received.records.push(line.record);
    if (line.kind !== 'damaged') continue;
    const last = received.records.at(-1);
    const written = /"timestamp":"(\d{4}-[\d-]+T[\d:.]+Z)"/.exec(text)?.[1] ?? now;
    for (const name of new Set(line.names.length > 0 || !last ? line.names.slice(0, 16) : namesOf(last))) {
      const id = digest([text, name]);
      received.markers.push({
        id,
        line: `${JSON.stringify({ damaged_on_remote: id, change_key: name, before: written < now ? written : now })}\n`,
      });
    }
  }
  return received;
}
