import { type Change, findChange, refuseUnfinished } from '../change/change.js';
import { excludedBy, includedBy } from '../change/omissions.js';
import { isOutsideOnly, resolveOnly } from '../change/only.js';
import type { Config } from '../config/config.js';
import type { Folders } from '../git/freeze.js';
import { createPrefetch } from '../git/partial-clone.js';
import { isDirty, type Repository } from '../git/repository.js';
import type { Scope, StatusOptions } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import type { StoredRecord } from '../schema/record.js';
import type { ChangeSummary } from '../schema/result.js';
import { prune } from '../state/prune.js';
import { settleAll } from '../util/settle-all.js';
import { nameSome } from '../util/words.js';
import { type Checkout, openCheckout, openScratch } from './checkout.js';
import { loadConfig } from './config.js';
import type { Context } from './context.js';
import { prepareFreezing } from './frozen.js';
import { adoptProposal } from './proposals.js';

/** What a command judges: a checkout's frozen change, with the config that applies to it. */
export interface Target extends Checkout {
  /** As the user gave it, for the commands that we suggest. */
  scope: StatusOptions;
  config: Config;
  change: Change;
  folders: Folders;
  /** The paths of `--only`, from the root. */
  only: string[];
  isExcluded: (path: string) => boolean;
  /** Whether the config asks to review a file that would otherwise be omitted. */
  isIncluded: (path: string) => boolean;
}

/** A change that is frozen already, with the scratch folder that has its objects. */
export interface HandedOver {
  change: Change;
  scratch: string;
  /** For a patch from `fix`: its records so far. */
  proposed?: StoredRecord[];
}

/** Freezes the change, unless it is given as `frozen`. An empty change is refused with `no_changes`. */
export async function openTarget(context: Context, scope: Scope, frozen?: HandedOver): Promise<Target> {
  const checkout = await openCheckout(context);
  const { project } = checkout;
  prune(project.home);
  const { repository, folders } = prepareFreezing(checkout, frozen?.scratch ?? openScratch(context, project));

  // The working tree is frozen while the config loads. Only the choice of the base has to wait for it.
  const loading = loadConfig(checkout, context.env);
  const configuredBase = loading.then(({ config }) => config.base);
  const [{ config, notes }, change] = await settleAll([
    loading,
    frozen?.change ?? findChange(repository, scope, folders, configuredBase),
    configuredBase,
  ]);

  context.facts.change = summarise(change);
  for (const note of notes) context.notes.add(note);
  if (change.unrecorded.length > 0) {
    const nested = nameSome(change.unrecorded);
    context.notes.add(`What is not committed inside ${nested} is not reviewed. Run codex-review there.`);
  }
  if (await leavesEditsOut(repository, change))
    context.notes.add('Uncommitted edits were left out. Only the commit was judged.');

  if (!frozen) refuseUnfinished(repository, change);
  if (change.entries.length === 0) throw new Problem('no_changes', `Nothing differs from ${change.base.name}.`);
  if (!frozen) await adoptProposal(project, change.key);
  const only = await resolveOnly(repository, change, context.cwd, scope.only ?? []);
  if (change.entries.every(({ path }) => isOutsideOnly(only, path)))
    throw new Problem('no_changes', `Nothing in ${nameSome(only)} differs from ${change.base.name}.`);
  const matchesGlob = excludedBy([...config.exclude, ...(scope.exclude ?? [])]);
  const isExcluded = (path: string): boolean => matchesGlob(path) || isOutsideOnly(only, path);
  const prefetch = createPrefetch(checkout.repository, [change.baseTree, change.tipTree]);
  const isIncluded = includedBy(config.include);
  return {
    ...checkout,
    project: { ...project, proposed: frozen?.proposed },
    repository: { ...repository, prefetch },
    scope,
    config,
    change,
    folders,
    only,
    isExcluded,
    isIncluded,
  };
}

/** The `change` field of a result. */
export function summarise(
  change: Change,
  { omitted = [], masked = [], rules = [] }: Partial<ChangeSummary> = {},
): ChangeSummary {
  const paths = new Set(change.entries.map(({ path }) => path));
  const nested = change.unrecorded
    .filter((path) => !paths.has(path))
    .map((path) => ({ path, reason: 'nested_repository' as const, bytes: null }));
  const contents = {
    worktree: 'the working tree',
    index: 'the index',
    commit: `commit ${change.tip.commit?.slice(0, 7)}`,
    proposal: 'the patched content',
  };
  return {
    base: change.base.name,
    merge_base: change.base.commit,
    base_tree: change.baseTree,
    tree: change.tree,
    content: contents[change.source],
    files: change.entries.length + nested.length,
    omitted: [...omitted.filter(({ path }) => paths.has(path)), ...nested],
    rules,
    masked: masked.filter(({ path }) => paths.has(path)),
  };
}

/** The command that reviews this target, or with another `name`, does that to it. */
export function reviewCommand({ scope }: Pick<Target, 'scope'>, name = 'review'): string {
  const words = ['codex-review', name];
  for (const flag of ['base', 'head', 'commit', 'uncommitted', 'staged'] as const) {
    const value = scope[flag];
    if (value) words.push(`--${flag}`);
    if (typeof value === 'string') words.push(quoteForShell(value));
  }
  for (const glob of scope.exclude ?? []) words.push('--exclude', quoteForShell(glob));
  for (const path of scope.only ?? []) words.push('--only', quoteForShell(path));
  if (scope.failOn) words.push('--fail-on', scope.failOn);
  return words.join(' ');
}

export function quoteForShell(word: string): string {
  return /^[\w./@:+-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}

// In CI, earlier steps leave files in the checkout that no one means to ship, so the note would be noise there.
async function leavesEditsOut(repository: Repository, { source, tip }: Change): Promise<boolean> {
  const judgesHead = source === 'commit' && tip.commit === repository.head?.commit;
  return judgesHead && !repository.env.CI && isDirty(repository, 'normal');
}
