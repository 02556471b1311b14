import { isDeepStrictEqual } from 'node:util';
import { noEvidence, type RoundEvidence } from '../schema/evidence.js';
import type { Details, LogRecord, StoredRecord } from '../schema/record.js';
import { createResult, type Finding, type Result, resultSchema } from '../schema/result.js';
import { noTokens } from '../schema/usage.js';
import { checksumOf, toFinding } from './formats/common.js';
import { keys } from './keys.js';
import type { Log, Logged } from './log.js';

/** The state of the checkout, for readers that compare a record with theirs. */
export interface Binding {
  head: { commit: string; tree: string } | null;
  dirty: boolean;
  /** Reviews cover all of the branch's work. */
  completed: boolean;
  endTree: string | null;
  startedAt: string;
}

/** What a record holds beside its result. */
export interface Additions {
  details?: Partial<Details>;
  evidence?: RoundEvidence;
  /** The findings as they were first reported, by id. What has not changed since is not stored again. */
  firstReports?: Map<string, Finding>;
}

export function createRecord(
  result: Result,
  { details, evidence, firstReports }: Additions,
  binding: Binding,
): StoredRecord {
  const { chain: _chain, gaps: _gaps, preview: _preview, ...stored } = result;
  const reported = new Set(evidence?.reports.map(({ id }) => id));
  const review = seal({
    // First, so that a torn line still names its change.
    change_key: null,
    format: 2,
    ...stored,
    findings: result.findings.map((finding) =>
      reported.has(finding.id) ? finding : abbreviate(finding, firstReports?.get(finding.id)),
    ),
    question: null,
    stands_for: [],
    branch: null,
    head: null,
    committed: false,
    codex_version: null,
    previous: null,
    dismissal: null,
    knew_of: [],
    ...noEvidence,
    ...evidence,
    reports: evidence?.reports.map(({ id, version, anchor }) => ({ id, version, anchor })) ?? [],
    patch_key: null,
    ...details,
  });

  const gated = result.fail_on !== null;
  const counted = ['pass', 'fail', 'done'].includes(result.verdict) && result.mode !== 'dismiss' ? result.findings : [];
  const listed = counted.filter(({ state }) => state !== 'dismissed');
  const isClean = gated
    ? result.verdict === 'pass'
    : result.verdict === 'done' && listed.every(({ state }) => state === 'fixed');
  const wtree = result.change?.tree ?? null;
  const moved = binding.endTree !== null && binding.endTree !== wtree;
  const { completed } = binding;
  return {
    skill: gated ? 'codex-review' : (`codex-${result.mode}` as StoredRecord['skill']),
    timestamp: new Date().toISOString(),
    wtree,
    status: gated || result.mode === 'challenge' ? (isClean ? 'clean' : 'issues_found') : null,
    gate: gated ? (isClean ? 'pass' : 'fail') : null,
    findings: listed.length,
    findings_fixed: listed.filter(({ state }) => state === 'fixed').length,
    commit: binding.head?.commit.slice(0, 7) ?? null,
    commit_full: binding.head?.commit ?? null,
    tree: binding.head?.tree ?? null,
    dirty: binding.dirty,
    completed,
    converged: completed && !moved,
    review_binding: {
      state: moved ? 'changed' : completed ? 'verified' : 'incomplete',
      start_wtree: wtree,
      end_wtree: binding.endTree,
      started_at: binding.startedAt,
    },
    review,
  };
}

/** A record as other machines may have it: nothing that can quote source, a focus or a local path. */
export function toShared(record: StoredRecord): StoredRecord {
  const { review } = record;
  const findings = review.findings.map((finding) => ({
    ...finding,
    ...(finding.body && { body: '' }),
    ...(finding.also && { also: finding.also.map(({ title }) => ({ title, body: '' })) }),
  }));
  const silent = { output: '', focus: null, notes: [], message: '', recommendation: '' };
  return { ...record, review: seal({ ...review, ...silent, findings }) };
}

/** Each finding as it was first reported among these records, which come oldest first. */
export function firstReportsIn(records: Logged[]): Map<string, Finding> {
  return new Map(
    records.flatMap(({ reports }) => reports.map(({ id, finding }): [string, Finding] => [id, finding])).reverse(),
  );
}

/** The records with their findings written out. */
export function expand(log: Log, records: Logged[]): LogRecord[] {
  const short = records.flatMap(({ stored }) => stored.review.findings).filter(({ title }) => title === undefined);
  const firstReports = firstReportsIn(log.find([...new Set(short.map(({ id }) => keys.finding(id)))]));
  const lost = {
    priority: null,
    title: 'The record that reported this is missing',
    body: '',
    path: null,
    line_start: null,
    line_end: null,
    confidence: null,
    state: 'open',
    dismissal: null,
  } as const;
  return records.map(({ stored }) => {
    const findings = stored.review.findings.map((finding) =>
      toFinding(
        finding.title === undefined ? { ...(firstReports.get(finding.id) ?? lost), new: false, ...finding } : finding,
      ),
    );
    const usage = stored.review.usage && { ...noTokens, ...stored.review.usage };
    return { ...stored, review: { ...stored.review, findings, usage } };
  });
}

/** A record's result. A field whose value this release does not know falls back to its default. */
export function toResult({ review }: LogRecord): Result {
  const fields = Object.entries(resultSchema.unwrap().shape).flatMap(([name, schema]) => {
    const { data } = schema.safeParse(review[name as keyof typeof review]);
    return data === undefined ? [] : [[name, data]];
  });
  const unknown = { mode: 'review', verdict: 'unverified', reason: null, message: '', recommendation: '' } as const;
  return createResult({ id: review.id, ...unknown, ...Object.fromEntries(fields) });
}

function abbreviate(finding: Finding, first: Finding | undefined): Partial<Finding> & { id: string } {
  if (!first || first.title !== finding.title) return finding;
  const expected: Finding = { ...first, new: false };
  const changed = Object.entries(finding).filter(
    ([field, value]) => !isDeepStrictEqual(value, expected[field as keyof Finding]),
  );
  return { id: finding.id, ...Object.fromEntries(changed) };
}

function seal(review: Omit<StoredRecord['review'], 'checksum'>): StoredRecord['review'] {
  return { ...review, checksum: checksumOf(review) };
}
