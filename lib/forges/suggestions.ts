// Turns a patch from `fix` into suggestions, which a forge can commit with a click.
import { parsePatch, type StructuredPatchHunk } from 'diff';
import { fenceFor, plain } from '../report/escape.js';
import type { Patch } from '../schema/patch.js';
import type { Forge, Spot } from './forge.js';
import { findSpot } from './hunks.js';

const suggestionMarker = '<!-- codex-review suggestion -->';

/**
 * One comment for each hunk, or undefined if any cannot be one, because a part of a patch was never reviewed alone.
 * A forge takes suggestions only on lines of the request's own diff, which `requestPatches` has.
 */
export function toSuggestions(
  patch: string,
  requestPatches: Patch[],
  { suggestionTag }: Pick<Forge, 'suggestionTag'>,
): (Spot & { body: string })[] | undefined {
  const hunks = parsePatch(patch).flatMap(({ newFileName = '', hunks }) =>
    hunks.map((hunk) => ({ path: newFileName.slice(2), hunk })),
  );
  const fileCount = patch.match(/^diff --git /gm)?.length;
  if (new Set(hunks.map(({ path }) => path)).size !== fileCount) return undefined;

  const comments: (Spot & { body: string })[] = [];
  for (const [index, { path, hunk }] of hunks.entries()) {
    const { start, end, lines } = describeHunk(hunk);
    const spot = findSpot({ path, line_start: start, line_end: end }, requestPatches);
    const text = lines.map((line) => `${line}\n`).join('');
    // What is committed must be exactly what was reviewed. A comment cannot carry a masked secret or a carriage return.
    const isExact = plain(text) === text && !/\[masked |\uFFFD/.test(text);
    if (!spot || spot.start !== start || spot.end !== end || !isExact) return undefined;
    const fence = fenceFor(text, 3);
    const heading =
      hunks.length > 1
        ? `Part ${index + 1} of ${hunks.length} of Codex's patch. Commit them together.`
        : "Codex's patch:";
    comments.push({
      ...spot,
      body: `${suggestionMarker}\n${heading}\n\n${fence}${suggestionTag(spot)}\n${text}${fence}`,
    });
  }
  return comments;
}

// The lines that a hunk replaces, without its context, and what takes their place.
function describeHunk({ oldStart, lines: all }: StructuredPatchHunk): { start: number; end: number; lines: string[] } {
  const rows = all.filter((row) => !row.startsWith('\\'));
  let first = rows.findIndex((row) => row[0] !== ' ');
  let last = rows.findLastIndex((row) => row[0] !== ' ');
  // A suggestion must replace something, so a mere insertion takes in a neighbouring line.
  if (rows.slice(first, last + 1).every((row) => row[0] === '+')) {
    if (first > 0) first--;
    else last++;
  }
  const changed = rows.slice(first, last + 1);
  const start = oldStart + first;
  return {
    start,
    end: start + changed.filter((row) => row[0] !== '+').length - 1,
    lines: changed.filter((row) => row[0] !== '-').map((row) => row.slice(1)),
  };
}
