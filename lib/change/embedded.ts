import { digest } from '../util/digest.js';
import { findResults, isNotebook } from './notebook.js';

// What a notebook stores of an image, as one string or as a list of lines. In a cell's source, quotes are escaped.
const string = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"`;
const notebookMedia = new RegExp(
  String.raw`(?<=(?<!\\)"(?:(?:image|audio|video)\/[\w.+-]{1,30}|application\/pdf)": ?)(?:${string}|\[(?:\s*${string},?)*\s*\])`,
  'g',
);
// SVG can hold a script, so outside a notebook's outputs it stays.
const dataUrl =
  /(?<=\bdata:(?:image\/(?!svg)|font\/|audio\/|video\/|application\/(?:x-)?font-)[\w.+-]{1,30};base64,)[A-Za-z0-9+/]+={0,2}/g;
const leastBytes = 1024;

/** A text without the parts that are not worth a reviewer's time. */
export interface Abridged {
  text: string;
  /** A digest of each part that was left out. */
  leftOut: string[];
  /** The real number of each line. Undefined if they are the same. */
  realLines?: number[];
}

/** Leaves out embedded images, fonts and the like, and a notebook's outputs. */
export function leaveOutData(path: string, text: string): Abridged {
  const abridged = isNotebook(path) ? leaveOutResults(text) : { text, leftOut: [] };
  const replace = (data: string, quote: string): string => {
    if (data.length < leastBytes) return data;
    abridged.leftOut.push(digest(data).slice(0, 8));
    return `${quote}[embedded data ${abridged.leftOut.at(-1)} left out]${quote}${data.replace(/[^\n]+/g, '')}`;
  };
  // A notebook's Markdown cells can have images attached.
  if (isNotebook(path)) abridged.text = abridged.text.replace(notebookMedia, (data) => replace(data, '"'));
  if (text.includes(';base64,')) abridged.text = abridged.text.replace(dataUrl, (data) => replace(data, ''));
  return abridged;
}

/** The text's lines at their real numbers. The lines that were left out are empty. */
export function restoreLineNumbers({ text, realLines }: Abridged): string {
  if (!realLines) return text;
  const lines = text.split('\n');
  return lines.map((line, index) => '\n'.repeat((realLines[index] ?? 0) - (realLines[index - 1] ?? 1)) + line).join('');
}

// The lines go too, or a long table would still fill the diff with empty ones.
function leaveOutResults(text: string): Abridged {
  const abridged = { text: '', leftOut: [] as string[], realLines: [1] };
  let line = 1;
  let copied = 0;
  const copyUpTo = (offset: number): void => {
    const kept = text.slice(copied, offset);
    abridged.text += kept;
    for (let left = countLineEnds(kept); left > 0; left--) abridged.realLines.push(++line);
  };
  for (const { start, end, blank } of findResults(text)) {
    copyUpTo(start);
    const result = text.slice(start, end);
    abridged.text += blank;
    if (result !== blank) abridged.leftOut.push(digest(result).slice(0, 8));
    line += countLineEnds(result);
    copied = end;
  }
  copyUpTo(text.length);
  return abridged;
}

function countLineEnds(text: string): number {
  return text.split('\n').length - 1;
}
