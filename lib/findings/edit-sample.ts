// A sample of an edit is a few fingerprints of what it added and removed. It recognises that edit after a rebase, a
// squash or a cherry-pick, when neither the commit nor the file's version is the same any more.
import { crc32 } from 'node:zlib';
import { changes, findRenamed, linesAt, type Range, versionAt } from '../coverage/range.js';
import { ABSENT, type Entry, modeOf } from '../schema/change.js';
import type { EditSample } from '../schema/evidence.js';
import {
  chooseProbes,
  countGained,
  countTokens,
  fileEnd,
  fileStart,
  fingerprintOf,
  isDistinct,
  lengthOf,
  pairsOf,
  wordsOf,
} from './fingerprint.js';
import { countExact, hashOf } from './line-counts.js';

const sampleSize = 12;

export function sampleEdit({ path, from, to }: Entry, before: string[], after: string[]): EditSample {
  const oldLines = significantLines(before);
  const newLines = significantLines(after);
  const inOld = new Set(oldLines);
  const inNew = new Set(newLines);
  const oldPairs = new Set(pairsOf(oldLines));
  const newPairs = new Set(pairsOf(newLines));

  const addedLines = [...inNew].filter((line) => !inOld.has(line));
  const telling = new Set(addedLines.filter(isDistinct));
  // Where lines were only cut or moved, or the new ones are very common, the new neighbours identify the edit.
  const seams = [...newPairs].filter(
    (pair) => !oldPairs.has(pair) && !pair.split('\n').some((line) => telling.has(line)),
  );
  const cutLines = findCutLines(oldLines, inNew, newPairs);
  const replacedLines = [...inOld].filter((line) => !inNew.has(line) && !cutLines.has(line));

  // Lines that were only reformatted look new, but their tokens were there before.
  const isGained = (fingerprint: string): boolean => countGained(fingerprint, before, after) > 0;
  const isLost = (fingerprint: string): boolean => countGained(fingerprint, before, after) < 0;
  const added = pickSample([...telling, ...seams], isGained);
  return {
    path,
    from,
    to,
    added,
    // Moving a parenthesis, or dedenting Python, changes no token.
    ...(added.length === 0 && { exact: sampleExactLines(before, after) }),
    removed: pickSample([...cutLines], isLost),
    replaced: pickSample(replacedLines, isLost),
    probes: chooseProbes(addedLines, 3),
  };
}

/** Whether the range makes the sampled edit, or a part of it. */
export function containsEdit(range: Range, sample: EditSample): boolean {
  const { path, to } = sample;
  // The base already has this edit.
  if (versionAt(range, 'base', path) === to) return false;
  const isSameFile = versionAt(range, 'head', path) === to;
  const isRenamedFile = findRenamed(range, path, to) !== undefined;
  return isSameFile || isRenamedFile || repeatsInFile(range, sample) || repeatsElsewhere(range, sample);
}

function repeatsInFile(range: Range, sample: EditSample): boolean {
  const { path, added, exact = [], removed, replaced } = sample;
  if (!changes(range, path)) return false;
  if (repeatsModeChange(range, sample)) return true;
  const before = linesAt(range, 'base', path);
  const after = linesAt(range, 'head', path);
  const isLost = (fingerprint: string): boolean => countGained(fingerprint, before, after) < 0;
  // Replacing the same line with something else is other work. Deleting it may be this edit, half taken back.
  const isDeleted = (fingerprint: string): boolean =>
    isLost(fingerprint) && countTokens(before) - countTokens(after) >= lengthOf(fingerprint);
  return (
    added.some((fingerprint) => countGained(fingerprint, before, after) > 0) ||
    exact.some((hash) => countExact(hash, after) > countExact(hash, before)) ||
    removed.some(isLost) ||
    replaced.some(isDeleted)
  );
}

// Two different files can share a line or two by chance, so another file must gain most of the sample.
function repeatsElsewhere(range: Range, { added, probes }: EditSample): boolean {
  const paths = new Set(probes.flatMap((probe) => range.probes.get(probe) ?? []));
  return [...paths].some((path) => {
    const before = linesAt(range, 'base', path);
    const after = linesAt(range, 'head', path);
    const gained = added.filter((fingerprint) => countGained(fingerprint, before, after) > 0);
    return gained.length > added.length / 2;
  });
}

function repeatsModeChange(range: Range, { path, from, to }: EditSample): boolean {
  return (
    from !== ABSENT &&
    modeOf(from) !== modeOf(to) &&
    modeOf(versionAt(range, 'base', path)) === modeOf(from) &&
    modeOf(versionAt(range, 'head', path)) === modeOf(to)
  );
}

function sampleExactLines(before: string[], after: string[]): string[] {
  const hashes = new Set(after.filter(isDistinct).map(hashOf));
  return [...hashes].filter((hash) => countExact(hash, after) > countExact(hash, before)).slice(0, sampleSize);
}

function significantLines(lines: string[]): string[] {
  const withWords = lines.filter((line) => wordsOf(line).length > 0);
  return [fileStart, ...withWords.map((line) => line.trim()), fileEnd];
}

// The runs of old lines that are gone, and whose two neighbours now follow each other directly.
function findCutLines(oldLines: string[], inNew: Set<string>, newPairs: Set<string>): Set<string> {
  const cut = new Set<string>();
  let lastKept = fileStart;
  let gone: string[] = [];
  for (const line of oldLines) {
    if (!inNew.has(line)) {
      gone.push(line);
      continue;
    }
    if (newPairs.has(`${lastKept}\n${line}`)) for (const goneLine of gone) cut.add(goneLine);
    lastKept = line;
    gone = [];
  }
  return cut;
}

// Sorting by a hash spreads the sample over the whole edit. Each check searches the file, so their number is limited.
function pickSample(texts: string[], accepts: (fingerprint: string) => boolean): string[] {
  const candidates = texts.filter(isDistinct).map((text) => ({ text, rank: crc32(text) }));
  candidates.sort((a, b) => a.rank - b.rank);
  const sample = new Set<string>();
  for (const { text } of candidates.slice(0, 8 * sampleSize)) {
    const fingerprint = fingerprintOf(text);
    if (accepts(fingerprint)) sample.add(fingerprint);
    if (sample.size === sampleSize) break;
  }
  return [...sample];
}
