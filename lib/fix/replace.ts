// Applies one edit to a file's text. The model saw that text with its secrets masked and its line ends made plain, so
// its edit is matched against such a view, and the file keeps its real secrets and line ends.
//
// All text here is Latin-1, one character for each byte, so that bytes which are not UTF-8 come through unchanged.

/** A secret in the file. */
export interface Secret {
  start: number;
  value: string;
}

export type Replacement = { text: string } | { refusal: string };

const maskPattern = /\[masked [\w-]+ secret(?: \d+)?\]/g;
// Neither is a Latin-1 character, so no file contains them.
const secretMark = '\u0100';
const crlfMark = '\u0101';

export function replaceOnce(text: string, secrets: Secret[], oldText: string, newText: string): Replacement {
  // With each secret and each CRLF as one character, a position in `marked` is the same position in `view`.
  const { marked, values } = markSecrets(text, secrets);
  const view = marked.replaceAll(crlfMark, '\n');
  const wanted = oldText.replaceAll('\r\n', '\n').replace(maskPattern, secretMark);
  const start = view.indexOf(wanted);
  if (start < 0) return { refusal: 'the text that it replaces is not in the file' };
  if (view.lastIndexOf(wanted) !== start) return { refusal: 'the text that it replaces is in the file more than once' };
  const end = start + wanted.length;

  const valuesBefore = values.splice(0, marked.slice(0, start).split(secretMark).length - 1);
  const oldMasks = (oldText.match(maskPattern) ?? []).map((mask) => ({ mask, value: values.shift() as string }));
  const newValues = chooseValues(oldMasks, newText.match(maskPattern) ?? []);
  if (newValues === undefined) return { refusal: 'it writes a masked secret that the replaced text does not have' };

  const inserted = withLineEnds(newText.replaceAll('\r\n', '\n').replace(maskPattern, secretMark), marked, start, end);
  const allValues = [...valuesBefore, ...newValues, ...values].values();
  const edited = marked.slice(0, start) + inserted + marked.slice(end);
  return { text: edited.replaceAll(crlfMark, '\r\n').replaceAll(secretMark, () => allValues.next().value as string) };
}

// Text that merely looks like a mask is marked too, because the model cannot tell it from one.
function markSecrets(text: string, secrets: Secret[]): { marked: string; values: string[] } {
  const lookalikes = [...text.matchAll(maskPattern)].map((match) => ({ start: match.index, value: match[0] }));
  const values: string[] = [];
  let marked = '';
  let copied = 0;
  for (const { start, value } of [...secrets, ...lookalikes].sort((a, b) => a.start - b.start)) {
    if (start < copied) continue;
    marked += text.slice(copied, start) + secretMark;
    values.push(value);
    copied = start + value.length;
  }
  return { marked: (marked + text.slice(copied)).replaceAll('\r\n', crlfMark), values };
}

// The secret that each mask in the new text stands for. Undefined if we cannot tell.
function chooseValues(oldMasks: { mask: string; value: string }[], newMasks: string[]): string[] | undefined {
  if (newMasks.join() === oldMasks.map(({ mask }) => mask).join()) return oldMasks.map(({ value }) => value);
  const chosen: string[] = [];
  for (const mask of newMasks) {
    const [value, ...others] = new Set(oldMasks.filter((old) => old.mask === mask).map((old) => old.value));
    if (value === undefined || others.length > 0) return undefined;
    chosen.push(value);
  }
  return chosen;
}

// A line that was there before keeps its own end. A new one ends as the line does in which the edit starts.
function withLineEnds(inserted: string, marked: string, start: number, end: number): string {
  const lineEnd = new RegExp(`[\n${crlfMark}]`);
  const usual = lineEnd.exec(marked.slice(start))?.[0] ?? lineEnd.exec(marked)?.[0] ?? '\n';
  const oldLines = marked.slice(start, end).split(new RegExp(`(?<=${lineEnd.source})`));
  const oldEnds = new Map(
    oldLines.filter((line) => lineEnd.test(line)).map((line) => [line.slice(0, -1), line.slice(-1)]),
  );
  const lines = inserted.split('\n');
  const rest = lines.pop();
  return lines.map((line) => line + (oldEnds.get(line) ?? usual)).join('') + rest;
}
