import { posix } from 'node:path';
import { stemsOf, wordOverlap } from '../util/words.js';
import type { Remark } from './parse.js';

export interface Comparison<Ours extends Remark> {
  both: { ours: Ours; theirs: Remark }[];
  onlyOurs: Ours[];
  onlyTheirs: Remark[];
}

const nearLines = 5;
const mostWords = 0.6;

/** Pairs each finding with at most one of the other reviewer's, the best fits first. */
export function matchRemarks<Ours extends Remark>(ours: Ours[], theirs: Remark[]): Comparison<Ours> {
  const words = new Map([...ours, ...theirs].map((remark) => [remark, stemsOf(remark.title)]));
  const nameOf = ({ path }: Remark): string => posix.basename(path ?? '').toLowerCase();
  const byName = Map.groupBy(theirs, nameOf);
  const fits = ours.flatMap((mine) => {
    const candidates = mine.path === null ? theirs : [...(byName.get(nameOf(mine)) ?? []), ...(byName.get('') ?? [])];
    return candidates.map((other) => ({
      ours: mine,
      theirs: other,
      score: score(mine, other, wordOverlap(words.get(mine), words.get(other))),
    }));
  });

  const taken = new Set<Remark>();
  const both: Comparison<Ours>['both'] = [];
  for (const fit of fits.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score)) {
    if (taken.has(fit.ours) || taken.has(fit.theirs)) continue;
    taken.add(fit.ours).add(fit.theirs);
    both.push({ ours: fit.ours, theirs: fit.theirs });
  }
  return {
    both,
    onlyOurs: ours.filter((remark) => !taken.has(remark)),
    onlyTheirs: theirs.filter((remark) => !taken.has(remark)),
  };
}

function distanceOf(a: Remark, b: Remark): number | undefined {
  return a.line === null || b.line === null
    ? undefined
    : Math.max(a.line - (b.lineEnd ?? b.line), b.line - (a.lineEnd ?? a.line));
}

// The same lines are enough. Nearby lines need a word in common, and anything else needs most of them.
function score(a: Remark, b: Remark, wording: number): number {
  if (a.path !== null && b.path !== null) {
    const [left, right] = [`/${a.path.toLowerCase()}`, `/${b.path.toLowerCase()}`];
    if (!left.endsWith(right) && !right.endsWith(left)) return 0;
    const distance = distanceOf(a, b) ?? Number.POSITIVE_INFINITY;
    if (distance <= 0) return 1 + 2 * wording;
    if (distance <= nearLines && wording > 0) return 0.5 + 2 * wording;
  }
  return wording >= mostWords ? wording : 0;
}
