import { type Change, findChange, refuseUnfinished } from '../change/change.js';
import { excludedBy } from '../change/omissions.js';
import type { Config } from '../config/config.js';
import type { Folders } from '../git/freeze.js';
import { isDirty } from '../git/repository.js';
import type { Scope } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import type { ChangeSummary, Result } from '../schema/result.js';
import { withScratch } from '../state/project.js';
import { settleAll } from '../util/settle-all.js';
import { nameSome } from '../util/words.js';
import { openWorkspace, type Workspace } from './checkout.js';
import { loadConfig } from './config.js';
import type { Job } from './context.js';

/** A frozen change, with the settings under which it is judged. */
export interface Session extends Workspace {
  job: Job;
  scope: Scope;
  config: Config;
  change: Change;
  folders: Folders;
  isExcluded: (path: string) => boolean;
  notes: readonly string[];
}

/** Freezes the change, unless it is given as `frozen`, and runs `work` on it. An empty change ends as `no_changes`. */
export async function withSession(
  job: Job,
  scope: Scope,
  work: (session: Session) => Promise<Result>,
  frozen?: Change,
): Promise<Result> {
  const workspace = await openWorkspace(job);
  return withScratch(workspace.project.home, async (scratch) => {
    const folders = { scratch, home: workspace.project.home };
    const loading = loadConfig(workspace, job.env);
    const base = loading.then(({ config }) => config.base);
    const [{ config, notes: remarks }, change] = await settleAll([
      loading,
      frozen ?? findChange(workspace.repository, scope, folders, base),
      base,
    ]);
    const unrecorded = `What is not committed inside ${nameSome(change.unrecorded)} is not reviewed. Run codex-review there.`;
    const notes = [
      ...remarks,
      ...(change.unrecorded.length > 0 ? [unrecorded] : []),
      ...((await leavesEditsOut(workspace, change))
        ? ['Uncommitted edits were left out. Only the commit was judged.']
        : []),
    ];
    try {
      if (!frozen) refuseUnfinished(workspace.repository, change);
      if (change.entries.length === 0) throw new Problem('no_changes', `Nothing differs from ${change.base.name}.`);
      return await work({
        ...workspace,
        job,
        scope,
        folders,
        config,
        change,
        notes,
        isExcluded: excludedBy([...config.exclude, ...(scope.exclude ?? [])]),
      });
    } catch (error) {
      return job.failure(error, { change: summarise(change), notes });
    }
  });
}

// A runner's checkout holds the litter of earlier steps, which no one means to ship.
async function leavesEditsOut({ repository }: Workspace, { source, tip }: Change): Promise<boolean> {
  return (
    source === 'commit' && tip.commit === repository.head?.commit && !repository.env.CI && isDirty(repository, 'normal')
  );
}

export function summarise(
  change: Change,
  { omitted = [], masked = [], rules = [] }: Partial<ChangeSummary> = {},
): ChangeSummary {
  const paths = new Set(change.entries.map(({ path }) => path));
  const nested = change.unrecorded
    .filter((path) => !paths.has(path))
    .map((path) => ({ path, reason: 'nested_repository' as const, bytes: null }));
  return {
    base: change.base.name,
    merge_base: change.base.commit,
    base_tree: change.baseTree,
    tree: change.tree,
    content: { worktree: 'the working tree', index: 'the index', commit: `commit ${change.tip.commit?.slice(0, 7)}` }[
      change.source
    ],
    files: change.entries.length + nested.length,
    omitted: [...omitted.filter(({ path }) => paths.has(path)), ...nested],
    rules,
    masked: masked.filter(({ path }) => paths.has(path)),
  };
}

/** The command that reviews the session's change. */
export function reviewCommand({ scope }: Session): string {
  const quote = (word: string): string =>
    /^[\w./@:+-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
  const flags = (['base', 'head', 'commit', 'uncommitted', 'staged'] as const).flatMap((name) => {
    const value = scope[name];
    return value ? [`--${name}`, ...(value === true ? [] : [quote(value)])] : [];
  });
  const globs = (scope.exclude ?? []).flatMap((glob) => ['--exclude', quote(glob)]);
  return ['codex-review review', ...flags, ...globs].join(' ');
}
