import type { RecordedReview } from '../schema/evidence.js';
import type { StoredRecord } from '../schema/record.js';
import { digest } from '../util/digest.js';
import { parseJson } from '../util/json.js';
import { checksumOf } from './formats/common.js';
import { format1Schema, readFormat1 } from './formats/format-1.js';
import { format2Schema, readFormat2 } from './formats/format-2.js';

/** A line that is or may be ours, and that this release cannot read. It may have been a FAIL. */
export interface Unreadable {
  kind: 'damaged' | 'newer';
  /** The same on every machine. */
  id: string;
  /** The trees and change keys that can still be read in it. */
  names: string[];
  /** For a line on the remote: when it was written. */
  dated?: string;
}

export type Line = { kind: 'record'; record: StoredRecord } | { kind: 'foreign' } | Unreadable;

/** Tells our records from other tools' lines. Whatever may have been one of ours counts as damage. */
export function readLine(text: string): Line {
  const line = text.trim();
  if (line === '') return { kind: 'foreign' };
  const value = parseJson(line) as Partial<StoredRecord & Marker> | null | undefined;
  const { format = 1, schema_version: version = 1 } = (value?.review ?? {}) as Record<string, unknown>;
  const isOurs = typeof value?.skill === 'string' && value.skill.startsWith('codex-');
  const isNewer = isOurs && (Number(format) > 2 || Number(version) > 1);
  if (
    isOurs &&
    !isNewer &&
    typeof value.timestamp === 'string' &&
    (format === 2 ? format2Schema : format1Schema).safeParse(value.review).success
  ) {
    const record = value as StoredRecord;
    if (record.review.checksum === checksumOf(record.review)) return { kind: 'record', record };
  }

  // Two markers, far apart, so that damage to one leaves the other.
  const looksOurs = /"review":\s*\{|"change_key"|"patch_key"/.test(line);
  const isOthers = typeof value === 'object' || /^\{\s*"skill":\s*"(?!codex-)[\w-]{4,}"/.test(line);
  if (isOthers && !looksOurs) return { kind: 'foreign' };
  const names = [...line.matchAll(/"(?:\w*wtree|change_key)":\s*"([0-9a-f]{32,64})"/g)].map(
    (match) => match[1] as string,
  );
  const standsFor = value?.damaged_on_remote ?? value?.newer_on_remote;
  return {
    kind: isNewer || value?.newer_on_remote ? 'newer' : 'damaged',
    id: standsFor ?? digest(line),
    names,
    dated: standsFor && value?.before,
  };
}

/** What `sync` stores in place of a line on the remote that cannot be read. */
export interface Marker {
  damaged_on_remote?: string;
  newer_on_remote?: string;
  change_key: string;
  before: string;
}

/** For a record that `readLine` has validated. */
export function toEvidence({ review }: StoredRecord): RecordedReview {
  return review.format === 2 ? readFormat2(review as never) : readFormat1(review as never);
}

/** What a damaged line voids when it comes after this record and names nothing itself. */
export function namesOf({ review }: StoredRecord): string[] {
  return review.change && review.change_key ? [review.change.tree, review.change_key] : [];
}
