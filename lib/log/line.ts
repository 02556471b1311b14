import type * as z from 'zod';
import type { RecordedReview } from '../schema/evidence.js';
import type { StoredRecord } from '../schema/record.js';
import { digest } from '../util/digest.js';
import { parseJson } from '../util/json.js';
import { checksumOf } from './formats/common.js';
import { format1Schema, readFormat1 } from './formats/format-1.js';
import { format2Schema, readFormat2 } from './formats/format-2.js';
import { format3Schema, readFormat3 } from './formats/format-3.js';

/** A line that is or may be ours, and that this release cannot read. It may have been a FAIL. */
export interface Unreadable {
  kind: 'damaged' | 'newer';
  /** The same on every machine. */
  id: string;
  /** The trees and change keys that can still be read in it. They say which content it was about. */
  contentIds: string[];
  /** When it was written. Known only for a line on the remote. */
  writtenAt?: string;
}

export type Line = { kind: 'record'; record: StoredRecord } | { kind: 'foreign' } | Unreadable;

/** What `sync` stores in place of a line on the remote that cannot be read. One of the first two has that line's id. */
export interface Marker {
  damaged_on_remote?: string;
  newer_on_remote?: string;
  change_key: string;
  before: string;
}

interface Format {
  schema: z.ZodType;
  /** Takes a review that `schema` has accepted. */
  read: (review: never) => RecordedReview;
}

// Format 1 has no `format` field.
const formats = new Map<unknown, Format>([
  [undefined, { schema: format1Schema, read: readFormat1 }],
  [2, { schema: format2Schema, read: readFormat2 }],
  [3, { schema: format3Schema, read: readFormat3 }],
]);
const newestFormat = 3;

/**
 * Tells our records from other tools' lines. Whatever may have been one of ours counts as damaged.
 * It does not check a signature. The log does that when a record is first used.
 */
export function readLine(text: string): Line {
  const line = text.trim();
  if (line === '') return { kind: 'foreign' };
  const value = parseJson(line) as Partial<StoredRecord & Marker> | null | undefined;
  const isOurs = typeof value?.skill === 'string' && value.skill.startsWith('codex-');
  const isNewer = isOurs && (Number(value.review?.format) > newestFormat || Number(value.review?.schema_version) > 1);
  if (isOurs && !isNewer && isValid(value)) return { kind: 'record', record: value };

  // These fields are far apart in a record, so damage to one leaves another.
  const hasOurFields = /"review":\s*\{|"change_key"|"patch_key"/.test(line);
  const isJson = typeof value === 'object';
  const namesOtherSkill = /^\{\s*"skill":\s*"(?!codex-)[\w-]{4,}"/.test(line);
  if (!hasOurFields && (isJson || namesOtherSkill)) return { kind: 'foreign' };

  const contentIds = [...line.matchAll(/"(?:\w*wtree|change_key)":\s*"([0-9a-f]{32,64})"/g)].map(
    (match) => match[1] as string,
  );
  const remoteId = value?.damaged_on_remote ?? value?.newer_on_remote;
  return {
    kind: isNewer || value?.newer_on_remote ? 'newer' : 'damaged',
    id: remoteId ?? digest(line),
    contentIds,
    writtenAt: remoteId && value?.before,
  };
}

/** The gate's view of a record that `readLine` has accepted. */
export function toEvidence({ review }: StoredRecord): RecordedReview {
  return (formats.get(review.format) as Format).read(review as never);
}

/** The tree and the change key of the content that a record is about. */
export function contentIdsOf({ review }: StoredRecord): string[] {
  return review.change && review.change_key ? [review.change.tree, review.change_key] : [];
}

function isValid(value: Partial<StoredRecord>): value is StoredRecord {
  const { timestamp, review } = value;
  if (typeof timestamp !== 'string' || !review) return false;
  const hasValidFields = formats.get(review.format)?.schema.safeParse(review).success ?? false;
  return hasValidFields && review.checksum === checksumOf(review);
}
