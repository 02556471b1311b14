import { blobOf, visitBlobs } from '../git/blobs.js';
import { isolateEntries, readPatches } from '../git/patches.js';
import type { Repository } from '../git/repository.js';
import { type Patch, readPatch } from '../schema/patch.js';
import { Problem } from '../schema/reasons.js';
import type { Entry, FileVersion } from '../schema/record.js';
import type { Masked, Omission } from '../schema/result.js';
import { sum, uniqueBy } from '../util/collections.js';
import { digest } from '../util/digest.js';
import { formatBytes, nameSome } from '../util/words.js';
import { type Content, inspect, isBinary } from './content.js';
import { omissionByName } from './omissions.js';
import { findSecrets, masker, type Secrets } from './secrets.js';

/** What the reviewer may be shown of a change. */
export interface Diff {
  patches: Patch[];
  bytes: number;
  omitted: Omission[];
  masked: Masked[];
  secrets: Secrets;
  /** Names the changed lines without their context or place, so a rebase keeps it. */
  patchKey: string;
}

export interface DiffPolicy {
  isExcluded: (path: string) => boolean;
  maxBytes: number;
  scratch: string;
  /** Secrets that were found elsewhere, and that no rule may recognise here. */
  known?: Secrets;
}

export interface Span {
  baseTree: string;
  tree: string;
  entries: Entry[];
}

type ContentOf = (side: FileVersion) => Content | undefined;

export async function readDiff(repository: Repository, span: Span, policy: DiffPolicy): Promise<Diff> {
  const contents = new Map<string, Content>();
  const blobs = span.entries.flatMap(({ from, to }) => [from, to].flatMap((side) => blobOf(side) ?? []));
  await visitBlobs(repository, blobs, 1024 ** 2, (blob, read) => contents.set(blob, inspect(read)));
  const contentOf: ContentOf = (side) => contents.get(blobOf(side) ?? '');

  const { shown, omitted } = partition(span.entries, contentOf, policy);
  const tooLarge = (): Problem => refuse(shown, contentOf, policy.maxBytes);
  if (cannotFit(shown, contentOf, policy.maxBytes)) throw tooLarge();
  // A name that is not UTF-8 goes into the diff as it is spelled in the entries.
  const isAsStored = (entry: Entry, index: number): boolean =>
    entry === span.entries[index] && !entry.path.includes('\uFFFD');
  const isWhole = omitted.length === 0 && shown.every(isAsStored);
  const trees: [string, string] = isWhole
    ? [span.baseTree, span.tree]
    : await isolateEntries(repository, shown, policy.scratch);
  const raw = await readPatches(repository, trees, shown, policy.maxBytes);
  if (raw === null) throw tooLarge();

  const sidesOf = (entry: Entry): Content[] => [entry.from, entry.to].flatMap((side) => contentOf(side) ?? []);
  const wide = new Set(shown.filter((entry) => sidesOf(entry).some((side) => side.isUtf16)).map(({ path }) => path));
  // Without its NUL bytes, the ASCII of a UTF-16 file is plain text for the reviewer and the secret rules.
  const patches = raw.map((patch) =>
    wide.has(patch.path) ? { ...patch, text: patch.text.replaceAll('\0', '') } : patch,
  );
  const found = await findSecrets([
    ...patches.map(({ path, text }) => ({ path, text: text.replace(/(?<=\n)[-+ ]/g, '') })),
    ...shown.flatMap((entry) =>
      sidesOf(entry).flatMap(({ keyText }) => (keyText ? [{ path: entry.path, text: keyText }] : [])),
    ),
  ]);
  const secrets = new Map([...(policy.known ?? []), ...found]);
  return {
    ...maskPatches(patches, secrets),
    bytes: sum(patches, ({ text }) => Buffer.byteLength(text)),
    omitted,
    secrets,
    patchKey: digest([
      patches.map(({ text }) => digest(text.replace(/\n(?:[ @]|index |similarity )[^\n]*/g, ''))),
      span.entries.filter((entry) => omissionByName(entry, policy.isExcluded)),
      omitted,
    ]),
  };
}

function partition(
  entries: Entry[],
  contentOf: ContentOf,
  policy: DiffPolicy,
): { shown: Entry[]; omitted: Omission[] } {
  const shown: Entry[] = [];
  const omitted: Omission[] = [];
  for (const entry of entries) {
    const binary = (side: FileVersion): boolean => {
      const content = contentOf(side);
      return content !== undefined && isBinary(entry.path, content);
    };
    const side = entry.to || entry.from;
    const reason = omissionByName(entry, policy.isExcluded) ?? (binary(side) ? 'binary' : undefined);
    if (reason) omitted.push({ path: entry.path, reason, bytes: contentOf(side)?.size ?? null });
    // Text that replaces a binary is shown as a new file.
    else shown.push(binary(entry.from) ? { ...entry, from: '' } : entry);
  }
  return { shown, omitted };
}

// Decided from sizes, so that git is not asked to compare what would be refused anyway.
function cannotFit(entries: Entry[], contentOf: ContentOf, maxBytes: number): boolean {
  const size = (side: FileVersion): number => contentOf(side)?.size ?? 0;
  const [before, after] = [
    new Set(entries.map(({ from }) => blobOf(from))),
    new Set(entries.map(({ to }) => blobOf(to))),
  ];
  const isHuge = (side: FileVersion, others: Set<string | undefined>): boolean =>
    size(side) > 4 * maxBytes && !others.has(blobOf(side));
  const growth = Math.abs(sum(entries, ({ from, to }) => size(to) - size(from)));
  return growth > maxBytes || entries.some(({ from, to }) => isHuge(to, before) || isHuge(from, after));
}

function refuse(entries: Entry[], contentOf: ContentOf, maxBytes: number): Problem {
  const largest = entries
    .map(({ path, from, to }) => ({ path, size: Math.max(contentOf(from)?.size ?? 0, contentOf(to)?.size ?? 0) }))
    .sort((a, b) => b.size - a.size)
    .map(({ path, size }) => `${path} (${formatBytes(size)})`);
  return new Problem(
    'too_large',
    `The change passes the limit of ${formatBytes(maxBytes)} of diff. The largest files are ${nameSome(largest, 5)}.`,
  );
}

function maskPatches(patches: Patch[], secrets: Secrets): { patches: Patch[]; masked: Masked[] } {
  if (secrets.size === 0) return { patches, masked: [] };
  const places: Masked[] = [];
  let place: Omit<Masked, 'rule'>;
  const mask = masker(secrets, (rule) => places.push({ ...place, rule }));
  const masked = patches.map((patch) => {
    let text = '';
    for (const line of readPatch(patch.text)) {
      place = { path: patch.path, line: (line.kind === 'removed' ? line.oldLine : line.newLine) || null };
      text += `${mask(line.text)}\n`;
    }
    return { ...patch, text };
  });
  return { patches: masked, masked: uniqueBy(places, (item) => JSON.stringify(item)) };
}
