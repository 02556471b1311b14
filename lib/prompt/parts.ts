import { type Patch, type PatchLine, readPatch } from '../schema/patch.js';
import { sum } from '../util/collections.js';

/** A file's patch, or a stretch of one that was too large for a part. */
export interface Piece extends Patch {
  /** The line of the new file at which the stretch starts. */
  firstLine: number;
}

// A real model needs about five minutes for 70 KB. Larger parts only spare a change its second wave.
const partBytes = { usual: 50 * 1024, most: 100 * 1024 };
// The default of --jobs. The flag itself must not change the parts, or finished ones could not be reused.
const oneWave = 8;

const smallestCut = 2048;

/** Follows a line that had to be cut. The rest of it opens the next piece. */
const continuedMark = '\\ This line continues in the next hunk';

/** Splits a diff into parts of about equal size, in its own order, which keeps neighbours together. */
export function splitIntoParts(patches: Patch[], given?: number): Piece[][] {
  const total = sum(patches, sizeOf);
  const limit = given ?? Math.min(Math.max(Math.ceil(total / (oneWave - 0.5)), partBytes.usual), partBytes.most);
  const whole = (patch: Patch): Piece => ({ ...patch, firstLine: 0 });
  // A little over the limit is not worth a second call.
  const most = limit * 1.1;
  if (total <= most) return [patches.map(whole)];

  const pieces = patches.flatMap((patch) => (sizeOf(patch) > most ? cutPatch(patch, limit) : [whole(patch)]));
  const wanted = Math.ceil(total / (limit * 1.05));
  const parts: Piece[][] = [];
  let [size, placed] = [Number.POSITIVE_INFINITY, 0];
  for (const piece of pieces) {
    const isDue = placed + sizeOf(piece) / 2 > (total * parts.length) / wanted;
    if (isDue || size + sizeOf(piece) > most) {
      parts.push([]);
      size = 0;
    }
    parts.at(-1)?.push(piece);
    size += sizeOf(piece);
    placed += sizeOf(piece);
  }
  return parts;
}

/** Two parts of about equal size. One, if there is little to cut. */
export function halve(pieces: Piece[]): Piece[][] {
  const total = sum(pieces, sizeOf);
  const cut = pieces.flatMap((piece) =>
    sizeOf(piece) > Math.max(0.75 * total, smallestCut) ? cutPatch(piece, Math.ceil(0.52 * total)) : [piece],
  );
  if (cut.length < 2) return [pieces];
  let placed = 0;
  const middle = cut.findIndex((piece) => {
    placed += sizeOf(piece);
    return placed - sizeOf(piece) / 2 > total / 2;
  });
  const at = middle < 0 ? cut.length - 1 : Math.max(1, middle);
  return [cut.slice(0, at), cut.slice(at)];
}

function sizeOf({ text }: Patch): number {
  return Buffer.byteLength(text);
}

// Cuts between hunks where it can, inside a hunk where it must, and inside a line as the last resort.
function cutPatch(patch: Patch, limit: number): Piece[] {
  const pieces: Piece[] = [];
  let header = '';
  let size = 0;
  let needsPiece = true;
  const add = (lines: PatchLine[]): void => {
    const text = renderHunk(lines);
    if (needsPiece || size + Buffer.byteLength(text) > limit) {
      pieces.push({ ...patch, text: header, firstLine: lines[0]?.newLine ?? 0 });
      [size, needsPiece] = [0, false];
    }
    (pieces.at(-1) as Piece).text += text;
    size += Buffer.byteLength(text);
  };

  let hunk: PatchLine[] = [];
  let hunkSize = 0;
  const flush = (): void => {
    if (hunk.length > 0) add(hunk);
    [hunk, hunkSize] = [[], 0];
  };
  for (const line of readPatch(patch.text)) {
    if (line.kind === 'header' || line.kind === 'hunk') {
      flush();
      // A change of type has a second header.
      if (line.kind === 'header' && !needsPiece) [header, needsPiece] = ['', true];
      if (line.kind === 'header') header += `${line.text}\n`;
      continue;
    }
    for (const slice of cutLine(line, limit)) {
      const bytes = Buffer.byteLength(slice.text) + 1;
      if (slice.kind !== 'note' && hunkSize + bytes > limit) flush();
      hunk.push(slice);
      hunkSize += bytes;
    }
  }
  flush();
  if (needsPiece) pieces.push({ ...patch, text: header, firstLine: 0 });
  return pieces;
}

function cutLine(line: PatchLine, limit: number): PatchLine[] {
  if (Buffer.byteLength(line.text) <= limit) return [line];
  const bytes = Buffer.from(line.text.slice(1));
  const slices: PatchLine[] = [];
  for (let start = 0; start < bytes.length;) {
    let end = Math.min(start + limit - 1, bytes.length);
    // Back up to the first byte of a character.
    while (((bytes[end] ?? 0) & 0xc0) === 0x80) end--;
    slices.push({
      ...line,
      text: line.text[0] + bytes.toString('utf8', start, end) + (end < bytes.length ? `\n${continuedMark}` : ''),
    });
    start = end;
  }
  return slices;
}

function renderHunk(lines: PatchLine[]): string {
  const length = (own: PatchLine['kind']): number =>
    lines.filter(({ kind }) => kind === own || kind === 'context').length;
  const [{ oldLine, newLine }] = lines as [PatchLine];
  return `@@ -${oldLine},${length('removed')} +${newLine},${length('added')} @@\n${lines.map(({ text }) => `${text}\n`).join('')}`;
}
