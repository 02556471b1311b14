// A fingerprint identifies a run of tokens as "count:hash". It lets a record refer to code without storing it, and
// finds that code again after it was moved or reformatted.
import { memoize } from '../util/collections.js';

// White space, quotes, commas, semicolons, parentheses and braces are not tokens, because formatters change them.
const tokenPattern = /[\p{L}\p{N}_$]+|[^\s,;'"`(){}]/gu;
const wordPattern = /[\p{L}\p{N}_$]+/gu;

/** These two tokens surround each file, so that a fingerprint can mean "at the start" or "at the end". */
export const fileStart = '\u0001';
export const fileEnd = '\u0002';

// Keywords and the like, from the common languages. They say nothing about whose code a line is.
const commonWords = new Set(
  `and as async await bool boolean break case catch class console const continue def default do elif else end enum err
  error except export extends false False final finally fn for from func function if import in int interface is let log
  mut new nil None not null number or package pass print private protected pub public raise require result return self
  static str string String struct switch then this throw true True try type undefined use value var void while with
  yield`.split(/\s+/),
);
const leastDistinctLength = 6;

export function fingerprintOf(text: string): string {
  const hashes = prefixHashes(tokensOf(text));
  const tokenCount = hashes.length - 1;
  return formatFingerprint(tokenCount, hashes[tokenCount] as number);
}

function formatFingerprint(tokenCount: number, hash: number): string {
  return `${tokenCount}:${(hash >>> 0).toString(36)}`;
}

/** The numbers of the lines on which the fingerprint's code starts, in order. */
export function findFingerprint(fingerprint: string, lines: string[]): number[] {
  const file = indexFile(lines);
  return findStarts(fingerprint, file).map((start) => file.lineNumbers[start] ?? 1);
}

/** How often the code occurs as whole lines. `a && b` is not whole in `a && b || c`, but is in `a && b // Why`. */
export function countWholeLines(fingerprint: string, lines: string[]): number {
  const file = indexFile(lines);
  const { lineNumbers } = file;
  const startsLine = (token: number): boolean => token === 1 || lineNumbers[token - 1] !== lineNumbers[token];
  const startsComment = (token: number): boolean => {
    const line = lineNumbers[token] ?? 0;
    let first = token;
    while (!startsLine(first)) first--;
    const [one, two] = tokensOf(lines[line - 1] ?? '').slice(token - first);
    return one === '#' || (one === '/' && (two === '/' || two === '*'));
  };
  const endsCode = (token: number): boolean => startsLine(token) || startsComment(token);
  return findStarts(fingerprint, file).filter((start) => startsLine(start) && endsCode(start + lengthOf(fingerprint)))
    .length;
}

/** How many more times the code occurs after an edit than before it. Negative if the edit removed some. */
export function countGained(fingerprint: string, before: string[], after: string[]): number {
  return findStarts(fingerprint, indexFile(after)).length - findStarts(fingerprint, indexFile(before)).length;
}

/** The number of tokens in a fingerprint's code. */
export function lengthOf(fingerprint: string): number {
  return Number.parseInt(fingerprint, 10);
}

export function countTokens(lines: string[]): number {
  return indexFile(lines).hashes.length;
}

export function tokensOf(text: string): string[] {
  return text.match(tokenPattern) ?? [];
}

export function wordsOf(text: string): string[] {
  return text.match(wordPattern) ?? [];
}

/** Whether a hash of this text may go into a record. The hash of one word could be reversed with a word list. */
export function mayBeStored(text: string): boolean {
  return wordsOf(text).length >= 2;
}

/** Whether the code is unusual enough that finding it elsewhere means something. `const total =` is not. */
export function isDistinct(text: string): boolean {
  return mayBeStored(text) && uncommonLength(wordsOf(text)) >= leastDistinctLength;
}

/** A probe is the fingerprint of two neighbouring words. The log is indexed by probes, to find code that moved. */
export function chooseProbes(lines: string[], most: number): string[] {
  const candidates = [...new Set(lines.flatMap(wordPairsOf))].filter(isDistinct);
  const ranked = candidates.map((pair) => ({ pair, rank: uncommonLength(wordsOf(pair)) }));
  ranked.sort((a, b) => b.rank - a.rank);
  return ranked.slice(0, most).map(({ pair }) => fingerprintOf(pair));
}

/** Every probe that could have been chosen from this code, however it was laid out then. */
export function allProbesOf(lines: string[]): string[] {
  // This runs over all of a large change, so each word is hashed once, and each pair's hash follows from that.
  const words = wordsOf(lines.join('\n'));
  const hashAt = runHasher(prefixHashes(words), 2);
  const hashes = new Set<number>();
  for (let start = 0; start + 1 < words.length; start++) hashes.add(hashAt(start));
  return [...hashes].map((hash) => formatFingerprint(2, hash));
}

/** Each line joined with the next. */
export function pairsOf(lines: string[]): string[] {
  return lines.slice(1).map((line, index) => `${lines[index]}\n${line}`);
}

function wordPairsOf(text: string): string[] {
  return pairsOf(wordsOf(text));
}

function uncommonLength(words: string[]): number {
  let length = 0;
  for (const word of new Set(words)) if (!commonWords.has(word)) length += word.length;
  return length;
}

// The rest is a rolling hash, as in Rabin-Karp: the hash of any run of tokens follows from two prefix hashes.
const multiplier = 0x01000193;
const scansBeforeTable = 16;

interface IndexedFile {
  /** `hashes[n]` is the hash of the first n tokens. */
  hashes: Int32Array;
  /** The line of each token. */
  lineNumbers: number[];
  results: Map<string, number[]>;
  /** By the length of a run: how often the file was scanned for one, and later a table of all runs of that length. */
  scans: Map<number, number>;
  tables: Map<number, RunTable>;
}

// A hash table in two flat arrays, because a Map would take ten times the memory. Positions count from 1, so that 0
// can mean "none".
interface RunTable {
  firstInBucket: Int32Array;
  nextInBucket: Int32Array;
}

const indexFile = memoize((lines: string[]): IndexedFile => {
  const tokens = [fileStart];
  const lineNumbers = [1];
  for (const [index, line] of lines.entries()) {
    for (const token of tokensOf(line)) {
      tokens.push(token);
      lineNumbers.push(index + 1);
    }
  }
  tokens.push(fileEnd);
  return { hashes: prefixHashes(tokens), lineNumbers, results: new Map(), scans: new Map(), tables: new Map() };
});

// The positions of the tokens at which the fingerprint's code starts.
function findStarts(fingerprint: string, file: IndexedFile): number[] {
  let starts = file.results.get(fingerprint);
  if (!starts) {
    const hash = Number.parseInt(fingerprint.slice(fingerprint.indexOf(':') + 1), 36) | 0;
    starts = findRuns(file, lengthOf(fingerprint), hash);
    file.results.set(fingerprint, starts);
  }
  return starts;
}

// A few searches are cheapest as plain scans. With many, a table keeps the time from growing as searches times tokens.
function findRuns(file: IndexedFile, length: number, hash: number): number[] {
  const runCount = file.hashes.length - length;
  if (!(length > 0 && runCount > 0)) return [];
  const hashAt = runHasher(file.hashes, length);
  const starts: number[] = [];

  const scans = file.scans.get(length) ?? 0;
  if (scans < scansBeforeTable) {
    file.scans.set(length, scans + 1);
    for (let start = 0; start < runCount; start++) if (hashAt(start) === hash) starts.push(start);
    return starts;
  }

  const table = file.tables.get(length) ?? buildTable(runCount, hashAt);
  file.tables.set(length, table);
  let position = table.firstInBucket[bucketOf(hash, table)];
  for (; position; position = table.nextInBucket[position])
    if (hashAt(position - 1) === hash) starts.push(position - 1);
  return starts;
}

function buildTable(runCount: number, hashAt: (start: number) => number): RunTable {
  const table = { firstInBucket: new Int32Array((runCount >> 2) + 1), nextInBucket: new Int32Array(runCount + 1) };
  // Backwards, so that each bucket lists its runs in the file's order.
  for (let position = runCount; position > 0; position--) {
    const bucket = bucketOf(hashAt(position - 1), table);
    table.nextInBucket[position] = table.firstInBucket[bucket] as number;
    table.firstInBucket[bucket] = position;
  }
  return table;
}

function bucketOf(hash: number, { firstInBucket }: RunTable): number {
  return (hash >>> 0) % firstInBucket.length;
}

function runHasher(hashes: Int32Array, length: number): (start: number) => number {
  let power = 1;
  for (let step = 0; step < length; step++) power = Math.imul(power, multiplier);
  return (start) => ((hashes[start + length] as number) - Math.imul(hashes[start] as number, power)) | 0;
}

// Stored records depend on these exact numbers.
function prefixHashes(tokens: string[]): Int32Array {
  const hashes = new Int32Array(tokens.length + 1);
  for (const [index, token] of tokens.entries()) {
    let hash = 0x811c9dc5;
    for (let at = 0; at < token.length; at++) hash = Math.imul(hash ^ token.charCodeAt(at), 0x5bd1e995) ^ (hash >>> 15);
    hashes[index + 1] = Math.imul(hashes[index] as number, multiplier) + hash;
  }
  return hashes;
}
