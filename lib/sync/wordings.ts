import { withChecksum } from '../log/formats/common.js';
import type { StoredRecord } from '../schema/record.js';

export type IsPublic = (wording: string) => boolean;

/** Names each body in a record, together with its finding. */
export function wordingsOf({ review }: StoredRecord): string[] {
  return review.findings.flatMap(({ id, body, also = [] }) =>
    [body, ...also.map((words) => words.body)].flatMap((text) => (text ? `${id} ${text}` : [])),
  );
}

/** A record as other machines may have it: no focus, no local path, and of what can quote source only these bodies. */
export function toShared(record: StoredRecord, isPublic: IsPublic): StoredRecord {
  const { review } = record;
  const findings = review.findings.map((finding) => {
    const kept = (body: string): string => (isPublic(`${finding.id} ${body}`) ? body : '');
    return {
      ...finding,
      ...(finding.body && { body: kept(finding.body) }),
      ...(finding.also && { also: finding.also.map(({ title, body }) => ({ title, body: kept(body) })) }),
    };
  });
  const silent = { output: '', focus: null, notes: [], message: '', recommendation: '' };
  return { ...record, review: withChecksum({ ...review, ...silent, findings }) };
}
