// What the last sync with a remote saw, so that the next one reads only what is new. Without it, a sync starts over.
import * as z from 'zod';
import { type Fullness, fullnessOf, isFuller } from '../log/fullness.js';
import type { Log } from '../log/log.js';
import { identityOf, type StoredRecord } from '../schema/record.js';
import { openJsonStore } from '../state/json-store.js';
import type { Project } from '../state/project.js';

/** The part that every sync reads. */
const summarySchema = z.object({
  tip: z.string().nullable(),
  /** How many records of each log file have been looked at. */
  counts: z.record(z.string(), z.int()),
  /** The ids of our records that the remote lacks, or has with less in them. */
  waiting: z.array(z.string()),
  /** A digest of the refs on both sides when those were last looked at. */
  refs: z.string(),
  keptBack: z.int(),
  rejected: z.int(),
  newer: z.int(),
});

/** The part that grows with the log. Checking every entry would take longer than a sync. */
const indexSchema = z.custom<{ tip: string | null; blobs: string[]; copies: [string, Copy][] }>(
  (value) => Array.isArray(Object(value).blobs) && Array.isArray(Object(value).copies),
);

export type LastSync = z.infer<typeof summarySchema>;

/** The fullest copy that the remote has of a record. */
interface Copy extends Fullness {
  /** Set if any copy there has stand-ins. */
  hadStandIns?: true;
}

export interface RemoteIndex {
  /** The batches that have been read. */
  blobs: Set<string>;
  /** By `identityOf`. */
  copies: Map<string, Copy>;
}

export interface Progress {
  summary: LastSync;
  /** Null if it was lost. The summary then does not hold either. */
  readIndex: () => RemoteIndex | null;
  save: (summary: LastSync, index: RemoteIndex) => void;
}

export const noProgress: LastSync = {
  tip: null,
  counts: {},
  waiting: [],
  refs: '',
  keptBack: 0,
  rejected: 0,
  newer: 0,
};

export function openProgress(project: Project, name: string, log: Log): Progress {
  const summaries = openJsonStore(project, 'sync', summarySchema);
  const indexes = openJsonStore(project, 'sync', indexSchema);
  const stored = summaries.read(name);
  // If a log file has lost records, the remote's must be read again.
  const isValid = stored && Object.entries(stored.counts).every(([file, count]) => (log.counts[file] ?? 0) >= count);
  return {
    summary: isValid ? stored : noProgress,
    readIndex() {
      const index = isValid ? indexes.read(`${name}.index`) : undefined;
      return index && index.tip === stored?.tip ? { blobs: new Set(index.blobs), copies: new Map(index.copies) } : null;
    },
    save(summary, { blobs, copies }) {
      indexes.write(`${name}.index`, { tip: summary.tip, blobs: [...blobs], copies: [...copies] });
      summaries.write(name, summary);
    },
  };
}

export function addCopies({ copies }: RemoteIndex, records: StoredRecord[]): void {
  for (const record of records) {
    const known = copies.get(identityOf(record));
    const fullness = fullnessOf(record);
    const hadStandIns = known?.hadStandIns || fullness.withheld > 0;
    copies.set(identityOf(record), {
      ...(isFuller(fullness, known) ? fullness : (known as Copy)),
      ...(hadStandIns && { hadStandIns }),
    });
  }
}
