// A line that we cannot read may have been a FAIL. So it voids the coverage of the earlier reviews of its content, or
// losing it would bring back an older PASS.
import { basename } from 'node:path';
import type { StoredRecord } from '../schema/record.js';
import { sharedFileName } from '../state/project.js';
import { count, nameSome } from '../util/words.js';
import type { FileIndex } from './catalog.js';
import type { Unreadable } from './line.js';

export interface UnreadableInLog extends Unreadable {
  file: string;
  offset: number;
  /** The latest time at which it can have been written. */
  latestTime: string;
  /** For messages. */
  place: string;
}

export function listUnreadable(catalog: Map<string, FileIndex>): UnreadableInLog[] {
  const lines: UnreadableInLog[] = [];
  for (const [file, { unreadable, modified }] of catalog) {
    for (const line of unreadable) {
      const latestTime = line.writtenAt ?? (isInTimeOrder(file) ? line.nextRecordTime : null) ?? modified;
      lines.push({ ...line, file, latestTime, place: `${file}, byte ${line.offset}` });
    }
  }
  return lines;
}

/** Whether the record was written before the unreadable line, and so could not take it into account. */
export function isOlderThan(line: UnreadableInLog, record: StoredRecord, file: string, offset: number): boolean {
  if (line.file === file && isInTimeOrder(file)) return offset < line.offset;
  // From format 2 on, a record lists the unreadable lines that it knew of.
  const { format, knew_of } = record.review;
  return format === undefined ? record.timestamp < line.latestTime : !knew_of.includes(line.id);
}

/** The notes for a result. */
export function describeUnreadable(lines: UnreadableInLog[]): string[] {
  const notes: string[] = [];
  const damaged = lines.filter(({ kind }) => kind === 'damaged').map(({ place }) => place);
  if (damaged.length > 0) {
    const where = `${count(damaged.length, 'damaged line')} (${nameSome(damaged, 2)})`;
    notes.push(`The log has ${where}. Earlier reviews of the content that each names do not count.`);
  }
  const newer = new Set(lines.filter(({ kind }) => kind === 'newer').map(({ id }) => id));
  if (newer.size > 0) {
    const amount = count(newer.size, 'record');
    notes.push(`The log has ${amount} from a later release, which this one cannot read. Upgrade codex-review.`);
  }
  return notes;
}

// `sync` appends records as it receives them, whenever they were written.
function isInTimeOrder(file: string): boolean {
  return basename(file) !== sharedFileName;
}
