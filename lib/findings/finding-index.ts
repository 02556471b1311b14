import type { Finding } from '../schema/finding.js';
import { type Place, spanOf } from './anchor.js';
import { titleKey } from './same-defect.js';

/** Findings by their place, so that merging does not compare every report with every finding of its file. */
export interface FindingIndex {
  get: (id: string) => Finding | undefined;
  /** Adds a finding, or replaces the one with its id. */
  put: (finding: Finding) => void;
  /** The findings of that file which are close to the report or have its title and no sure place. Nearest first. */
  findNear: (report: Place & { title: string }) => Finding[];
}

const blockLines = 8;

export function createFindingIndex(initial: Finding[]): FindingIndex {
  const findings = new Map<string, Finding>();
  const idsByKey = new Map<string, Set<string>>();
  const titleKeyOf = ({ path, title }: Place & { title: string }): string => `${path}\0title ${titleKey(title)}`;

  const put = (finding: Finding): void => {
    findings.set(finding.id, finding);
    const hasSurePlace = !finding.in_doubt && finding.line_start !== null;
    for (const key of [...blockKeys(finding, 0), ...(hasSurePlace ? [] : [titleKeyOf(finding)])]) {
      idsByKey.set(key, (idsByKey.get(key) ?? new Set<string>()).add(finding.id));
    }
  };
  for (const finding of initial) put(finding);

  return {
    get: (id) => findings.get(id),
    put,
    findNear(report) {
      const keys = [...blockKeys(report, 1), titleKeyOf(report)];
      const ids = new Set(keys.flatMap((key) => [...(idsByKey.get(key) ?? [])]));
      const near = [...ids].map((id) => findings.get(id) as Finding);
      return near.sort((a, b) => distanceBetween(report, a) - distanceBetween(report, b));
    },
  };
}

/** The number of lines from one place to the other: 0 if they overlap, and a huge number if either has no line. */
export function distanceBetween(a: Place, b: Place): number {
  if (a.line_start === null || b.line_start === null) return Number.MAX_SAFE_INTEGER;
  return Math.max(0, a.line_start - (b.line_end ?? b.line_start), b.line_start - (a.line_end ?? a.line_start));
}

// A key for each block of lines that the place touches, and for `margin` more blocks on either side.
function blockKeys(place: Place, margin: number): string[] {
  const span = spanOf(place);
  if (!span) return [];
  const keys: string[] = [];
  const last = Math.floor(span.end / blockLines) + margin;
  for (let block = Math.floor(span.start / blockLines) - margin; block <= last; block++)
    keys.push(`${place.path}\0${block}`);
  return keys;
}
