import type { Finding } from '../schema/finding.js';
import { stemsOf, wordOverlap } from '../util/words.js';

type Wording = Pick<Finding, 'title' | 'body'>;

// A body this short says too little to compare.
const leastBodyWords = 8;

/**
 * Whether two reports at the same place describe the same defect. Real reviews put several different defects on one
 * line, so the words must agree too. When unsure, it says no: a duplicate costs less than a defect that is hidden.
 */
export function isSameDefect(a: Wording, b: Wording): boolean {
  const titleA = stemsOf(a.title);
  const titleB = stemsOf(b.title);
  const titleOverlap = wordOverlap(titleA, titleB);
  if (titleOverlap === 0) return a.title === b.title;

  // A title with a word or two added is the same title. One with a word exchanged is not, as in "Missing null check"
  // and "Missing auth check", unless the other report uses that word in its body.
  const isExtension = isSubset(titleA, titleB) || isSubset(titleB, titleA);
  if (isExtension && titleOverlap >= 0.6) return true;
  const bodyA = stemsOf(a.body);
  const bodyB = stemsOf(b.body);
  const textA = new Set([...titleA, ...bodyA]);
  const textB = new Set([...titleB, ...bodyB]);
  if (titleOverlap >= 0.4 && isSubset(titleA, textB) && isSubset(titleB, textA)) return true;

  return Math.min(bodyA.size, bodyB.size) >= leastBodyWords && wordOverlap(textA, textB) >= 0.6;
}

/** Equal for titles that differ only in letter case, word order, word endings and words such as "the". */
export function titleKey(title: string): string {
  return [...stemsOf(title)].sort().join(' ') || title;
}

function isSubset(part: Set<string>, whole: Set<string>): boolean {
  return [...part].every((word) => whole.has(word));
}
