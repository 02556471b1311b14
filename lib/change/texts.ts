// The only source of file text for the gate, for quotes in a prompt and for excerpts in a report. It masks secrets,
// and leaves out binary and secret files, as the reviewer's copy does.
import { crc32 } from 'node:zlib';
import { type Blob, blobOf, visitBlobs } from '../git/blobs.js';
import type { Repository } from '../git/repository.js';
import { ABSENT, type Entry, type Texts, type VersionedFile } from '../schema/change.js';
import { memoize, uniqueBy } from '../util/collections.js';
import { hasBinaryExtension, inspect, whyWithheld } from './content.js';
import { leaveOutData, restoreLineNumbers } from './embedded.js';
import { isLockFile, shortenHashes } from './lock-files.js';
import { addMatches, findKnownTokens, masker, repeatFinder, type Secrets } from './secrets.js';

export interface TextSource extends Texts {
  /** Makes `linesOf` answer for these files. `repository` replaces the usual one, for a call after the deadline. */
  load: (files: VersionedFile[], repository?: Repository) => Promise<void>;
  /**
   * A value can be known as a secret in one file and occur bare in another. `linesOf` leaves it there, so that a file's
   * text never depends on which other files are loaded. These two deal with it, given the secrets of further files.
   */
  maskerForDisplay: (more?: Secrets) => (line: string) => string;
  /** The same texts, except that a file which still contains a secret counts as omitted, and so is never hashed. */
  forHashing: (more: Secrets) => Texts;
}

// A larger file is treated as omitted. Findings in it are tracked by the file's version alone.
const mostBytes = 8 * 1024 ** 2;
const noLines: string[] = [];

/** `isIncluded` tells the files that the config brings back. */
export function openTexts(usual: Repository, isIncluded?: (path: string) => boolean): TextSource {
  const loaded = new Map<string, string[] | null>();
  const secrets: Secrets = new Map();
  const nameOf = ({ path, version }: VersionedFile): string => `${version} ${path}`;

  const loadMissing = async (files: VersionedFile[], repository: Repository): Promise<void> => {
    const missing = uniqueBy(files, nameOf).filter((file) => file.version !== ABSENT && !loaded.has(nameOf(file)));
    const sources: (VersionedFile & { text: string })[] = [];
    await visitTexts(repository, missing, (file, text) => sources.push({ ...file, text }), isIncluded);
    const tokens = await findKnownTokens(sources);

    for (const file of missing) loaded.set(nameOf(file), null);
    for (const source of sources) {
      const found = addMatches(new Map(tokens), [source]);
      // With numbers in the labels, a line's fingerprint would depend on the other secrets in the file.
      const mask = masker(found, { isNumbered: false });
      loaded.set(nameOf(source), splitIntoLines(mask(source.text, source.path)));
      for (const [value, rule] of found) secrets.set(value, rule);
    }
  };

  // Loads take turns, so that parts which finish at the same moment do not each read and mask the same files.
  let lastLoad = Promise.resolve();
  const load = (files: VersionedFile[], repository = usual): Promise<void> => {
    const loading = lastLoad.then(() => loadMissing(files, repository));
    lastLoad = loading.catch(() => {});
    return loading;
  };

  const linesOf = (path: string, version: string): string[] | null => {
    const lines = version === ABSENT ? noLines : loaded.get(nameOf({ path, version }));
    // Taking it for an empty file could close a finding that is still there.
    if (lines === undefined) throw new Error(`The text of ${path} was not loaded.`);
    return lines;
  };

  const maskerForDisplay = (more: Secrets = new Map()): ((line: string) => string) => {
    const findRepeats = repeatFinder(new Map([...secrets, ...more]));
    return (line) =>
      findRepeats(line).reduce((text, { value, rule }) => text.replaceAll(value, `[masked ${rule} secret]`), line);
  };

  const forHashing = (more: Secrets): Texts => {
    const findRepeats = repeatFinder(new Map([...secrets, ...more]));
    const unlessSecret = memoize((lines: string[]) => (findRepeats(lines.join('\n')).length > 0 ? null : lines));
    return {
      linesOf(path, version) {
        const lines = linesOf(path, version);
        return lines && unlessSecret(lines);
      },
    };
  };
  return { load, linesOf, maskerForDisplay, forHashing };
}

/**
 * Calls `visit` with the lines that each entry adds to its file, and keeps none of them.
 * They are not masked, so they may be used only to look records up, and never be stored or shown.
 */
export async function visitAddedLines(
  repository: Repository,
  entries: Entry[],
  visit: (path: string, lines: string[]) => void,
): Promise<void> {
  const kept = entries.filter(({ to }) => to !== ABSENT);
  const oldLines = new Map<string, Set<number>>();
  const oldFiles = kept.map(({ path, from }) => ({ path, version: from }));
  await visitTexts(repository, oldFiles, ({ path }, text) => {
    oldLines.set(path, new Set(splitIntoLines(text).map((line) => crc32(line))));
  });
  const newFiles = kept.map(({ path, to }) => ({ path, version: to }));
  await visitTexts(repository, newFiles, ({ path }, text) => {
    const old = oldLines.get(path);
    visit(
      path,
      splitIntoLines(text).filter((line) => !old?.has(crc32(line))),
    );
  });
}

// Skips the files that are omitted, or whose content is no longer stored.
async function visitTexts(
  repository: Repository,
  files: VersionedFile[],
  visit: (file: VersionedFile, text: string) => void,
  isIncluded: (path: string) => boolean = () => false,
): Promise<void> {
  // Images and the like are not even read. A version can come from another machine's record, so it is checked.
  const readable = files.filter(
    ({ path, version }) => !hasBinaryExtension(path) && /^[0-9a-f]{40,64}$/.test(blobOf(version) ?? ''),
  );
  const byBlob = Map.groupBy(readable, ({ version }) => blobOf(version) as string);
  await visitBlobs(repository, [...byBlob.keys()], mostBytes, (id, blob) => {
    for (const file of byBlob.get(id) ?? []) {
      const text = toText(file.path, blob, isIncluded(file.path));
      if (text !== null) visit(file, text);
    }
  });
}

function toText(path: string, blob: Blob, isIncluded: boolean): string | null {
  if (blob.size > mostBytes) return null;
  const content = inspect({ size: blob.size, bytes: blob.bytes.subarray(0, 64 * 1024) });
  if (whyWithheld(path, content, isIncluded)) return null;
  // Without its NUL bytes, the ASCII of a UTF-16 file is plain text, as it is for the reviewer.
  const text = content.isUtf16 ? blob.bytes.toString().replaceAll('\0', '') : blob.bytes.toString();
  return isLockFile(path) ? shortenHashes(text) : restoreLineNumbers(leaveOutData(path, text));
}

function splitIntoLines(text: string): string[] {
  return text.replace(/\r?\n$/, '').split(/\r?\n/);
}
