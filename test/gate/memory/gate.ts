// `review`, `status` and `dismiss` over a repository in memory. They make the same calls to `assess`, `settle` and
// `judge` as lib/review/run.ts, but pass every record and every text, where the real commands look up only some.

import type { Range } from '../../../lib/coverage/range.js';
import { type Assessment, assess, isSettled } from '../../../lib/gate/assess.js';
import { type Attempt, judge } from '../../../lib/gate/judge.js';
import { settle } from '../../../lib/gate/settle.js';
import type { Answer } from '../../../lib/schema/answer.js';
import { noEvidence, type RecordedReview, type RoundEvidence } from '../../../lib/schema/evidence.js';
import { Problem } from '../../../lib/schema/reasons.js';
import type { Finding, Verdict } from '../../../lib/schema/result.js';
import { Repository, type Scope } from './repository.js';
import type { Reviewer } from './reviewers.js';

export type Outcome = Verdict & { findings: Finding[] };

const threshold = 'auto';

const cleanAnswer: Answer = {
  form: 'structured',
  reports: [],
  judgements: [],
  incorrect: false,
  complete: true,
  explanation: '',
  recommendation: '',
};

/** A repository with a log. */
export class GatedRepository extends Repository {
  readonly records: RecordedReview[] = [];

  status(scope: Scope = {}): Outcome {
    return toOutcome(this.#assess(this.range(scope)));
  }

  /** `sent` lists the files that the reviewer was shown. It is null if the answer came from the log. */
  review(reviewer: Reviewer, options: Scope & { full?: boolean } = {}): Outcome & { sent: string[] | null } {
    const range = this.range(options);
    const before = this.#assess(range, options.full);
    if (isSettled(before)) return { ...toOutcome(before), sent: null };

    const shown = before.unread.map(({ reviewedSince: _, ...entry }) => ({ ...entry, whole: true }));
    const earlier = before.unfixed.map(({ finding }) => finding).filter(({ state }) => state === 'open');
    const answer = { ...cleanAnswer, ...reviewer(earlier) };
    const attempts = [{ failure: null, earlier: earlier.map(({ id }) => id), answer }];
    const { evidence, fixed } = settle({
      range,
      patchKey: this.patchKey(range.entries),
      shown,
      told: before.unfixed,
      attempts,
      replaced: [],
      takenIds: new Set(this.records.flatMap(({ reports }) => reports.map(({ id }) => id))),
      editsSince: new Map(this.records.map(({ tree }) => [tree, tree ? this.diffTrees(tree, range.tree) : []])),
    });
    this.records.push(this.#toRecord(range, evidence));
    return { ...toOutcome(this.#assess(range), attempts, fixed), sent: shown.map(({ path }) => path) };
  }

  /** Dismisses a finding as it was last reported. */
  dismiss(id: string): void {
    const report = this.records.flatMap(({ reports }) => reports).findLast((candidate) => candidate.id === id);
    if (!report) throw new Error(`No review reported ${id}.`);
    const dismissal = {
      by: 'Test',
      at: '',
      reason: 'It is intended',
      finding: id,
      anchor: report.anchor,
      priority: report.finding.priority ?? 3,
      versions: [report.version],
    };
    this.records.push({ ...this.#toRecord(this.range(), noEvidence), changeKey: null, tree: null, dismissal });
  }

  #assess(range: Range, ignoresCoverage = false): Assessment {
    return assess(this.records, range, { threshold, isExcluded: () => false, canCover: () => !ignoresCoverage });
  }

  #toRecord(range: Range & { head: string }, evidence: RoundEvidence): RecordedReview {
    return {
      ...evidence,
      id: `record${this.records.length}`,
      dismissal: null,
      changeKey: range.key,
      patchKey: this.patchKey(range.entries),
      tree: range.tree,
      branch: range.branch,
      base: range.baseCommit,
      head: range.head,
      committed: range.uncommitted.length === 0,
      excluded: [],
    };
  }
}

function toOutcome(assessment: Assessment, attempts: Attempt[] = [], fixed: Finding[] = []): Outcome {
  const findings = [...fixed, ...assessment.findings];
  const coverage = assessment.unread.length > 0 ? new Problem('not_covered') : { omitted: 0, wasAnyReviewed: true };
  const verdict = judge({ attempts, findings, threshold, coverage, moved: [], command: 'codex-review review' });
  return { ...verdict, findings };
}
