// Chooses the records that may go to a remote: those of content that it has, and those that a verdict on such content
// depends on. To find the second kind, we ask the gate whether its answer changes without them.
import { findChange } from '../change/change.js';
import { listIntactReviews } from '../coverage/coverage.js';
import type { Range } from '../coverage/range.js';
import { type Assessment, assess } from '../gate/assess.js';
import { createPrefetch } from '../git/partial-clone.js';
import type { Pushed } from '../git/pushed.js';
import { countsForGate, type Logged } from '../log/log.js';
import { type Content, createReminder } from '../log/reminder.js';
import { type History, loadHistory } from '../review/history.js';
import type { Checkout } from '../run/checkout.js';
import type { RecordedReview } from '../schema/evidence.js';
import { Problem } from '../schema/reasons.js';
import type { StoredRecord } from '../schema/record.js';
import { listPushedRanges, type PushedRange } from './pushed-ranges.js';

export interface Selection {
  records: Logged[];
  /** Findings that pushed content still has. Only the ranges that involve an unshared record are looked at. */
  currentFindings: Set<string>;
  /** New records for the findings that are in doubt on pushed content. */
  reminders: StoredRecord[];
}

/** What the remote has: its content, and the ids of its records and of the findings that those report. */
export interface Remote {
  pushed: Pushed;
  recordIds: Set<string>;
  findingIds: Set<string>;
}

// Teams exclude different files, so a review counts here whatever it excluded.
const acceptEveryExclusion = (): boolean => true;

/** Whether the remote has both ends of the change that the record is about. */
export function isPushed({ ids }: Pushed, { stored: { review } }: Logged): boolean {
  return review.change !== null && ids.has(review.change.tree) && ids.has(review.change.base_tree);
}

/** `candidates` are the records that the remote lacks, or has with less in them. */
export async function selectRecords(
  checkout: Checkout,
  scratch: string,
  candidates: Logged[],
  { pushed, recordIds, findingIds }: Remote,
): Promise<Selection> {
  const reviews = candidates.filter(({ dismissal }) => !dismissal);
  const unpushed = reviews.filter((record) => !recordIds.has(record.id) && !isPushed(pushed, record));
  const outgoing = reviews.filter((record) => isPushed(pushed, record));
  const keptBack = new Set(unpushed.map(({ id }) => id));
  const currentFindings = new Set<string>();
  const reminders: StoredRecord[] = [];

  const ranges = unpushed.length > 0 ? await listPushedRanges(checkout.repository, pushed, { unpushed, outgoing }) : [];
  for (const pushedRange of ranges) {
    const history = await loadRange(checkout, scratch, pushedRange);
    const records = history?.records.filter(countsForGate) ?? [];
    const optional = records.filter(({ id }) => keptBack.has(id));
    if (!history || optional.length === 0) continue;
    const { needed, assessment } = findNeeded(records, optional, history.range);
    for (const { id } of needed) keptBack.delete(id);
    for (const { id } of assessment.findings) currentFindings.add(id);

    // Only this clone's reflog, or hashes that we may not share, may tie such a finding to the pushed content.
    const neededFindings = new Set(needed.flatMap(({ reports }) => reports.map(({ id }) => id)));
    const unanswered = assessment.findings
      .filter(({ id, in_doubt }) => in_doubt && neededFindings.has(id))
      .map(({ id }) => id);
    if (unanswered.length > 0) reminders.push(createReminder(history.content, { unanswered }));
  }

  const sentReviews = reviews.filter(({ id }) => !keptBack.has(id));
  const sharedFindings = new Set([...findingIds, ...sentReviews.flatMap(({ reports }) => reports.map(({ id }) => id))]);
  const isSent = ({ id, dismissal }: Logged): boolean =>
    dismissal ? sharedFindings.has(dismissal.finding) : !keptBack.has(id);
  return { records: candidates.filter(isSent), currentFindings, reminders };
}

/** The optional records that the gate needs to reach the same result for this range. */
function findNeeded(records: Logged[], optional: Logged[], range: Range): { needed: Logged[]; assessment: Assessment } {
  // A review that is not intact gives no PASS. It only shortens the next review, on the machine that has its content.
  const intact = listIntactReviews(records, range, acceptEveryExclusion);
  const criteria = {
    threshold: null,
    isExcluded: acceptEveryExclusion,
    canCover: (record: RecordedReview) => intact.has(record),
  };
  const assessment = assess(records, range, criteria);
  const expected = describeOutcome(assessment);

  const dropped = new Set<Logged>();
  // The oldest go first, because a later record is often needed only to close an earlier one's finding.
  const tryDropping = (group: Logged[]): void => {
    for (const record of group) dropped.add(record);
    const rest = records.filter((record) => !dropped.has(record));
    if (describeOutcome(assess(rest, range, criteria)) === expected) return;
    for (const record of group) dropped.delete(record);
    if (group.length === 1) return;
    const middle = Math.ceil(group.length / 2);
    tryDropping(group.slice(0, middle));
    tryDropping(group.slice(middle));
  };
  tryDropping(optional.toSorted((a, b) => a.stored.timestamp.localeCompare(b.stored.timestamp)));
  return { needed: optional.filter((record) => !dropped.has(record)), assessment };
}

function describeOutcome({ unread, unreadCommits, findings }: Assessment): string {
  return JSON.stringify([
    unread.map(({ path }) => path),
    unreadCommits.map((commit) => commit?.id),
    findings
      .map(({ id, state, priority, in_doubt, patch_incorrect }) => [id, state, priority, in_doubt, patch_incorrect])
      .sort(),
  ]);
}

// Null if this clone is too shallow to judge the range.
async function loadRange(
  { repository, project }: Checkout,
  scratch: string,
  { base, head, branch }: PushedRange,
): Promise<(History & { content: Content }) | null> {
  const folders = { scratch, home: project.home, reports: [] };
  try {
    const scope = { base: base ?? repository.emptyTree, head };
    const found = await findChange(repository, scope, folders, Promise.resolve(undefined));
    const change = { ...found, tip: { commit: head, branch: branch ?? found.tip.branch } };
    const prefetch = createPrefetch(repository, [change.baseTree, change.tree]);
    const subject = { repository: { ...repository, prefetch }, project, change, folders, isIncluded: () => false };
    const content = {
      branch,
      changeKey: change.key,
      tree: change.tree,
      baseTree: change.baseTree,
      base: change.base.commit,
      head,
    };
    return { ...(await loadHistory({ notes: new Set() }, subject, () => false, null)), content };
  } catch (error) {
    if (error instanceof Problem && error.reason === 'shallow_clone') return null;
    throw error;
  }
}
