import { join } from 'node:path';
import type { Change } from '../change/change.js';
import { type Assessment, assess, type Criteria, isSettled } from '../gate/assess.js';
import { type Case, judge } from '../gate/judge.js';
import { type Logged, openLog } from '../log/log.js';
import type { Job } from '../run/context.js';
import { reviewCommand, type Session, summarise, withSession } from '../run/target.js';
import { challengeOptions, defaultTimeout, parseOptions, reviewOptions } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { bySeverity, type Result } from '../schema/result.js';
import { withLock } from '../state/lock.js';
import { checkWritable, prune } from '../state/project.js';
import { digest } from '../util/digest.js';
import { findLacking, type Standing } from './deep.js';
import { type History, loadHistory } from './history.js';
import type { Prepared } from './prepare.js';
import { recordReview } from './record.js';
import { answers, concerning, createRequest, type Request, refuseUnderCodex, settingOf } from './request.js';
import { reuse } from './reuse.js';
import type { Asked } from './round.js';

/** A review or a challenge, from top to bottom: freeze, assess, ask, settle, judge, record. */
export async function runReview(
  job: Job,
  mode: Request['mode'],
  given: unknown,
  /** Set for a background run: the change that was frozen when it was started. */
  backgroundChange?: Change,
): Promise<Result> {
  const options: Request['options'] = parseOptions(mode === 'review' ? reviewOptions : challengeOptions, given);
  refuseUnderCodex(job, options);
  job.setDeadline(options.timeout ?? defaultTimeout);

  const review = async (session: Session): Promise<Result> => {
    job.setDeadline(options.timeout ?? session.config.timeout ?? defaultTimeout);
    const request = createRequest(session, mode, options);
    const criteria = {
      threshold: request.threshold,
      isExcluded: session.isExcluded,
      answers: (record: Logged) => answers(request, record),
    };

    return withHistory(session, request, criteria, async (history, assessment) => {
      if (isDone(request, assessment)) return reuse(session, request, history, assessment);
      // Loaded only now, so that a reused answer does not wait for the secret rules and the code that runs Codex.
      const { checkSetup } = await import('../reviewer/setup.js');
      const setting = settingOf(session, request);
      // The check runs while the change is prepared. Its error counts only if there turns out to be something to ask.
      const checking = checkSetup(setting, request.access);
      const checked = checking.catch(() => {});
      const { prepare, preview, allowForWaves, askReviewer, settleRound, describeRound } = await import('./round.js');

      let prepared: Prepared;
      let outcome: Asked;
      try {
        prepared = await prepare(session, request, assessment);
        if (options.dryRun) return await preview(session, request, history, prepared, { setting, checking });
        if (backgroundChange || job.env.CI) allowForWaves(session, request, prepared);
        outcome = await askReviewer(session, request, prepared, { setting, checking });
      } finally {
        // The check's processes must end before their folder is removed.
        await checked;
      }
      const { settlement, record, range, moved } = await settleRound(session, history, prepared, outcome);

      // The verdict is the log's, with this round in it. That is what `status` will say too.
      const after = assess([...history.records, record], range, {
        ...criteria,
        answers: (other) => other === record || criteria.answers(other as Logged),
      });
      const findings = [...settlement.fixed, ...markNew(after.findings, record), ...settlement.unrated].sort(
        bySeverity,
      );
      const coverage = describeCoverage(after, prepared.facts.change?.omitted.length ?? 0, prepared.plan !== null);
      const verdict = judge({
        attempts: outcome.attempts,
        findings,
        threshold: request.threshold,
        coverage,
        moved: moved.paths,
        command: reviewCommand(session),
      });

      const result = job.result({
        ...verdict,
        ...describeRound(session, request, history, prepared, outcome, settlement, after),
        findings,
      });
      const recorded = await recordReview(session, request, history, result, {
        assessment,
        evidence: settlement.evidence,
        patchKey: prepared.patchKey,
        codexVersion: outcome.version,
        effort: setting.effort,
        endTree: moved.tree,
        isCovered: after.unread.length === 0,
      });
      if (recorded === result && settlement.evidence.covered) outcome.forgetParts();
      return recorded;
    });
  };
  return withSession(job, options, review, backgroundChange);
}

// Runs of one question take turns, so that the later ones find the answer in the log. A run that fails is logged too.
async function withHistory(
  session: Session,
  request: Request,
  criteria: Criteria<Logged>,
  work: (history: History, assessment: Standing) => Promise<Result>,
): Promise<Result> {
  const { job, project, change } = session;
  const load = async (): Promise<[History, Standing]> => {
    const loaded = await loadHistory(session, criteria.answers);
    const history = { ...loaded, records: concerning(request, loaded.records) };
    const assessment = assess(history.records, history.range, criteria);
    return [history, { ...assessment, lacking: findLacking(history, assessment, criteria) }];
  };
  const [history, assessment] = await load();
  if (isDone(request, assessment) || request.options.dryRun) return work(history, assessment);

  checkWritable(project, change.tip.branch);
  prune(project);
  const lock = join(
    project.folder,
    `run-${digest([change.key, request.mode, request.focus, request.model, request.effort, request.profile])}`,
  );
  const onWait = (): void => job.tell({ kind: 'step', text: 'waiting for another run of the same review' });
  try {
    return await withLock(lock, { signal: job.signal, onWait }, async () =>
      openLog(project).bytes === history.log.bytes ? work(history, assessment) : work(...(await load())),
    );
  } catch (error) {
    const result = job.failure(error, {
      change: summarise(change),
      fail_on: request.threshold,
      notes: [...session.notes, ...history.notes],
    });
    return result.verdict === 'error' ? result : recordReview(session, request, history, result, {});
  }
}

function isDone({ isDeep }: Request, standing: Standing): boolean {
  return isSettled(standing) && !(isDeep && standing.lacking.length > 0);
}

function markNew(findings: Result['findings'], { reports }: Pick<Logged, 'reports'>): Result['findings'] {
  const fresh = new Set(reports.filter(({ finding }) => finding.new).map(({ id }) => id));
  return findings
    .map((finding) => ({ ...finding, new: fresh.has(finding.id) }))
    .sort((a, b) => Number(a.new) - Number(b.new));
}

function describeCoverage({ unread, chain }: Assessment, omitted: number, hasAsked: boolean): Case['coverage'] {
  if (unread.length > 0)
    return new Problem('no_verdict', 'Codex gave no complete verdict, so the change is not covered.');
  return { omitted, wasAnyReviewed: hasAsked || chain.some((record) => (record as Logged).stored?.review.engine) };
}
