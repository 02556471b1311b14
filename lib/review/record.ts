import { spansBranch } from '../change/change.js';
import type { RecordParts } from '../log/create.js';
import { firstReportsIn } from '../log/expand.js';
import { instructionsFor } from '../prompt/prompts.js';
import { withCleanupDeadline } from '../run/checkout.js';
import { appendRecord } from '../run/record.js';
import { explainError } from '../run/result.js';
import { emptyRecord, type RecordedReview } from '../schema/evidence.js';
import { isGated } from '../schema/record.js';
import { type Result, verdictOf } from '../schema/result.js';
import { digest } from '../util/digest.js';
import { loggedRecords } from './chain.js';
import { creditReviewers } from './deep.js';
import type { Known } from './known.js';
import { type Review, usualEffort } from './request.js';

/** What a run has learnt by its end. A run that failed early has none of it. */
interface RunDetails {
  record?: RecordedReview;
  codexVersion?: string | null;
  /** The effort that was sent. */
  effort?: string;
  /** The checkout's content when the run ended. */
  endTree?: string | null;
  /** With this run, reviews cover the whole change. */
  isCovered?: boolean;
}

/** The start of this run's record: which content it is about. Settling a round adds what the reviewer said. */
export function startRecord({ context, target }: Review): RecordedReview {
  const { change } = target;
  return {
    ...emptyRecord,
    id: context.id,
    changeKey: change.key,
    tree: change.tree,
    branch: change.tip.branch,
    base: change.base.commit,
    head: change.tip.commit,
    committed: change.tree === change.tipTree,
  };
}

/** Appends the run to the log, and returns `result` itself. If that fails, it returns a copy that is not a PASS. */
export async function recordReview(
  review: Review,
  known: Known,
  result: Result,
  run: RunDetails = {},
): Promise<Result> {
  const { context, target, request } = review;
  const { change, config } = target;
  let record = run.record ?? startRecord(review);
  if (request.threshold !== null && (run.record || run.isCovered))
    record = adoptAdvisoryRuns(review, known, record, run.isCovered === true);

  try {
    const repository = withCleanupDeadline(target.repository);
    const completed = run.isCovered === true && (await spansBranch(repository, change, config.base));
    // Freezing has already shown whether the working tree is clean, which saves a git call.
    const isKnownClean = change.source === 'worktree' && record.committed;
    await appendRecord(context, target, result, {
      review: record,
      details: describeRun(review, known, result, run),
      firstReports: firstReportsIn(loggedRecords(known, known.records)),
      completed,
      endTree: run.endTree,
      dirty: isKnownClean ? false : undefined,
    });
    return result;
  } catch (error) {
    const problem = explainError(error, context);
    const notes = [...result.notes, `This run is not in the log. ${problem.message}`];
    // `status` would deny a PASS that is not in the log.
    const hasSucceeded = result.verdict === 'pass' || result.verdict === 'done';
    return hasSucceeded ? { ...result, ...verdictOf(problem), notes } : { ...result, notes };
  }
}

function describeRun({ request }: Review, known: Known, result: Result, run: RunDetails): RecordParts['details'] {
  const { focus, model = null, profile, mode } = request;
  const { chain, unfixed } = known.assessment;
  const earlierRounds = loggedRecords(known, [...chain, ...unfixed.flatMap(({ openIn }) => openIn)]);
  return {
    question: {
      focus: focus && digest(focus),
      model,
      effort: run.effort ?? request.effort ?? usualEffort,
      rubric: digest(instructionsFor(mode, result.access ?? request.access, result.incremental)).slice(0, 12),
      ...(profile && { profile }),
      ...(request.rules && { rules: digest(request.rules.text) }),
    },
    stands_for: creditReviewers(result.reviewers, known.missingReviewers),
    codex_version: run.codexVersion ?? null,
    previous: earlierRounds.at(-1)?.id ?? null,
    knew_of: [...new Set(known.log.unreadable.map(({ id }) => id))],
  };
}

// `challenge --gate` can reuse an advisory challenge, whose record `status` does not read. The new record then repeats
// that challenge's coverage and its open findings, so that `status` agrees with this run.
function adoptAdvisoryRuns(
  { target }: Review,
  known: Known,
  record: RecordedReview,
  isCovered: boolean,
): RecordedReview {
  const advisory = new Set<RecordedReview>(known.records.filter(({ stored }) => !isGated(stored)));
  const { chain, unfixed } = known.assessment;
  const advisoryFindings = unfixed.filter(({ reports }) => reports.every((report) => advisory.has(report.record)));
  if (advisoryFindings.length === 0 && !chain.some((link) => advisory.has(link))) return record;

  const alreadyRecorded = new Set([...record.reports.map(({ id }) => id), ...(record.fix?.findings ?? [])]);
  const adopted = advisoryFindings.filter(
    ({ finding, isInherited }) => !isInherited && !alreadyRecorded.has(finding.id),
  );
  const firstReports = adopted.flatMap(({ reports }) => reports.slice(0, 1));
  const origins = [...new Set(firstReports.map((report) => report.record))];
  return {
    ...record,
    ...(isCovered && { covered: true, entries: target.change.entries }),
    cause: [...record.cause, ...origins.flatMap(({ cause }) => cause)],
    work: [...record.work, ...origins.flatMap(({ work }) => work)],
    reports: [...record.reports, ...firstReports.map(({ record: _origin, ...report }) => report)],
  };
}
