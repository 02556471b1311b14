import type { FileVersion } from '../schema/change.js';
import type { Repository } from './repository.js';
import { type GitPlace, gitText, streamGit } from './run.js';

export interface Blob {
  size: number;
  /** At most the limit that the reader gave. */
  bytes: Buffer;
}

/**
 * Hands each object that exists to `visit`, cut at `limit` bytes, and keeps none of them.
 * git prints "<id> blob <size>\n<bytes>\n" for each name, or "<name> missing\n".
 */
export async function visitBlobs(
  repository: GitPlace,
  names: string[],
  limit: number,
  visit: (name: string, blob: Blob) => void,
): Promise<void> {
  const wanted = [...new Set(names)];
  if (wanted.length === 0) return;
  await repository.prefetch?.(wanted);
  let answered = 0;
  let header = '';
  let body: { size: number; seen: number; chunks: Buffer[] } | null = null;

  // Each takes what it can use of a chunk, and returns how many bytes that was.
  const readHeader = (chunk: Buffer): number => {
    const end = chunk.indexOf('\n');
    header += chunk.toString('latin1', 0, end < 0 ? chunk.length : end);
    if (end < 0) return chunk.length;
    const size = /^\w+ \w+ (\d+)$/.exec(header)?.[1];
    if (size === undefined) answered++;
    else body = { size: Number(size), seen: 0, chunks: [] };
    header = '';
    return end + 1;
  };
  const readBody = (chunk: Buffer, open: NonNullable<typeof body>): number => {
    const taken = chunk.subarray(0, open.size + 1 - open.seen);
    if (open.seen < limit) open.chunks.push(taken);
    open.seen += taken.length;
    if (open.seen > open.size) {
      visit(wanted[answered++] as string, {
        size: open.size,
        bytes: Buffer.concat(open.chunks, Math.min(open.size, limit)),
      });
      body = null;
    }
    return taken.length;
  };
  await streamGit(repository, ['cat-file', '--batch', '--buffer'], `${wanted.join('\n')}\n`, (chunk) => {
    for (let at = 0; at < chunk.length;)
      at += body ? readBody(chunk.subarray(at), body) : readHeader(chunk.subarray(at));
  });
}

/** One file of a commit or a tree, or null where it has none. */
export async function readFileAt(repository: Repository, treeish: string, path: string): Promise<Buffer | null> {
  let found: Buffer | null = null;
  await visitBlobs(repository, [`${treeish}:${path}`], 1024 ** 2, (_, { bytes }) => {
    found = bytes;
  });
  return found;
}

/** The blob of a side. Absent files and nested repositories have none. */
export function blobOf(side: FileVersion): string | undefined {
  return side === '' || side.startsWith('160000') ? undefined : side.slice(7);
}

/** The lines of each version that still exists. An absent file has none. */
export async function readLines(
  repository: Repository,
  versions: Iterable<FileVersion>,
): Promise<Map<FileVersion, string[]>> {
  const byBlob = Map.groupBy(new Set(versions), (version) => blobOf(version) ?? '');
  const texts = new Map<FileVersion, string[]>((byBlob.get('') ?? []).map((version) => [version, []]));
  const blobs = [...byBlob.keys()].filter((blob) => /^[0-9a-f]{40,64}$/.test(blob));
  await visitBlobs(repository, blobs, 16 * 1024 ** 2, (blob, { bytes }) => {
    const lines = bytes
      .toString()
      .replace(/\r?\n$/, '')
      .split(/\r?\n/);
    for (const version of byBlob.get(blob) ?? []) texts.set(version, lines);
  });
  return texts;
}

export async function writeBlob(repository: GitPlace, content: Buffer): Promise<string> {
  return gitText(repository, ['hash-object', '-w', '--no-filters', '--stdin'], { input: content });
}
