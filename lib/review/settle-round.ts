import type { Range } from '../coverage/range.js';
import { textsToTrack } from '../findings/needed-texts.js';
import { recordsToCompare, type Settlement, settle, textsToSettle } from '../gate/settle.js';
import { listEntries } from '../git/entries.js';
import { freeze } from '../git/freeze.js';
import type { Repository } from '../git/repository.js';
import { withCleanupDeadline } from '../run/checkout.js';
import type { Target } from '../run/target.js';
import type { Entry } from '../schema/change.js';
import type { RecordedReview } from '../schema/evidence.js';
import { Problem } from '../schema/reasons.js';
import type { History } from './history.js';
import type { Prepared } from './prepare.js';
import { startRecord } from './record.js';
import type { Reply } from './reply.js';
import type { Review } from './request.js';

export interface SettledRound extends Settlement {
  record: RecordedReview;
  /** The range, with everything loaded that `assess` needs for the new record. */
  range: Range;
}

/** The checkout's content at the end of a run, and the paths that changed while it ran. */
export interface ContentNow {
  tree: string | null;
  changedPaths: string[];
}

/** Loads what the answers refer to, and turns them into this round's record. It must work even after the deadline. */
export async function settleRound(
  review: Review,
  history: History,
  { entries, told, files, patchKey, isHidden, shown }: Prepared,
  { attempts, replaced }: Pick<Reply, 'attempts' | 'replaced'>,
): Promise<SettledRound> {
  const { target } = review;
  const repository = withCleanupDeadline(target.repository);
  const range = { ...history.range, files };
  const editsSince = await diffEarlierTrees(repository, recordsToCompare({ told, attempts }), target.change.tree);
  const takenIds = new Set(history.records.flatMap(({ reports }) => reports.map(({ id }) => id)));
  const round = { range, patchKey, shown: entries, told, attempts, replaced, takenIds, editsSince, isHidden };

  await history.texts.load(textsToSettle(round), repository);
  const settlement = settle({ ...round, range: { ...range, texts: history.texts.forHashing(shown.secrets) } });
  const record = { ...startRecord(review), ...settlement.evidence, patchKey };
  await history.texts.load(textsToTrack([record], range), repository);
  return { ...settlement, record, range };
}

/** Freezes the checkout again, to tell whether it changed during the review. */
export async function readContentNow(target: Target): Promise<ContentNow> {
  const { change, folders } = target;
  if (change.source === 'commit' || change.source === 'proposal') return { tree: change.tree, changedPaths: [] };
  const repository = withCleanupDeadline(target.repository);
  try {
    const { tree } = await freeze(repository, change.source, folders);
    const entries = await listEntries(repository, change.tree, tree);
    return { tree, changedPaths: entries.map(({ path }) => path) };
  } catch {
    // Freezing worked before the run, so something has changed. The run's findings must still be recorded.
    return { tree: null, changedPaths: ['The checkout'] };
  }
}

async function diffEarlierTrees(
  repository: Repository,
  records: Set<RecordedReview>,
  currentTree: string,
): Promise<Map<string | null, Entry[]>> {
  const editsSince = new Map<string | null, Entry[]>();
  for (const tree of new Set([...records].map((record) => record.tree))) {
    // A record can come from another machine, so its tree is checked before it goes on a command line.
    if (tree === null || !/^[0-9a-f]+$/.test(tree)) continue;
    try {
      editsSince.set(tree, await listEntries(repository, tree, currentTree));
    } catch (error) {
      const isNotStoredHere = error instanceof Problem && error.reason === 'git_failed';
      if (!isNotStoredHere) throw error;
    }
  }
  return editsSince;
}
