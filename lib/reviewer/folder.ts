import { type Change, findChange } from '../change/change.js';
import { type Dependency, findDependencies } from '../change/dependencies.js';
import { copyFolder, readFolder } from '../change/folder-copy.js';
import { excludedBy } from '../change/omissions.js';
import { type Shown, showChange } from '../change/shown.js';
import type { Config } from '../config/config.js';
import { listFiles } from '../git/entries.js';
import type { Repository } from '../git/repository.js';
import { describeCaveats } from '../prompt/prompts.js';
import type { FileVersion } from '../schema/change.js';
import { Problem } from '../schema/reasons.js';
import { isWithin, userHome } from '../util/files.js';
import type { Setting } from './setup.js';

/** What the reviewer finds in its folder. */
export type Material =
  | {
      kind: 'commits';
      repository: Repository;
      branches: { base: string; change: string; reviewed?: string };
      dependencies: Dependency[];
      caveats: string;
    }
  /** For a consult outside a repository. */
  | { kind: 'folder'; write: (folder: string) => Promise<unknown> }
  | { kind: 'nothing' };

const pythonManifest = /(^|\/)(pyproject\.toml|setup\.py|setup\.cfg)$/;

/** The frozen copy of a change. */
export async function gatherCopy(
  checkout: Repository,
  files: Map<string, FileVersion>,
  shown: Shown,
  isFixRound: boolean,
): Promise<Material> {
  const { base, head, reviewed } = shown.commits;
  const branches = { base, change: head, ...(isFixRound && { reviewed }) };
  const dependencies = await findDependencies(checkout, files);
  const caveats = describeCaveats({
    submodules: [...files].filter(([, version]) => version.startsWith('160000')).map(([path]) => path),
    hasPythonPackage: [...files.keys()].some((path) => pythonManifest.test(path)),
    hasWorkspaceLinks: dependencies.some(({ workspaceLinks }) => workspaceLinks.size > 0),
  });
  return { kind: 'commits', repository: shown.repository, branches, dependencies, caveats };
}

/** What the reviewer must be told about its folder. */
export function caveatsOf(material: Material): string {
  return material.kind === 'commits' ? material.caveats : '';
}

/** What a consult may read: the working tree as a review would show it, or else the current folder. */
export async function gatherSurroundings(
  { job, place, scratch }: Setting,
  config: Config,
  diffOnly: boolean,
): Promise<{ material: Material; notes: string[] }> {
  const { repository, root, project } = place;
  if (diffOnly) return { material: { kind: 'nothing' }, notes: [] };
  if (repository === null) {
    if (isWithin(userHome(job.env), root))
      return {
        material: { kind: 'nothing' },
        notes: ['Codex can read no file, because this is your home folder or above it.'],
      };
    const { files, isWhole } = readFolder(root, project.home);
    const notes = isWhole ? [] : ['This folder is large, so Codex can read only the files nearest to its top.'];
    return { material: { kind: 'folder', write: (folder) => copyFolder(files, folder) }, notes };
  }

  const freeze = (uncommitted: boolean): Promise<Change> =>
    findChange(repository, { uncommitted }, { scratch, home: project.home }, Promise.resolve(config.base));
  // A question needs no base branch.
  const change = await freeze(false).catch((error) => {
    if (error instanceof Problem && ['bad_ref', 'shallow_clone'].includes(error.reason)) return freeze(true);
    throw error;
  });
  const files = await listFiles(repository, change.tree);
  const policy = {
    isExcluded: excludedBy(config.exclude),
    maxBytes: config.max_diff_bytes,
    scratch,
    omitsHugeFiles: true,
  };
  const shown = await showChange(repository, { ...change, files, unread: [] }, policy);
  return { material: await gatherCopy(repository, files, shown, false), notes: [] };
}
