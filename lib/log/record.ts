import { isDeepStrictEqual } from 'node:util';
import { noEvidence, type RoundEvidence } from '../schema/evidence.js';
import { accessOf, type Details, type LogRecord, type StoredRecord } from '../schema/record.js';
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
    by: null,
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

export type IsPublic = (wording: string) => boolean;

/** Names each body in a record, together with its finding. */
export function wordingsOf({ review }: StoredRecord): string[] {
  return review.findings.flatMap(({ id, body, also = [] }) =>
    [body, ...also.map((words) => words.body)].flatMap((text) => (text ? `${id} ${text}` : [])),
  );
}

/** A record as other machines may have it: no focus, no local path, and of what can quote source only these bodies. */
export function toShared(record: StoredRecord, isPublic: IsPublic): StoredRecord {
  const { review } = record;
  const findings = review.findings.map((finding) => {
    const kept = (body: string): string => (isPublic(`${finding.id} ${body}`) ? body : '');
    return {
      ...finding,
      ...(finding.body && { body: kept(finding.body) }),
      ...(finding.also && { also: finding.also.map(({ title, body }) => ({ title, body: kept(body) })) }),
    };
  });
  const silent = { output: '', focus: null, notes: [], message: '', recommendation: '' };
  return { ...record, review: seal({ ...review, ...silent, findings }) };
}

/** A run and the rounds that led to it, oldest first. */
export function listRounds(log: Log, id: string): Logged[] {
  const rounds = new Set(log.find([keys.id(id)]));
  for (const { stored } of rounds)
    for (const earlier of stored.review.previous ? log.find([keys.id(stored.review.previous)]) : [])
      rounds.add(earlier);
  return [...rounds].reverse();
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
    return { ...stored, review: { ...stored.review, findings, usage, access: accessOf(stored) } };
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
