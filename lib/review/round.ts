import { join } from 'node:path';
import { type Settlement, settle } from '../assess/settle.js';
import { isAnswered, judge } from '../assess/verdict.js';
import { findCodex } from '../codex/binary.js';
import { listEntries } from '../git/entries.js';
import { freeze } from '../git/freeze.js';
import { withLock } from '../log/lock.js';
import type { Log } from '../log/log.js';
import { checkWritable, prune } from '../log/project.js';
import type { Binding, Details } from '../log/record.js';
import type { Answer } from '../schema/answer.js';
import { Problem, toProblem } from '../schema/reasons.js';
import { type Finding, placeOf, type Result, verdictOf } from '../schema/result.js';
import { totalUsage } from '../schema/usage.js';
import { digest } from '../util/digest.js';
import { settleAll } from '../util/settle-all.js';
import { nameSome } from '../util/words.js';
import { callBasics } from './clean.js';
import { loadLines, openSessionLog } from './history.js';
import { type Outcome, runInline } from './inline.js';
import { runNative } from './native.js';
import { type Prepared, prepare } from './prepare.js';
import { type Request, recordReview } from './request.js';
import { reuseAnswer } from './reuse.js';
import type { Session } from './session.js';
import { withCleanupDeadline } from './workspace.js';

/** Calls the model and records the run. Runs of one question take turns, so that the later ones reuse the answer. */
export async function askCodex(session: Session, request: Request): Promise<Result> {
  const { job, project, change } = session;
  checkWritable(project, change.tip.branch);
  const lock = join(project.folder, `run-${digest([change.key, request.question.key])}`);
  const onWait = (): void => job.tell({ kind: 'step', text: 'waiting for another run of the same review' });
  try {
    return await withLock(lock, { signal: job.signal, onWait }, async () => {
      const log = openSessionLog(session);
      return (await reuseAnswer(session, request, log)) ?? runRound(session, request, log);
    });
  } catch (error) {
    const result = job.failure(error);
    return result.verdict === 'error' ? result : record(session, request, result, {}, {});
  }
}

async function runRound(session: Session, request: Request, log: Log): Promise<Result> {
  const { job, repository, project, folders } = session;
  prune(project);
  const [prepared, codex] = await settleAll([
    prepare(session, request, log),
    findCodex(repository.root, job.env, job.signal),
  ]);

  const basics = callBasics(job, project, repository.root, prepared.secretPaths);
  const call = { ...basics, codex, model: request.model, effort: request.question.effort, scratch: folders.scratch };
  const outcome = await (prepared.engine === 'native' ? runNative : runInline)(session, request, prepared, call);
  return conclude(session, request, prepared, outcome, codex.version);
}

async function conclude(
  session: Session,
  request: Request,
  prepared: Prepared,
  outcome: Outcome,
  codexVersion: string,
): Promise<Result> {
  const { job, repository } = session;
  const late = { repository: withCleanupDeadline(repository) };
  const answers = [...outcome.attempts.map(({ answer }) => answer), ...outcome.kept];
  const reportedPaths = answers.flatMap(({ reports }) => reports.flatMap(({ path }) => path ?? []));
  const [moved] = await Promise.all([
    findMoved({ ...session, ...late }, outcome.engine),
    loadLines(late, prepared.round.ledger.view.range, reportedPaths),
  ]);

  const now = new Date().toISOString();
  const hoped = settle(prepared.round, answers, true, now);
  // What the native reviewer read of a moving checkout is not known.
  const answered =
    isAnswered({ ...outcome, findings: hoped.findings }) && (outcome.engine === 'inline' || moved.paths.length === 0);
  const { findings, marks, ...others } = answered ? hoped : settle(prepared.round, answers, false, now);
  const flawed = !answered && outcome.coverage === 'shown' && moved.paths.length === 0;
  const coverage = flawed
    ? new Problem('no_verdict', 'Codex gave no complete verdict, so the change is not covered.')
    : outcome.coverage;
  job.known.notes.push(...remarksOn(others));

  const result = job.result({
    ...judge({ attempts: outcome.attempts, findings, threshold: request.threshold, coverage, moved: moved.paths }),
    engine: outcome.engine,
    incremental: prepared.fixBase !== null,
    model: outcome.model,
    findings,
    output: joinWords(outcome),
    usage: totalUsage(outcome.usages),
  });
  const previous = (prepared.fixBase ?? prepared.round.ledger.view.previous.at(-1))?.review.id ?? null;
  const covered = answered && moved.paths.length === 0;
  const details = {
    answered,
    covered,
    marks,
    previous,
    patch_key: prepared.diff.patchKey,
    codex_version: codexVersion,
  };
  const recorded = await record(session, request, result, details, { endTree: moved.tree });
  // Parts that read a moving checkout are not kept either.
  if (recorded === result && (answered || moved.paths.length > 0)) outcome.forgetParts();
  return recorded;
}

// A PASS that is not in the log would be one that `status` denies.
async function record(
  session: Session,
  request: Request,
  result: Result,
  details: Details,
  binding: Partial<Binding>,
): Promise<Result> {
  try {
    await recordReview(session, request, result, details, binding);
    return result;
  } catch (error) {
    const problem = toProblem(error);
    const notes = [...result.notes, `This run is not in the log. ${problem.message}`];
    return { ...result, notes, ...(['pass', 'done'].includes(result.verdict) && verdictOf(problem)) };
  }
}

async function findMoved(
  { repository, change, folders, job }: Session,
  engine: Outcome['engine'],
): Promise<{ tree: string | null; paths: string[] }> {
  const source = engine === 'native' ? 'worktree' : change.source;
  if (source === 'commit') return { tree: change.tree, paths: [] };
  try {
    const { tree } = await freeze(repository, source, folders);
    return { tree, paths: (await listEntries(repository, change.tree, tree)).map(({ path }) => path) };
  } catch (error) {
    // It could be frozen before the run, so it is not as it was. The findings must not be lost over that.
    job.known.notes.push(toProblem(error).message);
    return { tree: null, paths: ['The checkout'] };
  }
}

function remarksOn({ inherited, unproven }: Pick<Settlement, 'inherited' | 'unproven'>): string[] {
  const names = (findings: Finding[]): string =>
    nameSome(findings.filter(({ state }) => state === 'open').map((finding) => `${finding.id} (${placeOf(finding)})`));
  return [
    names(inherited) && `Still open in the base, and not counted against this change: ${names(inherited)}.`,
    names(unproven) &&
      `Codex calls ${names(unproven)} fixed, but the content that was faulted has not changed. Change it, or dismiss the finding.`,
  ].filter(Boolean);
}

function joinWords({ attempts }: Outcome): string {
  const wordsOf = ({ explanation, judgements, recommendation }: Answer): string =>
    [explanation, ...judgements.filter(({ note }) => note).map(({ id, note }) => `On ${id}: ${note}`), recommendation]
      .filter(Boolean)
      .join('\n\n');
  const label = (index: number): string => (attempts.length > 1 ? `Part ${index + 1}: ` : '');
  return attempts.flatMap(({ answer }, index) => (wordsOf(answer) ? label(index) + wordsOf(answer) : [])).join('\n\n');
}
