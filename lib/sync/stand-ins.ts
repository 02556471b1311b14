// An object id is a hash of unmasked content, so anyone who has it can check a guess at a secret in that content.
// In a shared record, each id that the remote does not have is therefore replaced with a stand-in: a hash of the id
// under a key that never leaves this machine. Equal ids get equal stand-ins, so chains of reviews stay connected.
import { createHmac, randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { withChecksum } from '../log/formats/common.js';
import type { StoredRecord } from '../schema/record.js';
import { withLock } from '../state/lock.js';
import type { Project } from '../state/project.js';
import { readIfPresent } from '../util/files.js';
import { replaceFile } from '../util/replace-file.js';

/** Gives the stand-in for an id. It has the same form as the id. */
export type StandInFor = (id: string) => string;

const keyBytes = 32;
// An object id, a file version as "mode:blob", a digest or a finding's id.
const idPattern = /^(\d{6}:)?([0-9a-f]{32,64}|f[0-9a-f]{10})$/;
// These fields can look like an id without being a hash of content.
const nonIdFields = new Set([
  'path',
  'branch',
  'title',
  'body',
  'reason',
  'by',
  'rules',
  'knew_of',
  'signature',
  'focus',
  'checksum',
]);

export async function openStandIns({ home }: Project): Promise<StandInFor> {
  const file = join(home, 'projects', '.sync-key');
  // Two projects can have their first sync at the same moment, and must agree on the key.
  const key = await withLock(file, { signal: AbortSignal.timeout(30_000) }, () => {
    const stored = readIfPresent(file);
    if (stored?.length === keyBytes) return stored;
    const created = randomBytes(keyBytes);
    replaceFile(file, created, { mode: 0o600 });
    return created;
  });
  return (id) => {
    const hash = createHmac('sha256', key).update(id).digest('hex');
    return isFindingId(id) ? `f${hash.slice(0, 10)}` : hash.slice(0, id.length);
  };
}

export function isFindingId(id: string): boolean {
  return id.length === 11;
}

export function listIds(record: StoredRecord): string[] {
  const ids: string[] = [];
  mapStrings(record, '', (text) => {
    const id = idPattern.exec(text)?.[2];
    if (id) ids.push(id);
    return text;
  });
  return ids;
}

/** Returns the record with every id and title hash in `table` replaced. */
export function replaceIds(record: StoredRecord, table: Map<string, string>): StoredRecord {
  const replaced = mapStrings(record, '', (text) => {
    const [, mode = '', id = text] = idPattern.exec(text) ?? [];
    return mode + (table.get(id) ?? id);
  }) as StoredRecord;
  return { ...replaced, review: withChecksum(replaced.review) };
}

function mapStrings(value: unknown, field: string, map: (text: string) => string): unknown {
  if (nonIdFields.has(field)) return value;
  if (typeof value === 'string') return map(value);
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, field, map));
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, mapStrings(item, name, map)]));
}
