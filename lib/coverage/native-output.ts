// The native reviewer fetches the diff itself. It has seen a file only if its commands printed all of that file's diff.
import { type Patch, readPatch } from '../schema/patch.js';
import { countBy } from '../util/collections.js';

/** The paths whose diff has a changed line, or a header such as "deleted file mode", that no output contains. */
export function unshownPaths(patches: Patch[], outputs: string[]): string[] {
  const printed = countLinesByFile(outputs);
  const isShown = ({ text }: Patch): boolean => {
    const firstLine = text.slice(0, text.indexOf('\n')).trimEnd();
    const lines = printed.get(firstLine);
    if (!lines) return false;
    return [...countBy(changedLinesOf(text))].every(([line, times]) => (lines.get(line) ?? 0) >= times);
  };
  return patches.filter((patch) => !isShown(patch)).map(({ path }) => path);
}

// Counted under each "diff --git" line, so that a line printed for one file does not count for another.
// Line ends are trimmed throughout, because a terminal adds carriage returns.
function countLinesByFile(outputs: string[]): Map<string, Map<string, number>> {
  const byFile = new Map<string, Map<string, number>>();
  let counts: Map<string, number> | undefined;
  for (const rawLine of outputs.flatMap((output) => output.split('\n'))) {
    const line = rawLine.trimEnd();
    if (line.startsWith('diff --git ')) {
      counts = byFile.get(line) ?? new Map();
      byFile.set(line, counts);
    } else {
      counts?.set(line, (counts.get(line) ?? 0) + 1);
    }
  }
  return byFile;
}

function changedLinesOf(patch: string): string[] {
  const lines: string[] = [];
  for (const { kind, text } of readPatch(patch)) {
    const isChangeHeader = kind === 'header' && /^(old|new|deleted|rename) /.test(text);
    if (kind === 'added' || kind === 'removed' || isChangeHeader) lines.push(text.trimEnd());
  }
  return lines;
}
