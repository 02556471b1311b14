import { blobOf, visitBlobs } from '../git/blobs.js';
import type { Repository } from '../git/repository.js';
import type { FileVersion } from '../schema/change.js';
import type { Masked } from '../schema/result.js';
import { uniqueBy } from '../util/collections.js';
import { leaveOutData } from './embedded.js';
import { excerptNewSources, isLockFile, isTooLongToShow, shortenHashes } from './lock-files.js';
import { findSecrets, masker, type Secrets } from './secrets.js';

/** A changed file as it stands in the base, at its last review, and now. */
export interface ChangedFile {
  path: string;
  versions: [base: FileVersion, reviewed: FileVersion, head: FileVersion];
}

export interface RedactedFile extends ChangedFile {
  /** For each version, what stands in its place. Undefined where it is shown as it is. */
  contents: (Buffer | undefined)[];
  /** Why a part of it is left out. */
  abridged: 'lock_file' | 'embedded_data' | null;
  /** The real number of each line of the current version. Undefined if they are the same. */
  realLines?: number[];
}

export interface Redaction {
  files: RedactedFile[];
  masked: Masked[];
  secrets: Secrets;
}

/** Rewrites the changed text files as the reviewer may see them. Every version is masked whole, with the same labels. */
export async function redact(repository: Repository, changed: ChangedFile[]): Promise<Redaction> {
  // As Latin-1, so that bytes which are not UTF-8 come out as they went in.
  const stored = new Map<string, string>();
  const blobs = changed.flatMap(({ versions }) => versions.flatMap((version) => blobOf(version) ?? []));
  await visitBlobs(repository, blobs, 256 * 1024 ** 2, (blob, { bytes }) => stored.set(blob, bytes.toString('latin1')));

  const files = changed.map((file) => {
    const originals = file.versions.map((version) => stored.get(blobOf(version) ?? '') ?? '');
    return { file, originals, ...abridge(file.path, originals.map(asPlainText)) };
  });
  const secrets = await findSecrets(
    files.flatMap(({ file, texts }) => [...new Set(texts)].map((text) => ({ path: file.path, text }))),
  );
  const mask = masker(secrets);
  const masked: Masked[] = [];

  const redacted = files.map(({ file, originals, texts, abridged, realLines }) => {
    const { path } = file;
    const shown = new Map<string, string>();
    const seen = new Set<string>();
    // The current version first, so that the report gives its line numbers.
    for (const text of new Set(texts.toReversed())) {
      const lineAt = lineCounter(text);
      const isCurrent = shown.size === 0;
      const toRealLine = (line: number): number => (isCurrent && realLines?.[line - 1]) || line;
      shown.set(
        text,
        mask(text, path, ({ start, value, rule }) => {
          if (isCurrent || !seen.has(value)) masked.push({ path, line: toRealLine(lineAt(start)), rule });
          seen.add(value);
        }),
      );
    }
    const contents = texts.map((text, index) =>
      shown.get(text) === originals[index] ? undefined : Buffer.from(shown.get(text) as string, 'latin1'),
    );
    return { ...file, contents, abridged, realLines };
  });
  return { files: redacted, masked: uniqueBy(masked, (place) => JSON.stringify(place)), secrets };
}

// Without its NUL bytes, the ASCII of a UTF-16 file is plain text for the reviewer and the secret rules.
function asPlainText(text: string): string {
  return /^(\xff\xfe|\xfe\xff)/.test(text) ? text.replaceAll('\0', '') : text;
}

function abridge(path: string, texts: string[]): Pick<RedactedFile, 'abridged' | 'realLines'> & { texts: string[] } {
  if (!isLockFile(path)) {
    const versions = texts.map((text) => leaveOutData(path, text));
    const [base, , head] = versions;
    // A notebook whose outputs were only cleared has changed too, although its diff is empty.
    const hasOtherData = head?.leftOut.join() !== base?.leftOut.join();
    const isAbridged = hasOtherData && (head?.leftOut.length !== 0 || head.text === base?.text);
    return {
      texts: versions.map(({ text }) => text),
      abridged: isAbridged ? 'embedded_data' : null,
      realLines: head?.realLines,
    };
  }
  const [base = '', reviewed = '', head = ''] = texts.map(shortenHashes);
  // A deleted one is not shown either, or git could take a new source file for it under another name.
  if (head !== '' && !isTooLongToShow(base, head)) {
    // The last review saw only an excerpt of a version that was too long, so the diff then starts from the base.
    const startsAtBase = isTooLongToShow(base, reviewed) || isTooLongToShow(reviewed, head);
    return { texts: [base, startsAtBase ? base : reviewed, head], abridged: null };
  }
  return { texts: [base, reviewed, head].map((text) => excerptNewSources(base, text)), abridged: 'lock_file' };
}

// For offsets that only grow.
function lineCounter(text: string): (offset: number) => number {
  let [line, next] = [1, text.indexOf('\n')];
  return (offset) => {
    for (; next >= 0 && next < offset; next = text.indexOf('\n', next + 1)) line++;
    return line;
  };
}
