import { unshownPaths } from '../assess/shown.js';
import { findFlaw } from '../assess/verdict.js';
import { emptyAnswer } from '../codex/answers.js';
import { type Call, runCodex } from '../codex/run.js';
import { price } from '../config/prices.js';
import { Problem } from '../schema/reasons.js';
import { count, nameSome } from '../util/words.js';
import { cleanAnswer, cleanFailure } from './clean.js';
import { blindNote, type Outcome, runInline } from './inline.js';
import type { Prepared } from './prepare.js';
import type { Request } from './request.js';
import type { Session } from './session.js';

/** Runs Codex's own reviewer. A run that gives no usable verdict is replaced by an inline one. */
export async function runNative(session: Session, request: Request, prepared: Prepared, call: Call): Promise<Outcome> {
  const { job, change, config } = session;
  job.tell({ kind: 'step', text: `reviewing ${count(change.entries.length, 'file')} against ${change.base.name}` });
  const run = await runCodex({ kind: 'native', base: change.base.commit ?? '', rules: prepared.rules }, call);
  const answer = await cleanAnswer(run.answer, session, prepared);
  const attempt = { failure: await cleanFailure(run.failure), answer, earlier: [] };
  const unshown = unshownPaths(prepared.diff.patches, run.outputs);
  const cause = run.sandboxFailed
    ? "Codex's sandbox could not start, so the reviewer never saw"
    : "The reviewer's commands never showed all of";
  const coverage =
    unshown.length === 0
      ? 'shown'
      : new Problem('not_covered', `${cause} ${nameSome(unshown)}.`, 'Run again with --engine inline.');
  const usage = run.tokens && price(run.tokens, run.model, config.prices);

  const flaw =
    answer.form === 'empty'
      ? new Problem('empty_output')
      : (findFlaw(attempt, []) ?? (coverage === 'shown' ? undefined : coverage));
  // A failed login or a dead network would fail the second run as well.
  const canReplace =
    request.options.engine !== 'native' &&
    !job.signal.aborted &&
    (!run.failure || (run.sandboxFailed && run.failure.reason === 'codex_failed'));
  if (!flaw || !canReplace) {
    return {
      engine: 'native',
      attempts: [attempt],
      coverage,
      kept: [],
      usages: [usage],
      model: run.model,
      forgetParts: () => {},
    };
  }

  job.known.notes.push(`The native run was replaced by an inline one. ${(attempt.failure ?? flaw).message}`);
  if (run.sandboxFailed) job.known.notes.push(blindNote);
  const inline = await runInline(session, request, prepared, call);
  const reports = answer.reports.filter(({ priority }) => priority !== null);
  return { ...inline, kept: [{ ...emptyAnswer, reports }], usages: [usage, ...inline.usages] };
}
