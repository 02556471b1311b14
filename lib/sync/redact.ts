// Turns a record into what another machine may have.
import { listEntries } from '../git/entries.js';
import type { Pushed } from '../git/pushed.js';
import type { Repository } from '../git/repository.js';
import { createReview } from '../log/create.js';
import { toResult } from '../log/expand.js';
import type { Logged } from '../log/log.js';
import { ABSENT } from '../schema/change.js';
import type { RecordedReview } from '../schema/evidence.js';
import { accessOf, type Details, type LogRecord, type StoredRecord } from '../schema/record.js';
import type { ChangeSummary, Finding, Result } from '../schema/result.js';
import { digest } from '../util/digest.js';
import { addTitleHashes, hasSafeId, type ReportsById } from './finding-ids.js';
import { dropUnsafeHashes, hasUnmaskedHashes } from './old-hashes.js';
import { isPushed, type Selection } from './select.js';
import { isFindingId, listIds, replaceIds, type StandInFor } from './stand-ins.js';

/** What the remote has already, and the means to hide the rest. */
export interface Audience {
  pushed: Pushed;
  /** Every id in the remote's records. Sending one again tells no one anything new. */
  sharedIds: Set<string>;
  standInFor: StandInFor;
  findings: ReportsById;
}

/** Codex's words, the focus and our messages can quote source or name local paths, so a shared record has none. */
export const noProse = { output: '', focus: null, notes: [], message: '', recommendation: '', next: null };

export async function redactRecords(
  repository: Repository,
  { records, currentFindings }: Selection,
  audience: Audience,
): Promise<StoredRecord[]> {
  const { pushed, sharedIds, standInFor, findings } = audience;
  const publicKeys = new Set<string | null>();
  const isPublic = (id: string): boolean => pushed.ids.has(id) || sharedIds.has(id) || publicKeys.has(id);
  const isPublicVersion = (version: string): boolean => version === ABSENT || isPublic(version.slice(7));
  for (const record of records) {
    const hasPublicEntries = isPublic(record.changeKey ?? '') || (await isAllPushed(repository, pushed, record));
    if (hasPublicEntries) publicKeys.add(record.changeKey).add(record.patchKey);
    // A patch key is a hash of the masked diff, and of the ids of the omitted files.
    else if (!hasUnmaskedHashes(record) && record.stored.review.change?.omitted.length === 0)
      publicKeys.add(record.patchKey);
  }

  const needsStandIn = (id: string): boolean => {
    if (isPublic(id)) return false;
    // A finding keeps the name under which others know it, since they may have dismissed it.
    return !isFindingId(id) || sharedIds.has(standInFor(id)) || !hasSafeId(findings, id, isPublic);
  };
  const redacted: StoredRecord[] = [];
  for (const record of records) {
    const evidence = hasUnmaskedHashes(record) ? await dropUnsafeHashes(repository, record, isPublicVersion) : record;
    const hasPushedContent = isPushed(pushed, record);
    const result = stripResult(record, hasPushedContent, currentFindings);
    const stripped = rebuild(
      record,
      result,
      { ...evidence, branch: nameBranch(repository, record, audience) },
      isPublic,
    );

    const table = new Map(
      listIds(stripped)
        .filter(needsStandIn)
        .map((id) => [id, standInFor(id)]),
    );
    const withheld = table.size + (record.stored.review.withheld ?? 0);
    addTitleHashes(findings, table);
    redacted.push(
      replaceIds({ ...stripped, review: { ...stripped.review, ...(withheld > 0 && { withheld }) } }, table),
    );
  }
  return redacted;
}

// Whether the remote has both sides of every changed file. After a rebase it has them in another tree.
async function isAllPushed(repository: Repository, { ids }: Pushed, record: Logged): Promise<boolean> {
  const { base_tree, tree } = record.stored.review.change ?? {};
  if (!base_tree || !tree || !/^[0-9a-f]+$/.test(base_tree + tree)) return false;
  if (ids.has(base_tree) && ids.has(tree)) return true;
  const isThere = (version: string): boolean => version === ABSENT || ids.has(version.slice(7));
  if (!record.entries.every(({ to }) => isThere(to))) return false;
  // The reviewed tree may have been pruned.
  const entries = await listEntries(repository, base_tree, tree).catch(() => null);
  return entries?.every(({ from, to }) => isThere(from) && isThere(to)) ?? false;
}

function stripResult({ stored }: Logged, hasPushedContent: boolean, currentFindings: Set<string>): Result {
  const result = toResult(stored as LogRecord);
  // A body quotes the code that it is about. If that was never pushed, it goes only while someone has to act on it.
  const findings = (stored.review.findings as Finding[]).map((finding) =>
    hasPushedContent || currentFindings.has(finding.id) ? finding : withoutBodies(finding),
  );
  const change = stored.review.change && stripChange(stored.review.change, hasPushedContent);
  return { ...result, ...noProse, findings, change, access: accessOf(stored) };
}

function withoutBodies(finding: Finding): Finding {
  const also = finding.also?.map(({ title }) => ({ title, body: '' }));
  return { ...finding, ...(finding.body && { body: '' }), ...(also && { also }) };
}

// `content` and `base` can have the start of a commit's id, and a secret file's size gives its password's length.
function stripChange({ content: _content, ...change }: ChangeSummary, hasPushedContent: boolean): ChangeSummary {
  if (hasPushedContent) return { ...change, base: change.base.replace(/^[0-9a-f]{7,}\^?$/, 'a commit') };
  return { ...change, base: 'its base', omitted: change.omitted.map((omission) => ({ ...omission, bytes: null })) };
}

// A run is filed under the branch that was checked out, which may be other work than it reviewed.
function nameBranch({ refs }: Repository, { branch, dismissal }: Logged, audience: Audience): string | null {
  const { pushed, standInFor } = audience;
  if (branch === null || pushed.refs.has(`refs/heads/${branch}`)) return branch;
  if (dismissal) return null;
  const localTip = refs.get(`refs/heads/${branch}`);
  const isUnpushed = localTip !== undefined && !pushed.ids.has(localTip);
  return isUnpushed ? `unpushed-${standInFor(digest(branch)).slice(0, 8)}` : branch;
}

// A record of any format goes out in today's. Only the fields that are named here and in `createReview` go with it.
function rebuild(
  { stored }: Logged,
  result: Result,
  evidence: RecordedReview,
  isPublic: (id: string) => boolean,
): StoredRecord {
  const { by = null, codex_version = null, previous = null, stands_for = [], knew_of = [] } = stored.review;
  const details = { by, codex_version, previous, stands_for, knew_of, question: stripQuestion(stored) };
  const checkout = isPublic(stored.commit_full ?? '') ? {} : { commit: null, commit_full: null, tree: null };
  return { ...stored, ...checkout, review: createReview(result, { review: evidence, details }) };
}

function stripQuestion({ review: { question, focus: maskedFocus } }: StoredRecord): Details['question'] {
  if (!question) return null;
  const { focus, model, effort, profile, rules, rubric } = question;
  // The digest is of the focus as it was typed, so it may go only if masking changed nothing.
  const isSafe = !focus || focus === digest(maskedFocus);
  return {
    focus: isSafe ? (focus ?? null) : 'withheld',
    model,
    effort,
    rubric,
    ...(profile && { profile }),
    ...(rules && { rules }),
  };
}
