import type { Range } from '../coverage/range.js';
import { recordsBehind, type Settlement, settle } from '../gate/settle.js';
import { listEntries } from '../git/entries.js';
import { freeze } from '../git/freeze.js';
import { withCleanupDeadline } from '../run/checkout.js';
import type { Target } from '../run/target.js';
import type { Entry } from '../schema/change.js';
import type { RecordedReview } from '../schema/evidence.js';
import { Problem } from '../schema/reasons.js';
import type { Replies } from './ask.js';
import { type History, withTexts } from './history.js';
import type { Prepared } from './prepare.js';
import { startRecord } from './record.js';
import type { Review } from './request.js';

export interface SettledRound extends Settlement {
  record: RecordedReview;
  range: Range;
  moved: { tree: string | null; paths: string[] };
}

/** Reads what the answers refer to, and turns them into this round's record. It must end even after the deadline. */
export async function settleRound(
  review: Review,
  history: History,
  prepared: Prepared,
  { attempts, replaced }: Replies,
): Promise<SettledRound> {
  const { target } = review;
  const { change } = target;
  const { told } = prepared;
  const late = { ...target, repository: withCleanupDeadline(target.repository) };
  const answers = [...attempts.map(({ answer }) => answer), ...replaced];
  const calledFixed = new Set(
    answers.flatMap(({ judgements }) => judgements.filter(({ state }) => state === 'fixed').map(({ id }) => id)),
  );
  const candidates = told.filter(({ finding }) => calledFixed.has(finding.id));
  // Some of those calls may not be accepted, and then others build on different records.
  const trees = new Set(
    [
      ...[candidates, ...candidates.map((item) => [item])].flatMap(recordsBehind),
      ...candidates.flatMap(({ faulted }) => faulted),
    ].map(({ tree }) => tree),
  );
  const [moved, editsSince] = await Promise.all([findMoved(late), listEditsSince(late, trees)]);

  const reported = answers.flatMap(({ reports }) => reports.map(({ path }) => path ?? ''));
  const changed = new Set(change.entries.map(({ path }) => path));
  const edits = [
    ...[...editsSince.values()].flatMap((entries) =>
      entries.length > 2000 ? entries.filter(({ path }) => changed.has(path)) : entries,
    ),
    ...prepared.entries,
  ];
  const paths = reported.length + told.length > 0 ? [...reported, ...changed] : [];
  const range = await withTexts(
    late,
    { ...history.range, files: prepared.files },
    paths,
    paths.length > 0 ? edits.flatMap(({ from, to }) => [from, to]) : [],
  );

  const takenIds = new Set(history.records.flatMap(({ reports }) => reports.map(({ id }) => id)));
  const settlement = settle({
    range,
    patchKey: prepared.patchKey,
    shown: prepared.entries,
    told,
    attempts,
    replaced,
    takenIds,
    editsSince,
  });
  const record = { ...startRecord(review), ...settlement.evidence, patchKey: prepared.patchKey };
  return { ...settlement, record, range, moved };
}

async function listEditsSince(
  { repository, change }: Target,
  trees: Set<string | null>,
): Promise<Map<string | null, Entry[]>> {
  const editsSince = new Map<string | null, Entry[]>();
  for (const tree of trees) {
    try {
      if (tree !== null && /^[0-9a-f]+$/.test(tree))
        editsSince.set(tree, await listEntries(repository, tree, change.tree));
    } catch (error) {
      // It was pruned, or made on another machine.
      if (!(error instanceof Problem && error.reason === 'git_failed')) throw error;
    }
  }
  return editsSince;
}

async function findMoved({ repository, change, folders }: Target): Promise<{ tree: string | null; paths: string[] }> {
  if (change.source === 'commit') return { tree: change.tree, paths: [] };
  try {
    const { tree } = await freeze(repository, change.source, folders);
    return { tree, paths: (await listEntries(repository, change.tree, tree)).map(({ path }) => path) };
  } catch {
    // It could be frozen before the run, so it is not as it was. The findings must not be lost over that.
    return { tree: null, paths: ['The checkout'] };
  }
}
