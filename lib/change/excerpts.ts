import { listFiles } from '../git/entries.js';
import type { Repository } from '../git/repository.js';
import { ABSENT, type VersionedFile } from '../schema/change.js';
import type { Finding } from '../schema/finding.js';
import { shorten } from '../util/words.js';
import { openTexts } from './texts.js';

const mostLines = 8;
// Only generated code has a longer one.
const longestLine = 2000;

/** Gives each finding its lines in the tree, with `around` more on either side, masked. */
export async function addExcerpts(
  repository: Repository,
  tree: string,
  findings: Finding[],
  around = 1,
): Promise<Finding[]> {
  const located = findings.filter(({ path, line_start }) => path !== null && line_start !== null);
  if (located.length === 0) return findings;
  const files = await listFiles(repository, tree);
  const fileOf = ({ path }: Finding): VersionedFile => ({ path: path ?? '', version: files.get(path ?? '') ?? ABSENT });
  const texts = openTexts(repository);
  await texts.load(located.map(fileOf));
  const mask = texts.maskerForDisplay();

  return findings.map((finding) => {
    const { line_start: first, line_end: last } = finding;
    if (first === null) return finding;
    const { path, version } = fileOf(finding);
    const start = Math.max(1, first - around);
    const end = Math.min(last ?? first, first + mostLines - 1) + around;
    const lines = texts.linesOf(path, version)?.slice(start - 1, end) ?? [];
    if (lines.length === 0) return finding;
    return { ...finding, excerpt: { start, lines: lines.map((line) => shorten(mask(line), longestLine)) } };
  });
}
