/** One file's part of a unified diff. */
export interface Patch {
  path: string;
  /** The former path of a file that was moved. */
  renamedFrom?: string;
  text: string;
}

export interface PatchLine {
  kind: 'header' | 'hunk' | 'added' | 'removed' | 'context' | 'note';
  text: string;
  /** The numbers that the line has, or that the next line will have, in the old and the new file. */
  oldLine: number;
  newLine: number;
}

const kinds: Record<string, PatchLine['kind']> = { '+': 'added', '-': 'removed', ' ': 'context', '\\': 'note' };

export function* readPatch(text: string): Generator<PatchLine> {
  let inHunk = false;
  let oldLine = 0;
  let newLine = 0;
  for (const line of text.replace(/\n$/, '').split('\n')) {
    const hunk = line[0] === '@' && /^@@ -(\d+)(?:,\d+)? \+(\d+)/.exec(line);
    if (hunk) [oldLine, newLine, inHunk] = [Number(hunk[1]), Number(hunk[2]), true];
    else if (line.startsWith('diff --git ')) inHunk = false;
    const kind = hunk ? 'hunk' : inHunk ? (kinds[line[0] ?? ' '] ?? 'note') : 'header';
    yield { kind, text: line, oldLine, newLine };
    if (kind === 'removed' || kind === 'context') oldLine++;
    if (kind === 'added' || kind === 'context') newLine++;
  }
}
