// One turn of an agent's session, in one checkout: what the content was at its start, and what the turn did to it.
import * as z from 'zod';
import { hasBinaryExtension } from '../change/content.js';
import { isSecretFile } from '../change/omissions.js';
import { isAncestor } from '../git/base.js';
import { blobOf } from '../git/blobs.js';
import { changeKey, listEntries } from '../git/entries.js';
import { freeze } from '../git/freeze.js';
import { tryGit } from '../git/run.js';
import { type Checkout, openCheckout } from '../run/checkout.js';
import { prepareFreezing } from '../run/frozen.js';
import type { Finding } from '../schema/finding.js';
import type { Caller } from '../schema/options.js';
import type { Result } from '../schema/result.js';
import { openJsonStore } from '../state/json-store.js';
import { keepObjects } from '../state/objects.js';
import { withScratch } from '../state/scratch.js';
import { digest } from '../util/digest.js';
import { listIntroduced } from './introduced.js';

const contentSchema = z.object({
  tree: z.string(),
  commit: z.string().nullable(),
  /** Submodules with uncommitted edits. */
  unrecorded: z.array(z.string()),
  /** A digest of the uncommitted edits. */
  editsKey: z.string(),
  /** How often HEAD had moved. */
  moves: z.int(),
  at: z.string(),
});

const noteSchema = z.object({
  /** Null if the hook for the start of a turn did not run. */
  start: contentSchema.nullable(),
  /** The content at each stop that was blocked. */
  blockedAt: z.array(z.string()),
  /** The last turn is over, and left nothing running. So what changes until the next prompt is the user's work. */
  isIdle: z.boolean(),
});

type Content = z.infer<typeof contentSchema>;

/** One move of HEAD. */
interface Step {
  commit: string;
  action: string;
}

/** What a turn has done by the time that it wants to stop. */
interface Work {
  /** False only where it is known that the agent did not edit this content. */
  mayHaveEdited: boolean;
  /** If a review's base has commits of the turn, as after a push to it: the commit before the first of them. */
  findEarlierBase: (result: Result) => Promise<string | undefined>;
  /** It committed or edited where a review of this checkout does not look. */
  isElsewhere: boolean;
  blocks: number;
  /** It has edited nothing since its last stop was blocked. */
  isUnchangedSinceBlock: boolean;
  /** Those of a review's blocking findings that the content did not have at the start. */
  listIntroduced: (result: Result) => Promise<Finding[]>;
  noteBlock: () => void;
  end: (hasBackgroundTasks: boolean) => void;
}

export interface Turn {
  root: string;
  /** A notification starts a turn too, but the edits before it are the agent's. */
  begin: (isNotification: boolean) => Promise<void>;
  describe: () => Promise<Work>;
}

export async function openTurn(session: string, caller: Caller): Promise<Turn> {
  const checkout = await openCheckout(caller);
  const store = openJsonStore(checkout.project, 'runs', noteSchema);
  const name = `${digest([session, checkout.root])}.turn`;
  return {
    root: checkout.root,
    async begin(isNotification) {
      const note = store.read(name);
      // A turn that was interrupted had no Stop event, so its edits belong to this one.
      const continues = note !== undefined && (!note.isIdle || isNotification);
      const start = continues ? note.start : (await observe(checkout)).content;
      store.write(name, { start, blockedAt: [], isIdle: false });
    },
    async describe() {
      const { start = null, blockedAt = [] } = store.read(name) ?? {};
      const { content, reflog } = await observe(checkout);
      const steps = start ? reflog.slice(0, Math.max(0, content.moves - start.moves)) : [];
      return {
        mayHaveEdited: !start || hasEdited(start, content, steps),
        isElsewhere: start !== null && (await hasWorkedElsewhere(checkout, start, content, steps)),
        findEarlierBase: ({ change }) => findEarlierBase(checkout, steps, change?.merge_base),
        blocks: blockedAt.length,
        isUnchangedSinceBlock: blockedAt.at(-1) === content.tree,
        listIntroduced: (result) => listIntroduced(checkout, caller, start, result),
        noteBlock: () => store.write(name, { start, blockedAt: [...blockedAt, content.tree], isIdle: false }),
        end: (hasBackgroundTasks) => store.write(name, { start: content, blockedAt: [], isIdle: !hasBackgroundTasks }),
      };
    },
  };
}

function observe(checkout: Checkout): Promise<{ content: Content; reflog: Step[] }> {
  return withScratch(checkout.project.home, async (scratch) => {
    const { repository, folders } = prepareFreezing(checkout, scratch);
    const [{ tree, unrecorded }, { stdout }] = await Promise.all([
      freeze(repository, 'worktree', folders),
      tryGit(repository, ['log', '--walk-reflogs', '--no-show-signature', '--format=%H %gs', 'HEAD', '--']),
    ]);
    const reflog = [...stdout.toString().matchAll(/^(\w+) (.*)/gm)].map(([, commit = '', action = '']) => ({
      commit,
      action,
    }));
    const entries = await listEntries(repository, repository.head?.tree ?? repository.emptyTree, tree);
    // The stop needs this content, to tell the turn's findings from earlier ones.
    const unwanted = entries.filter(({ path }) => isSecretFile(path) || hasBinaryExtension(path));
    keepObjects(checkout.project, scratch, new Set(unwanted.flatMap(({ to }) => blobOf(to) ?? [])));
    const commit = repository.head?.commit ?? null;
    return {
      content: {
        tree,
        commit,
        unrecorded,
        editsKey: changeKey(entries),
        moves: reflog.length,
        at: new Date().toISOString(),
      },
      reflog,
    };
  });
}

// `steps` are the turn's own, the newest first.
function hasEdited(start: Content, now: Content, steps: Step[]): boolean {
  const onlyLooked =
    steps.length > 0 && steps.every(({ action }) => /^(checkout: |pull.*: Fast-forward$)/.test(action));
  return now.tree !== start.tree && !(now.editsKey === start.editsKey && onlyLooked);
}

async function hasWorkedElsewhere(
  { repository }: Checkout,
  start: Content,
  now: Content,
  steps: Step[],
): Promise<boolean> {
  if (now.unrecorded.some((path) => !start.unrecorded.includes(path))) return true;
  const lastSwitch = steps.findIndex(({ action }) => action.startsWith('checkout: '));
  const leftBehind = lastSwitch < 0 ? undefined : steps.slice(lastSwitch).find(makesCommit);
  return leftBehind !== undefined && !(await isAncestor(repository, leftBehind.commit, 'HEAD'));
}

async function findEarlierBase(
  { repository }: Checkout,
  steps: Step[],
  base?: string | null,
): Promise<string | undefined> {
  const first = steps.findLastIndex(makesCommit);
  if (!base || first < 0) return undefined;
  // An amend or a rebase replaces a commit, so the first one that the turn made need not be the one that it pushed.
  for (const step of steps.slice(0, first + 1).toReversed()) {
    const isOwn = makesCommit(step) || replaysCommit(step);
    if (isOwn && (await isAncestor(repository, step.commit, base))) return `${step.commit}^`;
  }
  return undefined;
}

function replaysCommit({ action }: Step): boolean {
  return /^(rebase|pull)[^:]*\((pick|reword|edit|squash|fixup|continue)\):/.test(action);
}

function makesCommit({ action }: Step): boolean {
  return /^(commit(?! \(initial\))|cherry-pick|revert|am:|merge .*: Merge made)/.test(action);
}
