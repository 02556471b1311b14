import { join } from 'node:path';
import { type Settlement, settle } from '../assess/settle.js';
import { type Attempt, isAnswered, judge } from '../assess/verdict.js';
import { price } from '../config/prices.js';
import { listEntries } from '../git/entries.js';
import { freeze } from '../git/freeze.js';
import { withLock } from '../log/lock.js';
import type { Log } from '../log/log.js';
import { checkWritable, prune } from '../log/project.js';
import type { Binding, Details } from '../log/record.js';
import type { Answer } from '../schema/answer.js';
import { Problem, toProblem } from '../schema/reasons.js';
import { type Finding, placeOf, type Result, verdictOf } from '../schema/result.js';
import { noTokens, totalUsage } from '../schema/usage.js';
import { digest } from '../util/digest.js';
import { nameSome } from '../util/words.js';
import { ask, type Outcome } from './ask.js';
import { cleanAnswer } from './clean.js';
import { loadLines, openSessionLog } from './history.js';
import { type Prepared, prepare } from './prepare.js';
import { type Request, recordReview } from './request.js';
import { reuseAnswer } from './reuse.js';
import { type Setting, withReviewer } from './reviewer.js';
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

export function settingOf({ job, repository, project, config, folders }: Session, request: Request): Setting {
  const place = { root: repository.root, repository, project };
  return {
    job,
    place,
    read: config.read,
    model: request.model,
    effort: request.question.effort,
    scratch: folders.scratch,
  };
}

async function runRound(session: Session, request: Request, log: Log): Promise<Result> {
  const { job, repository, project, change, config } = session;
  prune(project);
  const prepared = await prepare(session, request, log);
  const { plan, material, shown, round } = prepared;
  const hasOpenFindings = round.ledger.standing.some(
    ({ finding, role }) => finding.state === 'open' && role === 'counts',
  );
  if (plan.parts.every(({ pieces }) => pieces.length === 0) && !hasOpenFindings)
    return conclude(session, request, prepared, null, null);

  job.known.diff_only = request.diffOnly;
  return withReviewer(settingOf(session, request), material, async (reviewer) => {
    const isKnown = (path: string): boolean =>
      round.ledger.view.range.files.has(path) || change.entries.some((entry) => entry.path === path);
    const origin = { roots: [reviewer.folder, repository.root], env: job.env, secrets: shown.secrets, isKnown };
    const outcome = await ask({
      job,
      project,
      reviewer,
      plan,
      key: digest([request.question.key, change.key, request.diffOnly]),
      reusesParts: !request.options.full,
      jobs: request.options.jobs ?? config.jobs,
      clean: (answer) => cleanAnswer(answer, origin),
    });
    return conclude(session, request, prepared, outcome, reviewer.version);
  });
}

async function conclude(
  session: Session,
  request: Request,
  prepared: Prepared,
  outcome: Outcome | null,
  codexVersion: string | null,
): Promise<Result> {
  const { job, repository, change, config } = session;
  const late = { repository: withCleanupDeadline(repository) };
  const attempts = outcome?.attempts ?? [];
  const replaced = (outcome?.replaced ?? []).map((answer) => ({ ...answer, judgements: [] }));
  const answers = [...attempts.map(({ answer }) => answer), ...replaced];
  const reportedPaths = answers.flatMap(({ reports }) => reports.flatMap(({ path }) => path ?? []));
  const [moved] = await Promise.all([
    findMoved({ ...session, ...late }),
    loadLines(late, prepared.round.ledger.view.range, reportedPaths),
  ]);

  const now = new Date().toISOString();
  const hoped = settle(prepared.round, answers, true, now);
  const answered = isAnswered({ attempts, coverage: 'shown', findings: hoped.findings });
  const { findings, marks, ...others } = answered ? hoped : settle(prepared.round, answers, false, now);
  const coverage = answered
    ? 'shown'
    : new Problem('no_verdict', 'Codex gave no complete verdict, so the change is not covered.');
  job.known.notes.push(...(outcome?.notes ?? []), ...remarksOn(others));

  const omitted = {
    count: prepared.shown.omitted.length,
    isAll: outcome === null && prepared.shown.omitted.length >= change.entries.length,
  };
  const result = job.result({
    ...judge({ attempts, findings, threshold: request.threshold, coverage, moved: moved.paths, omitted }),
    engine: outcome?.engine ?? null,
    incremental: prepared.fixBase !== null,
    model: outcome?.model ?? null,
    findings,
    output: joinWords(attempts),
    usage: outcome
      ? totalUsage(outcome.calls.map(({ tokens, model }) => tokens && price(tokens, model, config.prices)))
      : { ...noTokens, cost_usd: 0 },
  });
  const previous = (prepared.fixBase ?? prepared.round.ledger.view.previous.at(-1))?.review.id ?? null;
  // The reviewer read a frozen copy, so the record covers that content whatever became of the checkout.
  const details = {
    answered,
    covered: answered,
    marks,
    previous,
    patch_key: prepared.round.patchKey,
    codex_version: codexVersion,
  };
  const recorded = await record(session, request, result, details, { endTree: moved.tree });
  if (recorded === result && answered) outcome?.forgetParts();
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

async function findMoved({
  repository,
  change,
  folders,
  job,
}: Session): Promise<{ tree: string | null; paths: string[] }> {
  const source = change.source;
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

function joinWords(attempts: Attempt[]): string {
  const wordsOf = ({ explanation, judgements, recommendation }: Answer): string =>
    [explanation, ...judgements.filter(({ note }) => note).map(({ id, note }) => `On ${id}: ${note}`), recommendation]
      .filter(Boolean)
      .join('\n\n');
  const label = (index: number): string => (attempts.length > 1 ? `Part ${index + 1}: ` : '');
  return attempts.flatMap(({ answer }, index) => (wordsOf(answer) ? label(index) + wordsOf(answer) : [])).join('\n\n');
}
