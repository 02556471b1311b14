// `npm version` makes a commit of its own just before the tag, which no review can have covered.
import { parentOf } from '../git/base.js';
import { readFileAt } from '../git/blobs.js';
import { listEntries } from '../git/entries.js';
import type { Repository } from '../git/repository.js';

const manifest = /(^|\/)(package|package-lock|npm-shrinkwrap)\.json$/;
const versionNumber = /^\d+\.\d+\.\d+([-+][\w.+-]+)?$/;

/** The commit's parent, if the commit changes nothing but a package's own version number. */
export async function findCommitBeforeBump(repository: Repository, commit: string): Promise<string | undefined> {
  const { commit: parent } = await parentOf(repository, commit);
  if (parent === null) return undefined;
  const entries = await listEntries(repository, parent, commit);
  if (entries.length === 0) return undefined;
  for (const { path, from, to } of entries) {
    const isPlainEdit = from.startsWith('100644:') && to.startsWith('100644:');
    if (!manifest.test(path) || !isPlainEdit) return undefined;
    const before = parseWithoutVersion(await readFileAt(repository, parent, path));
    const after = parseWithoutVersion(await readFileAt(repository, commit, path));
    if (before === undefined || before !== after) return undefined;
  }
  return parent;
}

// As text, because the order of keys matters in `exports`.
function parseWithoutVersion(bytes: Buffer | null): string | undefined {
  try {
    const value = JSON.parse(new TextDecoder().decode(bytes ?? undefined));
    for (const holder of [value, value.packages?.['']]) if (versionNumber.test(holder?.version)) delete holder.version;
    return JSON.stringify(value);
  } catch {
    return undefined;
  }
}
