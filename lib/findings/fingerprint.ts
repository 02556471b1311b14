import { crc32 } from 'node:zlib';
import { countBy, memoize } from '../util/collections.js';

// A snippet names a piece of code by its tokens, as "count:hash", so it is found again after a formatter has been over
// it. White space, quotes, commas, semicolons, parentheses and braces are no tokens.
const tokenPattern = /[\p{L}\p{N}_$]+|[^\s,;'"`(){}]/gu;
const [fileStart, fileEnd] = ['\u0001', '\u0002'];
const multiplier = 0x01000193;

/** Code with fewer characters than this, such as `else`, could be anyone's. */
export const distinctLength = 8;
const sampleSize = 12;

export function tokensOf(text: string): string[] {
  return text.match(tokenPattern) ?? [];
}

export function toSnippet(text: string): string {
  const sums = runningHashes(tokensOf(text));
  return `${sums.length - 1}:${((sums.at(-1) as number) >>> 0).toString(36)}`;
}

const indexOf = memoize((lines: string[]) => {
  const tokens = [fileStart];
  const lineNumbers = [1];
  for (const [index, line] of lines.entries()) {
    for (const token of tokensOf(line)) {
      tokens.push(token);
      lineNumbers.push(index + 1);
    }
  }
  return { sums: runningHashes([...tokens, fileEnd]), lineNumbers, found: new Map<string, number[]>() };
});

/** The numbers of the lines on which the snippet starts. */
export function findSnippet(snippet: string, lines: string[]): number[] {
  const { sums, lineNumbers, found } = indexOf(lines);
  const known = found.get(snippet);
  if (known) return known;
  const [count = '', hash = ''] = snippet.split(':');
  const [length, wanted] = [Math.min(Number(count), sums.length), Number.parseInt(hash, 36) | 0];
  let power = 1;
  for (let step = 0; step < length; step++) power = Math.imul(power, multiplier);
  const starts: number[] = [];
  for (let at = 0; length > 0 && at + length < sums.length; at++) {
    if ((((sums[at + length] as number) - Math.imul(sums[at] as number, power)) | 0) === wanted)
      starts.push(lineNumbers[at] ?? 1);
  }
  found.set(snippet, starts);
  return starts;
}

/**
 * A sample of what an edit did to a file: its new lines, the seams where it only cut lines out, those lines, marked
 * "-", and the lines that it replaced, marked "~".
 */
export function sampleEdit(before: string[], after: string[]): string[] {
  const [old, now] = [before, after].map((lines) => [
    fileStart,
    ...lines.map((line) => line.trim()).filter((line) => /[\p{L}\p{N}]/u.test(line)),
    fileEnd,
  ]) as [string[], string[]];
  const [oldLines, oldPairs, lines, pairs] = [new Set(old), new Set(pairsOf(old)), new Set(now), new Set(pairsOf(now))];
  const isDistinct = (text: string): boolean => tokensOf(text).join('').length >= distinctLength;
  const isTelling = (line: string): boolean => !oldLines.has(line) && isDistinct(line);
  const seams = [...pairs].filter((pair) => !oldPairs.has(pair) && !pair.split('\n').some(isTelling));
  const kept = [...old.keys()].filter((index) => lines.has(old[index] as string));
  const cut = kept
    .slice(1)
    .flatMap((end, index) =>
      pairs.has(`${old[kept[index] as number]}\n${old[end]}`) ? old.slice((kept[index] as number) + 1, end) : [],
    );

  const signed = [...[...lines].filter((line) => !oldLines.has(line)), ...seams].map((text) => ({ text, sign: '' }));
  const ranked = [...signed, ...cut.map((text) => ({ text, sign: '-' }))].map((piece) => ({
    ...piece,
    rank: crc32(piece.text),
  }));
  const sample = new Set<string>();
  for (const { text, sign } of ranked.sort((a, b) => a.rank - b.rank).slice(0, 8 * sampleSize)) {
    if (sample.size < sampleSize && isDistinct(text) && isDone(sign + toSnippet(text), before, after))
      sample.add(sign + toSnippet(text));
  }
  const wasCut = new Set(cut);
  const replaced = [...oldLines]
    .filter((line) => !lines.has(line) && !wasCut.has(line) && isDistinct(line))
    .slice(0, 8 * sampleSize);
  return [
    ...sample,
    ...replaced
      .map((line) => `~${toSnippet(line)}`)
      .filter((snippet) => isDone(snippet, before, after))
      .slice(0, sampleSize / 2),
  ];
}

/** Whether this edit shares a line of its own with a sampled one, or half of what `before` lacks of that one. */
export function repeatsEdit(sampled: string[], before: string[], after: string[]): boolean {
  // Another edit of the same line is other work. One that cuts it out may be this one without its replacement.
  const lost = indexOf(before).sums.length - indexOf(after).sums.length;
  if (
    sampled.some(
      (snippet) =>
        snippet[0] === '~' && lost >= Number.parseInt(snippet.slice(1), 10) && isDone(snippet, before, after),
    )
  )
    return true;
  const sample = sampled.filter((snippet) => snippet[0] !== '~');
  const done = sample.filter((snippet) => isDone(snippet, before, after));
  const isLeft = (snippet: string): boolean =>
    findSnippet(snippet.replace('-', ''), before).length > 0 === snippet.startsWith('-');
  // A line such as `return null` is added and cut everywhere.
  const isOwn = (snippet: string): boolean =>
    Math.abs(Number.parseInt(snippet, 10)) >= 4 &&
    findSnippet(snippet.replace('-', ''), snippet[0] === '-' ? after : before).length === 0;
  if (done.some(isOwn)) return true;
  return (
    done.length > 0 && done.length >= sample.filter((snippet) => !done.includes(snippet) && isLeft(snippet)).length
  );
}

/** Whether this edit adds most of what a sampled one added. Between two files, a shared line or two mean nothing. */
export function addsMostOf(sampled: string[], before: string[], after: string[]): boolean {
  const added = sampled.filter((snippet) => /^\d/.test(snippet));
  const done = added.filter((snippet) => isDone(snippet, before, after));
  return 2 * done.length > added.length && done.some((snippet) => Number.parseInt(snippet, 10) >= 4);
}

function isDone(signed: string, before: string[], after: string[]): boolean {
  const snippet = signed.replace(/^[-~]/, '');
  const gained = findSnippet(snippet, after).length - findSnippet(snippet, before).length;
  return signed === snippet ? gained > 0 : gained < 0;
}

/** The words on the lines that an edit added, as CRC-32. */
export function addedWords(before: string[], after: string[]): Set<number> {
  return new Set(addedTokens(before, after).map((word) => crc32(word)));
}

/** The longest few of them, by which the edit is found in another file. */
export function sampleWords(before: string[], after: string[]): number[] {
  return addedTokens(before, after)
    .sort((a, b) => b.length - a.length)
    .slice(0, 3)
    .map((word) => crc32(word));
}

function addedTokens(before: string[], after: string[]): string[] {
  const [old, now] = [countBy(before), countBy(after)];
  const added = [...now].filter(([line, times]) => times > (old.get(line) ?? 0)).map(([line]) => line);
  return [...new Set(tokensOf(added.join('\n')))];
}

/** Each line joined with the next. */
export function pairsOf(lines: string[]): string[] {
  return lines.slice(1).map((line, index) => `${lines[index]}\n${line}`);
}

// The hash of any stretch follows from two of these.
function runningHashes(tokens: string[]): Int32Array {
  const sums = new Int32Array(tokens.length + 1);
  for (const [index, token] of tokens.entries()) {
    let hash = 0x811c9dc5;
    for (let at = 0; at < token.length; at++) hash = Math.imul(hash ^ token.charCodeAt(at), 0x5bd1e995) ^ (hash >>> 15);
    sums[index + 1] = Math.imul(sums[index] as number, multiplier) + hash;
  }
  return sums;
}
