import * as z from 'zod';
import { changeKey, listEntries } from '../git/entries.js';
import { freeze } from '../git/freeze.js';
import { tryGit } from '../git/run.js';
import { openCheckout } from '../run/checkout.js';
import { prepareFreezing } from '../run/frozen.js';
import type { Caller } from '../schema/options.js';
import { openJsonStore } from '../state/json-store.js';
import { withScratch } from '../state/scratch.js';
import { digest } from '../util/digest.js';

const stateSchema = z.object({
  tree: z.string(),
  commit: z.string().nullable(),
  /** Submodules with uncommitted edits. */
  unrecorded: z.array(z.string()),
  /** Names the uncommitted edits. */
  edits: z.string(),
  /** How often HEAD had moved. */
  moves: z.int(),
});

type Observation = z.infer<typeof stateSchema> & { reflog: string[] };

interface Work {
  /** False only where it is known that the agent did not edit this content. */
  mayHaveEdited: boolean;
  /** The commit at which the turn began, if it made any. */
  since: string | null;
  /** It committed or edited where a review of this checkout does not look. */
  isElsewhere: boolean;
}

/** One turn of an agent's session, in one checkout. */
export interface Turn {
  begin: () => Promise<void>;
  describe: () => Promise<Work>;
  end: () => void;
}

export async function openTurn(session: string, caller: Caller): Promise<Turn> {
  const checkout = await openCheckout(caller);
  const store = openJsonStore(checkout.project, 'runs', stateSchema);
  const name = `${digest([session, checkout.root])}.turn`;
  const observe = (): Promise<Observation> => withScratch(checkout.project.home, observeWith);
  const observeWith = async (scratch: string): Promise<Observation> => {
    const { repository, folders } = prepareFreezing(checkout, scratch);
    const [{ tree, unrecorded }, { stdout }] = await Promise.all([
      freeze(repository, 'worktree', folders),
      tryGit(repository, ['log', '--walk-reflogs', '--no-show-signature', '--format=- %gs', 'HEAD', '--']),
    ]);
    const reflog = stdout.toString().match(/(?<=^- ).*/gm) ?? [];
    const edits = changeKey(await listEntries(repository, repository.head?.tree ?? repository.emptyTree, tree));
    return { tree, commit: repository.head?.commit ?? null, unrecorded, edits, moves: reflog.length, reflog };
  };

  return {
    async begin() {
      // A turn that was interrupted had no Stop event, so its edits belong to this one.
      if (store.read(name)) return;
      const { reflog: _, ...state } = await observe();
      store.write(name, state);
    },
    async describe() {
      const start = store.read(name);
      if (!start) return { mayHaveEdited: true, since: null, isElsewhere: false };
      const { tree, commit, unrecorded, edits, moves, reflog } = await observe();
      const steps = reflog.slice(0, Math.max(0, moves - start.moves));
      const onlyLooked = steps.length > 0 && steps.every((step) => /^(checkout: |pull.*: Fast-forward$)/.test(step));
      const hasCommitted = steps.some((step) => step.startsWith('commit'));
      const wentBack = commit === start.commit && steps[0]?.startsWith('checkout: ') === true;
      return {
        mayHaveEdited: tree !== start.tree && !(edits === start.edits && onlyLooked),
        since: hasCommitted ? start.commit : null,
        isElsewhere: (wentBack && hasCommitted) || unrecorded.some((path) => !start.unrecorded.includes(path)),
      };
    },
    end: () => store.remove(name),
  };
}
