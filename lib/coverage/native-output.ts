import { type Patch, readPatch } from '../schema/patch.js';

/** The paths of which a changed line, or a header that states a change, is missing from the outputs. */
export function unshownPaths(patches: Patch[], outputs: string[]): string[] {
  // Kept by file, so that a line that was shown for one does not stand in for the same line in another.
  const shown = new Map<string, Map<string, number>>();
  let section: Map<string, number> | undefined;
  for (const line of outputs.flatMap((output) => output.split('\n')).map(trim)) {
    if (line.startsWith('diff --git ')) {
      section = shown.get(line) ?? new Map();
      shown.set(line, section);
    } else section?.set(line, (section.get(line) ?? 0) + 1);
  }

  const isShown = ({ text }: Patch): boolean => {
    const lines = shown.get(trim(text.slice(0, text.indexOf('\n'))));
    if (!lines) return false;
    const needed = new Map<string, number>();
    for (const { kind, text: line } of readPatch(text)) {
      const statesChange =
        kind === 'added' || kind === 'removed' || (kind === 'header' && /^(old|new|deleted|rename) /.test(line));
      if (statesChange) needed.set(trim(line), (needed.get(trim(line)) ?? 0) + 1);
    }
    return [...needed].every(([line, times]) => (lines.get(line) ?? 0) >= times);
  };
  return patches.filter((patch) => !isShown(patch)).map(({ path }) => path);
}

// A terminal adds carriage returns.
function trim(line: string): string {
  return line.trimEnd();
}
