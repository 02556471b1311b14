import { applyPatch, structuredPatch } from 'diff';
import type { Unread } from '../coverage/coverage.js';
import { blobOf, visitBlobs, writeBlob } from '../git/blobs.js';
import type { Repository } from '../git/repository.js';
import type { Entry } from '../schema/change.js';

const largestMerged = 4 * 1024 ** 2;

/**
 * For each unread file, the version to compare with: the last that was reviewed, with the later edits that were
 * reviewed too applied to it. Null if a reviewed version is no longer stored.
 */
export async function resolveUnread(repository: Repository, unread: Unread[]): Promise<Entry[] | null> {
  const texts = new Map<string, string | null>();
  const versions = unread.flatMap(({ from, reviewedSince }) => [
    from,
    ...reviewedSince.flatMap((step) => [step.from, step.to]),
  ]);
  const limit = unread.some(({ reviewedSince }) => reviewedSince.length > 0) ? largestMerged : 0;
  await visitBlobs(
    repository,
    versions.flatMap((version) => blobOf(version) ?? []),
    limit,
    (blob, { size, bytes }) => texts.set(blob, size > limit || bytes.includes(0) ? null : bytes.toString('latin1')),
  );
  if (unread.some(({ from }) => blobOf(from) && !texts.has(blobOf(from) as string))) return null;

  const textOf = (version: string): string | null => texts.get(blobOf(version) ?? '') ?? null;
  const entries: Entry[] = [];
  for (const { path, from, to, reviewedSince } of unread) {
    // An edit that does not apply is simply shown again.
    const merged = reviewedSince.reduce((text, step) => {
      const [before, after] = [textOf(step.from), textOf(step.to)];
      if (text === null || before === null || after === null) return text;
      const patch = structuredPatch('', '', before, after, '', '', { context: 2, maxEditLength: 4000 });
      return (patch && applyPatch(text, patch, { autoConvertLineEndings: false })) || text;
    }, textOf(from));
    const isMerged = merged !== null && merged !== textOf(from) && merged !== textOf(to);
    entries.push({
      path,
      to,
      from: isMerged ? `${from.slice(0, 7)}${await writeBlob(repository, Buffer.from(merged, 'latin1'))}` : from,
    });
  }
  return entries;
}
