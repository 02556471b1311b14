import { mkdirSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { Environment } from '../schema/options.js';
import { readIfPresent } from '../util/files.js';
import { withoutGitConfig } from '../util/git-environment.js';
import { parseJson } from '../util/json.js';
import { settleAll } from '../util/settle-all.js';
import { renameLimit } from './patches.js';
import type { Repository } from './repository.js';
import { type GitPlace, git, gitText } from './run.js';

/** Pack name → its objects. The file exists only while the copy is whole. */
const packsSchema = z.record(z.string(), z.array(z.string()));
type Packs = z.infer<typeof packsSchema>;

// A pack is dropped once one of its objects is no longer wanted. Small ones keep that cheap.
const objectsPerPack = 2500;

/**
 * Makes `folder` a repository with our own settings and no remote. `owner` goes into its config, to show if another
 * run takes the copy over. Returns the packs of an earlier run that it still holds.
 */
export function initCopy({ emptyTree }: Repository, folder: string, owner: string): Packs {
  const gitDir = join(folder, '.git');
  const packs = packsSchema.safeParse(parseJson(readIfPresent(manifestOf(folder))?.toString() ?? '')).data;
  rmSync(manifestOf(folder), { force: true });
  // What a killed run, a power cut or a cleaner of temporary files left is not worth repairing.
  const files = [
    'index',
    ...Object.keys(packs ?? {}).flatMap((name) => ['pack', 'idx'].map((kind) => `objects/pack/pack-${name}.${kind}`)),
  ];
  const isWhole =
    packs !== undefined && files.every((file) => statSync(join(gitDir, file), { throwIfNoEntry: false })?.size);
  if (!isWhole) rmSync(folder, { recursive: true, force: true, maxRetries: 3 });

  rmSync(join(gitDir, 'refs'), { recursive: true, force: true });
  rmSync(join(gitDir, 'index.lock'), { force: true });
  for (const name of ['objects/pack', 'refs/heads', 'info']) mkdirSync(join(gitDir, name), { recursive: true });
  writeFileSync(join(gitDir, 'HEAD'), 'ref: refs/heads/change\n');
  writeFileSync(join(gitDir, 'config'), settings(emptyTree.length === 64, owner));
  // This file outranks the repository's own attributes, which could run a filter or hide a diff.
  writeFileSync(join(gitDir, 'info/attributes'), '* diff -text -filter -ident !eol !working-tree-encoding\n');
  return isWhole ? packs : {};
}

/** For running git in the copy, with none of the user's settings. */
export function openCopy(folder: string, env: Environment): GitPlace {
  const withoutGit = Object.entries(env).filter(([name]) => !name.startsWith('GIT_'));
  const own = {
    GIT_DIR: join(folder, '.git'),
    GIT_WORK_TREE: folder,
    ...withoutGitConfig,
  };
  return { root: folder, env: { ...Object.fromEntries(withoutGit), ...own } };
}

export function isOwnedBy(folder: string, owner: string): boolean {
  return readIfPresent(join(folder, '.git/config'))?.includes(owner) ?? false;
}

/** Leaves the copy with these branches, checked out at `change`, and with no object that they do not need. */
export async function fillCopy(
  source: Repository,
  folder: string,
  branches: Record<string, string> & { change: string },
  packs: Packs,
): Promise<void> {
  const { GIT_OBJECT_DIRECTORY, GIT_ALTERNATE_OBJECT_DIRECTORIES } = source.env;
  // It reads the source's objects, so that the files need not wait for the packs.
  const env = { ...openCopy(folder, source.env).env, GIT_OBJECT_DIRECTORY, GIT_ALTERNATE_OBJECT_DIRECTORIES };
  const copy = { root: folder, env, signal: source.signal };

  const checkOut = async (): Promise<void> => {
    if (Object.keys(packs).length > 0) await git(copy, ['clean', '-ffdxq']);
    await git(copy, ['-c', 'checkout.workers=0', 'read-tree', '--reset', '-u', branches.change]);
  };
  const [written] = await settleAll([updatePacks(copy, Object.values(branches), packs), checkOut()]);
  for (const [name, commit] of Object.entries(branches))
    writeFileSync(join(folder, '.git/refs/heads', name), `${commit}\n`);
  writeFileSync(`${manifestOf(folder)}.new`, JSON.stringify(written));
  renameSync(`${manifestOf(folder)}.new`, manifestOf(folder));
}

// An object that stayed from an earlier run could be the unmasked version of a file.
async function updatePacks(copy: GitPlace, commits: string[], packs: Packs): Promise<Packs> {
  const folder = join(copy.root, '.git/objects/pack');
  const wanted = new Set((await gitText(copy, ['rev-list', '--objects', '--no-object-names', ...commits])).split('\n'));
  const kept = Object.entries(packs).filter(
    ([, ids]) => ids.length > objectsPerPack / 5 && ids.every((id) => wanted.has(id)),
  );
  for (const file of readdirSync(folder)) if (!kept.some(([name]) => file.includes(name))) rmSync(join(folder, file));
  for (const [, ids] of kept) for (const id of ids) wanted.delete(id);

  const missing = [...wanted];
  const args = ['-c', 'core.fsync=none', 'pack-objects', '-q', '--window=0', '--compression=1', join(folder, 'pack')];
  while (missing.length > 0) {
    const ids = missing.splice(0, objectsPerPack);
    kept.push([await gitText(copy, args, { input: `${ids.join('\n')}\n` }), ids]);
  }
  return Object.fromEntries(kept);
}

function manifestOf(folder: string): string {
  return `${folder}.json`;
}

// Codex and the reviewer run git here too, under the machine's settings, which these outrank.
function settings(isSha256: boolean, owner: string): string {
  const isPosix = process.platform !== 'win32';
  return `[core]
repositoryformatversion = ${Number(isSha256)}
filemode = ${isPosix}
symlinks = ${isPosix}
autocrlf = false
fsmonitor = false
quotePath = false
longpaths = true
hooksPath = /dev/null
excludesFile = /dev/null
attributesFile = /dev/null
${isSha256 ? '[extensions]\nobjectformat = sha256' : ''}
[color]
diff = false
[diff]
noprefix = false
mnemonicPrefix = false
relative = false
renames = true
renameLimit = ${renameLimit}
algorithm = myers
[codex-review]
owner = ${owner}
`;
}
