import type { Finding } from '../schema/finding.js';
import { type Patch, type PatchLine, readPatch } from '../schema/patch.js';
import type { Spot } from './forge.js';

/** As much of a finding's lines as one hunk shows. A forge refuses a comment anywhere else. */
export function findSpot(
  { path, line_start: start, line_end }: Pick<Finding, 'path' | 'line_start' | 'line_end'>,
  patches: Patch[],
): Spot | undefined {
  const patch = patches.find((file) => file.path === path);
  if (!patch || start === null) return undefined;
  const shown: PatchLine[] = [];
  for (const line of readPatch(patch.text)) {
    if (line.kind === 'hunk' && shown.length > 0) break;
    const isNew = line.kind === 'added' || line.kind === 'context';
    if (isNew && line.newLine >= start && line.newLine <= Math.max(start, line_end ?? start)) shown.push(line);
  }
  const [first, last] = [shown[0], shown.at(-1)];
  if (!first || !last) return undefined;
  return {
    path: patch.path,
    oldPath: patch.renamedFrom ?? patch.path,
    start: first.newLine,
    end: last.newLine,
    oldLine: last.kind === 'context' ? last.oldLine : null,
  };
}
