// Turns a record into what another machine may have.
import { listEntries } from '../git/entries.js';
import type { Pushed } from '../git/pushed.js';
import type { Repository } from '../git/repository.js';
import { createReview } from '../log/create.js';
import { toResult } from '../log/expand.js';
import { isShared, type Logged } from '../log/log.js';
import { hasFalseSignature, type SigningKey, signRecord, withoutSignature } from '../log/signature.js';
import { ABSENT, idOf } from '../schema/change.js';
import type { RecordedReview } from '../schema/evidence.js';
import type { Finding } from '../schema/finding.js';
import { accessOf, type Details, type LogRecord, type StoredRecord } from '../schema/record.js';
import type { ChangeSummary, Result } from '../schema/result.js';
import { digest } from '../util/digest.js';
import { addTitleHashes, hasSafeId, type ReportsById } from './finding-ids.js';
import { dropUnsafeHashes, hasUnmaskedHashes } from './old-hashes.js';
import { isPushed, type Selection } from './select.js';
import { isFindingId, listIds, replaceIds, type StandInFor } from './stand-ins.js';

/** What the remote has already, and the means to hide the rest. */
export interface RedactionContext {
  pushed: Pushed;
  /** Every id in the remote's records. Sending one again tells no one anything new. */
  sharedIds: Set<string>;
  /** The findings whose body the remote's records have. */
  withBodies: Set<string>;
  standInFor: StandInFor;
  key: SigningKey | null;
  findings: ReportsById;
}

/** Codex's words, the focus and our messages can quote source or name local paths, so a shared record has none. */
export const noProse = { output: '', focus: null, notes: [], message: '', recommendation: '', next: null };

export async function redactRecords(
  repository: Repository,
  { records, currentFindings }: Selection,
  redaction: RedactionContext,
): Promise<StoredRecord[]> {
  const { pushed, sharedIds, withBodies, standInFor, findings } = redaction;
  const publicKeys = new Set<string | null>();
  const isPublic = (id: string): boolean => pushed.ids.has(id) || sharedIds.has(id) || publicKeys.has(id);
  const isPublicVersion = (version: string): boolean => version === ABSENT || isPublic(idOf(version));
  for (const record of records) {
    const hasPublicEntries = isPublic(record.changeKey ?? '') || (await isAllPushed(repository, pushed, record));
    if (hasPublicEntries) publicKeys.add(record.changeKey).add(record.patchKey);
    // With no omitted file, the patch key is a hash of masked text alone.
    else if (!hasUnmaskedHashes(record) && record.stored.review.change?.omitted.length === 0)
      publicKeys.add(record.patchKey);
  }

  const needsStandIn = (id: string): boolean => {
    if (isPublic(id)) return false;
    // A finding that was once shared under a stand-in keeps it, because others may have dismissed it by that id.
    return !isFindingId(id) || sharedIds.has(standInFor(id)) || !hasSafeId(findings, id, isPublic);
  };
  const redacted: StoredRecord[] = [];
  for (const record of records) {
    const evidence = hasUnmaskedHashes(record) ? await dropUnsafeHashes(repository, record, isPublicVersion) : record;
    // A body quotes the code that it is about. If that was never pushed, it goes only if someone has to act on it.
    const reportedOnPushed = new Set(isPushed(pushed, record) ? record.reports.map(({ id }) => id) : []);
    const keepsBody = (id: string): boolean =>
      reportedOnPushed.has(id) || currentFindings.has(id) || withBodies.has(id);
    const result = stripResult(record, pushed, keepsBody);
    const stripped = rebuild(
      record,
      result,
      { ...evidence, branch: nameBranch(repository, record, redaction) },
      isPublic,
    );

    const table = new Map(
      listIds(stripped)
        .filter(needsStandIn)
        .map((id) => [id, standInFor(id)]),
    );
    const withheld = table.size + (record.stored.review.withheld ?? 0);
    addTitleHashes(findings, table);
    const { signature } = record.stored.review;
    const review = { ...stripped.review, ...(withheld > 0 && { withheld }), ...(signature && { signature }) };
    redacted.push(renewSignature(replaceIds({ ...stripped, review }, table), record, redaction.key));
  }
  return redacted;
}

// A signature survives redaction unless ids were replaced. Then only the key's holder can sign the record again, and
// only if this machine made it.
function renewSignature(redacted: StoredRecord, original: Logged, key: SigningKey | null): StoredRecord {
  if (!hasFalseSignature(redacted)) return redacted;
  const isOurs = key !== null && !isShared(original) && original.stored.review.signature?.key === key.publicKey;
  return isOurs ? signRecord(redacted, key) : withoutSignature(redacted);
}

// Whether the remote has both sides of every changed file. After a rebase it has them in another tree.
async function isAllPushed(repository: Repository, { ids }: Pushed, record: Logged): Promise<boolean> {
  const { base_tree, tree } = record.stored.review.change ?? {};
  if (!base_tree || !tree || !/^[0-9a-f]+$/.test(base_tree + tree)) return false;
  if (ids.has(base_tree) && ids.has(tree)) return true;
  const isThere = (version: string): boolean => version === ABSENT || ids.has(idOf(version));
  if (!record.entries.every(({ to }) => isThere(to))) return false;
  // The reviewed tree may have been pruned.
  const entries = await listEntries(repository, base_tree, tree).catch(() => null);
  return entries?.every(({ from, to }) => isThere(from) && isThere(to)) ?? false;
}

function stripResult({ stored }: Logged, pushed: Pushed, keepsBody: (id: string) => boolean): Result {
  const { change, findings, format = 1 } = stored.review;
  // Format 1 showed nothing of a lock file. In today's format, that is what `excluded` says.
  const omitted = (change?.omitted ?? []).map((file) =>
    format === 1 && file.reason === 'lock_file' ? { ...file, reason: 'excluded' as const } : file,
  );
  return {
    ...toResult(stored as LogRecord),
    ...noProse,
    findings: (findings as Finding[]).map((finding) => (keepsBody(finding.id) ? finding : withoutBodies(finding))),
    change: change && stripChange({ ...change, omitted }, pushed),
    access: accessOf(stored),
  };
}

function withoutBodies(finding: Finding): Finding {
  const also = finding.also?.map(({ title }) => ({ title, body: '' }));
  return { ...finding, ...(finding.body && { body: '' }), ...(also && { also }) };
}

// `content` and `base` can hold a short commit id or a local branch's name. A secret file's size can reveal the length
// of its password.
function stripChange({ content: _content, ...change }: ChangeSummary, { refs }: Pushed): ChangeSummary {
  const withoutRemote = change.base.replace(/^[^/]+\//, '');
  const isOnRemote = [`heads/${withoutRemote}`, `heads/${change.base}`, `tags/${change.base}`].some((ref) =>
    refs.has(`refs/${ref}`),
  );
  const omitted = change.omitted.map((file) => (file.reason === 'secret_file' ? { ...file, bytes: null } : file));
  return { ...change, base: isOnRemote ? change.base : 'its base', omitted };
}

// Hides the name of a branch that has unpushed commits and is not on the remote. It may name unrelated work.
function nameBranch({ refs }: Repository, { branch, dismissal }: Logged, redaction: RedactionContext): string | null {
  const { pushed, standInFor } = redaction;
  if (branch === null || pushed.refs.has(`refs/heads/${branch}`)) return branch;
  if (dismissal) return null;
  const localTip = refs.get(`refs/heads/${branch}`);
  const isUnpushed = localTip !== undefined && !pushed.ids.has(localTip);
  return isUnpushed ? `unpushed-${standInFor(digest(branch)).slice(0, 8)}` : branch;
}

// Rebuilds `review` in today's format. The top-level fields are copied, except HEAD's ids if HEAD is unpushed.
function rebuild(
  { stored }: Logged,
  result: Result,
  evidence: RecordedReview,
  isPublic: (id: string) => boolean,
): StoredRecord {
  const { by = null, codex_version = null, previous = null, stands_for = [], knew_of = [], links } = stored.review;
  const details = {
    by,
    codex_version,
    previous,
    stands_for,
    knew_of,
    question: stripQuestion(stored),
    ...(links && { links }),
  };
  const checkout = isPublic(stored.commit_full ?? '') ? {} : { commit: null, commit_full: null, tree: null };
  return { ...stored, ...checkout, review: createReview(result, { review: evidence, details }) };
}

function stripQuestion({ review: { question, focus: maskedFocus } }: StoredRecord): Details['question'] {
  if (!question) return null;
  const { focus, model, effort, profile, rules, rubric } = question;
  // The digest is of the focus as it was typed, so it may go only if masking changed nothing.
  const isSafe = focus ? focus === digest(maskedFocus) : !maskedFocus;
  return {
    focus: isSafe ? (focus ?? null) : 'withheld',
    model,
    effort,
    rubric,
    ...(profile && { profile }),
    ...(rules && { rules }),
  };
}
