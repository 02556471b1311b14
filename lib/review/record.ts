import { spansBranch } from '../change/change.js';
import type { Logged } from '../log/log.js';
import { type Additions, firstReportsIn } from '../log/record.js';
import { instructionsFor } from '../prompt/prompts.js';
import { recordRun, withCleanupDeadline } from '../run/checkout.js';
import { explainError } from '../run/context.js';
import type { Session } from '../run/target.js';
import { byTime, isGated } from '../schema/record.js';
import { type Result, verdictOf } from '../schema/result.js';
import { digest } from '../util/digest.js';
import { type Standing, standsFor } from './deep.js';
import type { History } from './history.js';
import { type Request, usualEffort } from './request.js';

/** What a run that got as far as a verdict knows. */
interface Run {
  assessment?: Standing;
  evidence?: Additions['evidence'];
  patchKey?: string | null;
  codexVersion?: string | null;
  /** The effort that was sent. */
  effort?: string;
  endTree?: string | null;
  /** With this run, reviews cover the whole change. */
  isCovered?: boolean;
}

/** Appends the run to the log. A PASS that is not in the log would be one that `status` denies, so it becomes unverified. */
export async function recordReview(
  session: Session,
  request: Request,
  { log, records }: History,
  result: Result,
  run: Run,
): Promise<Result> {
  const { job, change, config } = session;
  const { focus, model = null, profile, mode } = request;
  const effort = run.effort ?? request.effort ?? usualEffort;
  const rubric = digest(instructionsFor(mode, result.access ?? request.access)).slice(0, 12);
  const earlier = [
    ...(run.assessment?.chain ?? []),
    ...(run.assessment?.unfixed.flatMap(({ faulted }) => faulted as Logged[]) ?? []),
  ];
  const details = {
    change_key: change.key,
    patch_key: run.patchKey ?? null,
    question: { focus: focus && digest(focus), model, effort, rubric, ...(profile && { profile }) },
    stands_for: standsFor(result, run.assessment),
    branch: change.tip.branch,
    head: change.tip.commit,
    committed: change.tree === change.tipTree,
    codex_version: run.codexVersion ?? null,
    previous: earlier.sort((a, b) => byTime(a.stored, b.stored)).at(-1)?.id ?? null,
    knew_of: [...new Set(log.unreadable.map(({ id }) => id))],
  };
  const firstReports = firstReportsIn(records.toSorted((a, b) => byTime(a.stored, b.stored)));
  const evidence = request.threshold === null ? run.evidence : adoptAdvice(session, run);
  try {
    const completed =
      run.isCovered === true && (await spansBranch(withCleanupDeadline(session.repository), change, config.base));
    const isClean = change.source === 'worktree' && details.committed;
    await recordRun(
      job,
      session,
      result,
      { details, evidence, firstReports },
      { completed, endTree: run.endTree ?? null, ...(isClean && { dirty: false }) },
    );
    return result;
  } catch (error) {
    const problem = explainError(error, job);
    const notes = [...result.notes, `This run is not in the log. ${problem.message}`];
    return { ...result, notes, ...(['pass', 'done'].includes(result.verdict) && verdictOf(problem)) };
  }
}

// `challenge --gate` can build on an advisory answer, which `status` does not read. Its record then repeats that answer.
function adoptAdvice({ change }: Session, { assessment, evidence, isCovered }: Run): Additions['evidence'] {
  const isAdvice = (record: unknown): boolean => !isGated((record as Logged).stored);
  const adopted = (assessment?.unfixed ?? []).filter(({ origins }) => origins.every(isAdvice));
  if (!evidence || (adopted.length === 0 && !assessment?.chain.some(isAdvice))) return evidence;
  const said = new Set([...evidence.reports.map(({ id }) => id), ...(evidence.fix?.findings ?? [])]);
  const open = adopted.filter(({ finding, isInherited }) => !isInherited && !said.has(finding.id));
  return {
    ...evidence,
    ...(isCovered && { covered: true, entries: change.entries }),
    cause: [...evidence.cause, ...open.flatMap(({ origins }) => origins.flatMap(({ cause }) => cause))],
    reports: [...evidence.reports, ...open.flatMap(({ reports }) => reports.slice(0, 1))],
  };
}
