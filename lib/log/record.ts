import type { LogRecord, Review } from '../schema/record.js';
import type { Result } from '../schema/result.js';
import { checksumOf } from './lines.js';

/** The state of the checkout, for readers that compare a record with theirs. */
export interface Binding {
  head: { commit: string; tree: string } | null;
  dirty: boolean;
  /** The change held all of its branch's work. */
  spansBranch: boolean;
  endTree: string | null;
  startedAt: string;
}

export type Details = Partial<Omit<Review, keyof Result | 'checksum'>>;

export function createRecord(result: Result, details: Details, binding: Binding): LogRecord {
  const { chain: _chain, gaps: _gaps, preview: _preview, ...stored } = result;
  const review = seal({
    // First, so that a torn line still names its change.
    change_key: null,
    ...stored,
    question: null,
    branch: null,
    head: null,
    committed: false,
    codex_version: null,
    answered: false,
    covered: false,
    previous: null,
    entries: [],
    marks: [],
    dismissal: null,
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
  const completed = review.answered && binding.spansBranch;
  return {
    skill: gated ? 'codex-review' : (`codex-${result.mode}` as LogRecord['skill']),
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
export function toShared(record: LogRecord): LogRecord {
  const { review } = record;
  const findings = review.findings.map((finding) => ({ ...finding, body: '' }));
  const silent = { output: '', focus: null, notes: [], message: '', recommendation: '' };
  return { ...record, review: seal({ ...review, ...silent, findings }) };
}

function seal(review: Omit<Review, 'checksum'>): Review {
  return { ...review, checksum: checksumOf(review) };
}
