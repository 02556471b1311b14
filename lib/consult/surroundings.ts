import { type Change, findChange } from '../change/change.js';
import { copyFolder, readFolder } from '../change/folder-copy.js';
import { excludedBy, includedBy } from '../change/omissions.js';
import { showChange } from '../change/shown.js';
import type { Config } from '../config/config.js';
import { listFiles } from '../git/entries.js';
import { createPrefetch } from '../git/partial-clone.js';
import { type FolderContent, gatherCopy } from '../reviewer/folder.js';
import type { ReviewerOptions } from '../reviewer/setup.js';
import { discardFrozen, prepareFreezing } from '../run/frozen.js';
import type { Scope } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { isWithin, userHome } from '../util/files.js';

/** What a consult may read: the working tree or the commit `head` as a review would show it, or else the current folder. */
export async function gatherSurroundings(
  { context, checkout, scratch }: ReviewerOptions,
  config: Config,
  diffOnly: boolean,
  head: string | undefined,
): Promise<FolderContent> {
  const { root, project } = checkout;
  if (diffOnly) return { kind: 'nothing' };
  if (checkout.repository === null) {
    if (head) throw new Problem('not_a_repository', '--head needs a git checkout.');
    if (isWithin(userHome(context.env), root)) {
      context.notes.add('Codex can read no file, because this is your home folder or above it.');
      return { kind: 'nothing' };
    }
    const { files, isWhole } = readFolder(root, project.home);
    if (!isWhole) context.notes.add('This folder is large, so Codex can read only the files nearest to its top.');
    return { kind: 'folder', write: (folder) => copyFolder(files, folder) };
  }

  const { repository, folders } = prepareFreezing({ root, project, repository: checkout.repository }, scratch);
  const freeze = (scope: Scope): Promise<Change> =>
    findChange(repository, scope, folders, Promise.resolve(config.base));
  // A question needs no base branch.
  const change = await freeze({ head }).catch((error) => {
    if (error instanceof Problem && ['bad_ref', 'shallow_clone'].includes(error.reason))
      return freeze(head ? { commit: head } : { uncommitted: true });
    throw error;
  });
  const files = await listFiles(repository, change.tree);
  const policy = {
    isExcluded: excludedBy(config.exclude),
    isIncluded: includedBy(config.include),
    maxBytes: config.max_diff_bytes,
    scratch,
    omitsHugeFiles: true,
  };
  const prefetch = createPrefetch(checkout.repository, [change.baseTree, change.tipTree]);
  const shown = await showChange({ ...repository, prefetch }, { ...change, files, unread: [] }, policy);
  const secretPaths = new Set(shown.omitted.filter(({ reason }) => reason === 'secret_file').map(({ path }) => path));
  discardFrozen({ folders, change }, (path) => secretPaths.has(path));
  return gatherCopy(repository, files, shown, false);
}
