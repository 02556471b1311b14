import { digest } from '../util/digest.js';

// What a notebook stores of a plot, as one string or as a list of lines. In a cell's source, quotes are escaped.
const string = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"`;
const notebookMedia = new RegExp(
  String.raw`(?<=(?<!\\)"(?:(?:image|audio|video)\/[\w.+-]{1,30}|application\/pdf)": ?)(?:${string}|\[(?:\s*${string},?)*\s*\])`,
  'g',
);
// SVG can hold a script, so outside a notebook's outputs it stays.
const dataUrl =
  /(?<=\bdata:(?:image\/(?!svg)|font\/|audio\/|video\/|application\/(?:x-)?font-)[\w.+-]{1,30};base64,)[A-Za-z0-9+/]+={0,2}/g;
const leastBytes = 1024;

export function isNotebook(path: string): boolean {
  return /\.ipynb$/i.test(path);
}

/** The text without its embedded images, fonts and the like, on the same lines, and a digest of each. */
export function leaveOutMedia(path: string, text: string): { text: string; media: string[] } {
  const media: string[] = [];
  const replace = (data: string, quote: string): string => {
    if (data.length < leastBytes) return data;
    media.push(digest(data).slice(0, 8));
    return `${quote}[embedded data ${media.at(-1)} left out]${quote}${data.replace(/[^\n]+/g, '')}`;
  };
  const withoutOutputs = isNotebook(path) ? text.replace(notebookMedia, (data) => replace(data, '"')) : text;
  return {
    text: text.includes(';base64,') ? withoutOutputs.replace(dataUrl, (data) => replace(data, '')) : withoutOutputs,
    media,
  };
}
