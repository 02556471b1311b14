import { blobOf, readLines } from '../git/blobs.js';
import { listFiles } from '../git/entries.js';
import type { Repository } from '../git/repository.js';
import { ABSENT } from '../schema/change.js';
import type { Finding } from '../schema/result.js';
import { shorten } from '../util/words.js';
import { isSecretFile } from './omissions.js';
import { findSecrets, masker } from './secrets.js';

const mostLines = 8;

/** Gives each finding its lines in the tree, with `around` more on either side, masked. */
export async function addExcerpts(
  repository: Repository,
  tree: string,
  findings: Finding[],
  around = 1,
): Promise<Finding[]> {
  const paths = new Set(
    findings.flatMap(({ path, line_start }) =>
      path !== null && line_start !== null && !isSecretFile(path) ? path : [],
    ),
  );
  if (paths.size === 0) return findings;
  const files = await listFiles(repository, tree);
  const stored = await readLines(repository, [...paths].map((path) => files.get(path) ?? ABSENT).filter(blobOf));
  const sources = [...paths]
    .map((path) => ({ path, text: stored.get(files.get(path) ?? ABSENT)?.join('\n') ?? '' }))
    .filter(({ text }) => text !== '' && !text.includes('\0'));
  const mask = masker(await findSecrets(sources));
  const masked = new Map(sources.map(({ path, text }) => [path, mask(text, path).split('\n')]));

  return findings.map((finding) => {
    const { path, line_start: first, line_end: last } = finding;
    if (first === null) return finding;
    const start = Math.max(1, first - around);
    const lines =
      masked.get(path ?? '')?.slice(start - 1, Math.min(last ?? first, first + mostLines - 1) + around) ?? [];
    return lines.length === 0
      ? finding
      : { ...finding, excerpt: { start, lines: lines.map((line) => shorten(line, 400)) } };
  });
}
