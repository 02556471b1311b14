import type { StoredRecord } from '../schema/record.js';

/**
 * Compares two copies of one record, and is positive if the first has more in it. `sync` shares a record of unpushed
 * content with ids and bodies left out, and shares it again once the remote has that content.
 */
export function compareFullness(a: StoredRecord, b: StoredRecord): number {
  return countBodies(a) - countBodies(b) || (b.review.withheld ?? 0) - (a.review.withheld ?? 0);
}

function countBodies({ review }: StoredRecord): number {
  const wordings = review.findings.flatMap((finding) => [finding, ...(finding.also ?? [])]);
  return wordings.filter(({ body }) => body).length;
}
