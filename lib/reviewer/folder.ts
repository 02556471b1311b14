import { type Dependency, findDependencies } from '../change/dependencies.js';
import type { Shown } from '../change/shown.js';
import type { Repository } from '../git/repository.js';
import { describeCaveats } from '../prompt/prompts.js';
import type { FileVersion } from '../schema/change.js';

/** What the reviewer finds in its folder. */
export type FolderContent =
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
): Promise<FolderContent> {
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
export function caveatsOf(content: FolderContent): string {
  return content.kind === 'commits' ? content.caveats : '';
}
