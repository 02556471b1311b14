import type { Entry } from '../schema/change.js';
import type { Patch } from '../schema/patch.js';
import { Problem } from '../schema/reasons.js';
import { nameSome } from '../util/words.js';
import { diffTree } from './entries.js';
import type { Repository } from './repository.js';
import { git, gitFailure, splitFields, streamGit, tryGit } from './run.js';

/** Finding renames among more edited files than this takes longer than it saves. */
export const renameLimit = 5000;

const patchFormat = ['--patch', '--text', '--no-ext-diff', '--no-textconv', '--no-color', '-M', `-l${renameLimit}`];

/** The diff between two trees, file by file, or null once it passes `maxBytes`. `entries` is what it must hold. */
export async function readPatches(
  repository: Repository,
  trees: [string, string],
  entries: Entry[],
  maxBytes: number,
  contextLines = 3,
): Promise<Patch[] | null> {
  if (entries.length === 0) return [];
  const args = [...diffTree, ...patchFormat, `-U${contextLines}`, ...trees];
  const listingBytes = entries.reduce((total, { path }) => total + 160 + Buffer.byteLength(path), 0);
  const { ok, overflowed, stdout, stderr } = await tryGit(repository, args, { maxBytes: maxBytes + listingBytes });
  if (overflowed) return null;
  if (!ok) throw gitFailure(args, stderr);

  // The raw listing comes first and ends with an empty field. The patches follow in the same order.
  const end = stdout.indexOf('\0\0');
  if (stdout.length - end - 2 > maxBytes) return null;
  const fields = splitFields(stdout.subarray(0, end + 1));
  const sections = stdout.toString('utf8', end + 2).split(/(?<=\n)(?=diff --git )/);
  const patches: Patch[] = [];
  let section = 0;
  for (const { path, renamedFrom, sectionCount } of readListing(fields)) {
    patches.push({ path, renamedFrom, text: tidy(sections.slice(section, section + sectionCount).join('')) });
    section += sectionCount;
  }

  const shown = new Set(patches.flatMap((patch) => [patch.path, patch.renamedFrom]));
  const lost = entries.map((entry) => entry.path).filter((path) => !shown.has(path));
  if (lost.length > 0 || section !== sections.length) {
    throw new Problem('git_failed', `git's diff does not match the changed files: ${nameSome(lost)}`);
  }
  return patches;
}

/** The size of each file's diff between two trees. It keeps none of the text, so it suits a diff of any size. */
export async function measurePatches(
  repository: Repository,
  trees: [string, string],
): Promise<{ path: string; bytes: number }[]> {
  const listed = splitFields(await git(repository, [...diffTree, '-M', `-l${renameLimit}`, ...trees]));
  const shares: { path: string; bytes: number }[] = [];
  // One share for each section of the patch, in the order of the listing.
  for (const { path, sectionCount } of readListing(listed)) {
    for (let section = 0; section < sectionCount; section++) shares.push({ path, bytes: 0 });
  }

  const marker = '\ndiff --git ';
  let section = 0;
  let carried = '';
  await streamGit(
    repository,
    [...diffTree.filter((flag) => flag !== '--raw'), ...patchFormat, ...trees],
    '',
    (chunk) => {
      const pieces = (carried + chunk.toString('latin1')).split(marker);
      for (const [index, piece] of pieces.entries()) {
        if (index > 0) section++;
        const share = shares[section];
        if (share) share.bytes += piece.length;
      }
      // A marker can be cut in two by the end of a chunk.
      carried = (pieces.at(-1) as string).slice(1 - marker.length);
    },
  );
  return shares;
}

// Each file is ":<modes and ids> <status>", then its old path if it was renamed, then its path.
function* readListing(fields: string[]): Generator<{ path: string; renamedFrom?: string; sectionCount: number }> {
  for (let index = 0; index < fields.length;) {
    const status = fields[index++]?.split(' ')[4]?.[0];
    const renamedFrom = status === 'R' ? fields[index++] : undefined;
    // A file that became a link, or the reverse, is printed as a deletion and a creation.
    yield { path: fields[index++] as string, renamedFrom, sectionCount: status === 'T' ? 2 : 1 };
  }
}

// Neither git's guess at the enclosing function nor whole object ids are worth their tokens.
function tidy(text: string): string {
  return text
    .replace(/(?<=\n)(@@ [^@\n]+ @@)[^\n]*/g, '$1')
    .replace(/(?<=\n)index (\w{7})\w+\.\.(\w{7})\w+/g, 'index $1..$2');
}
