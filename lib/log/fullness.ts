// `sync` shares a record of unpushed content with ids and bodies left out, and shares it again once the remote has that
// content. So a log can have several copies of one record.
import type { StoredRecord } from '../schema/record.js';

export interface Fullness {
  bodies: number;
  /** How many ids are stand-ins. */
  withheld: number;
}

export function fullnessOf({ review }: StoredRecord): Fullness {
  const wordings = review.findings.flatMap((finding) => [finding, ...(finding.also ?? [])]);
  // A dismissal only repeats its finding's body, and is shared without it.
  return { bodies: review.dismissal ? 0 : wordings.filter(({ body }) => body).length, withheld: review.withheld ?? 0 };
}

/** Positive if the first has more in it. */
export function compareFullness(a: Fullness, b: Fullness): number {
  return a.bodies - b.bodies || b.withheld - a.withheld;
}

/** Any copy is fuller than none. */
export function isFuller(copy: Fullness, other: Fullness | undefined): boolean {
  return other === undefined || compareFullness(copy, other) > 0;
}
