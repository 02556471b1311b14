import { posix } from 'node:path';
import type { Finding } from '../schema/result.js';
import { groupBy } from '../util/collections.js';
import { keywords } from '../util/words.js';
import type { Remark } from './parse.js';

export interface Comparison<Ours extends Remark> {
  both: { ours: Ours; theirs: Remark }[];
  onlyOurs: Ours[];
  onlyTheirs: Remark[];
}

type Located = Pick<Finding, 'title' | 'path' | 'line_start' | 'line_end'>;

const nearLines = 5;
const mostWords = 0.6;
const filler = new Set(
  'a an and are as at be by can for from in is it its may not of on or p0 p1 p2 p3 the to when with'.split(' '),
);

/** Pairs each finding with at most one of the other reviewer's, the best fits first. */
export function matchRemarks<Ours extends Remark>(ours: Ours[], theirs: Remark[]): Comparison<Ours> {
  const words = new Map([...ours, ...theirs].map((remark) => [remark, stems(remark.title)]));
  const nameOf = ({ path }: Remark): string => posix.basename(path ?? '').toLowerCase();
  const byName = groupBy(theirs, nameOf);
  const fits = ours.flatMap((mine) => {
    const candidates = mine.path === null ? theirs : [...(byName.get(nameOf(mine)) ?? []), ...(byName.get('') ?? [])];
    return candidates.map((other) => ({
      ours: mine,
      theirs: other,
      score: score(mine, other, overlap(words.get(mine), words.get(other))),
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

/** How well two reports on one file match, or 0. Equal words far apart are two places to fix, so those do not. */
export function fitOf(...pair: [Located, Located]): number {
  const [a, b] = pair.map(({ title, path, line_start, line_end }) => ({
    title,
    path,
    line: line_start,
    lineEnd: line_end,
  })) as [Remark, Remark];
  return (distanceOf(a, b) ?? 0) > nearLines ? 0 : score(a, b, overlap(stems(a.title), stems(b.title)));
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

function stems(title: string): Set<string> {
  return new Set(
    [...keywords(title)]
      .filter((word) => !filler.has(word))
      .map((word) => word.replace(/(?<=.{3})(ing|ed|es|e|s)$/, '')),
  );
}

function overlap(a = new Set<string>(), b = new Set<string>()): number {
  return (2 * [...a].filter((word) => b.has(word)).length) / (a.size + b.size || 1);
}
