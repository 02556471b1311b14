import { isDeepStrictEqual } from 'node:util';
import type { RecordedReview } from '../schema/evidence.js';
import type { Finding } from '../schema/finding.js';
import type { Details, StoredRecord } from '../schema/record.js';
import type { Result } from '../schema/result.js';
import { withChecksum } from './formats/common.js';
import { pickEvidence } from './formats/format-3.js';

/** What a record contains beside the run's result. */
export interface RecordParts {
  /** What the gate reads. */
  review: RecordedReview;
  details?: Partial<Details>;
  /** Each earlier finding as it was first reported, by id. Only what has changed since is stored again. */
  firstReports?: Map<string, Finding>;
  /** The checkout's HEAD, and whether tracked files differ from it. */
  head: { commit: string; tree: string } | null;
  dirty: boolean;
  /** With this run, reviews cover all of the branch's work. */
  completed?: boolean;
  /** The checkout's content when the run ended. */
  endTree?: string | null;
  startedAt: string;
}

/** Builds every line that we write to the log. */
export function createRecord(result: Result, parts: RecordParts): StoredRecord {
  return { ...createSummary(result, parts), review: createReview(result, parts) };
}

/** The checksummed part of a record. */
export function createReview(
  result: Result,
  { review, details, firstReports }: Pick<RecordParts, 'review' | 'details' | 'firstReports'>,
): StoredRecord['review'] {
  const { chain: _chain, gaps: _gaps, preview: _preview, running: _running, patch: _patch, ...storedResult } = result;
  const reportedNow = new Set(review.reports.map(({ id }) => id));
  const findings = result.findings.map((finding) =>
    reportedNow.has(finding.id) ? finding : abbreviate(finding, firstReports?.get(finding.id)),
  );
  return withChecksum({
    // The two keys are first and last, so that a line which is torn at either end still names its change.
    change_key: review.changeKey,
    format: 3,
    ...storedResult,
    findings,
    question: null,
    stands_for: [],
    by: null,
    codex_version: null,
    previous: null,
    knew_of: [],
    ...details,
    branch: review.branch,
    head: review.head,
    committed: review.committed,
    dismissal: review.dismissal,
    ...pickEvidence(review),
    reports: review.reports.map(({ finding: _text, ...report }) => report),
    patch_key: review.patchKey,
  });
}

// The top-level fields are for other tools. They follow gstack's /codex skill, as docs/output.md describes.
function createSummary(result: Result, parts: RecordParts): Omit<StoredRecord, 'review'> {
  const { head, dirty, completed = false, endTree = null, startedAt } = parts;
  const isGated = result.fail_on !== null;
  const hasVerdict = ['pass', 'fail', 'done'].includes(result.verdict) && result.mode !== 'dismiss';
  const counted = hasVerdict ? result.findings.filter(({ state }) => state !== 'dismissed') : [];
  const fixed = counted.filter(({ state }) => state === 'fixed');
  const isClean = isGated ? result.verdict === 'pass' : result.verdict === 'done' && fixed.length === counted.length;
  const status = isClean ? 'clean' : 'issues_found';
  const gate = isClean ? 'pass' : 'fail';

  const startTree = result.change?.tree ?? null;
  const hasMoved = endTree !== null && endTree !== startTree;
  const stateIfUnmoved = completed ? 'verified' : 'incomplete';
  return {
    skill: isGated ? 'codex-review' : (`codex-${result.mode}` as StoredRecord['skill']),
    timestamp: new Date().toISOString(),
    wtree: startTree,
    status: isGated || result.mode === 'challenge' ? status : null,
    gate: isGated ? gate : null,
    findings: counted.length,
    findings_fixed: fixed.length,
    commit: head?.commit.slice(0, 7) ?? null,
    commit_full: head?.commit ?? null,
    tree: head?.tree ?? null,
    dirty,
    completed,
    converged: completed && !hasMoved,
    review_binding: {
      state: hasMoved ? 'changed' : stateIfUnmoved,
      start_wtree: startTree,
      end_wtree: endTree,
      started_at: startedAt,
    },
  };
}

// Keeps the id, and the fields that differ from the first report. `expand` reverses this.
function abbreviate(finding: Finding, first: Finding | undefined): Partial<Finding> & { id: string } {
  if (!first || first.title !== finding.title) return finding;
  const expected: Finding = { ...first, new: false };
  const changedFields = Object.entries(finding).filter(
    ([field, value]) => !isDeepStrictEqual(value, expected[field as keyof Finding]),
  );
  return { id: finding.id, ...Object.fromEntries(changedFields) };
}
