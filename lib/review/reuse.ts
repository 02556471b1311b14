import { toLinks, vouches } from '../assess/chain.js';
import { canBeFixed } from '../assess/fixes.js';
import { readLedger } from '../assess/ledger.js';
import { settle } from '../assess/settle.js';
import { judge } from '../assess/verdict.js';
import { keys } from '../log/keys.js';
import type { Log } from '../log/log.js';
import { Problem } from '../schema/reasons.js';
import type { LogRecord } from '../schema/record.js';
import { type Result, verdictOf } from '../schema/result.js';
import { noTokens } from '../schema/usage.js';
import { digest } from '../util/digest.js';
import { bareRange, findFaulted, loadMarkedLines, loadRange } from './history.js';
import { concerns, type Request, recordReview } from './request.js';
import { type Session, summarise } from './session.js';

/** The result from the log, where it holds a completed answer to the same question about the same change. */
export async function reuseAnswer(session: Session, request: Request, log: Log): Promise<Result | null> {
  const { job, change, isExcluded } = session;
  const sameChange = log.find([keys.change(change.key)]).filter(concerns(request));
  const answers = sameChange.filter((record) => {
    const { covered, question, reused } = record.review;
    // --full takes only an answer that arrived while it was waiting for its turn.
    const isFresh = !request.options.full || (!reused && record.timestamp > job.startedAt);
    return covered && question?.key === request.question.key && vouches(record, isExcluded) && isFresh;
  });
  const source = answers.findLast(({ review }) => !review.reused) ?? answers.at(-1);
  if (!source) return null;

  const faulted = findFaulted(log, change.entries, [source]);
  const records = faulted.records.filter(concerns(request));
  const range = records.length > 0 ? await loadRange(session) : bareRange(session);
  await loadMarkedLines(session, range, records);
  const previous = [source];
  const ledger = readLedger(range, {
    records,
    dismissals: faulted.dismissals,
    chain: toLinks(sameChange, isExcluded),
    previous,
  });
  const round = { ledger, patchKey: source.review.patch_key };
  // That answer never judged a finding which this content may have fixed.
  if (
    ledger.standing.some(
      (item) =>
        item.role === 'counts' && item.finding.state === 'open' && canBeFixed(item, ledger.view, round.patchKey),
    )
  )
    return null;

  const { findings, marks } = settle(round, [], true, job.startedAt);
  const { id, engine, model, focus, output, patch_key, codex_version } = source.review;
  const verdict = request.options.dryRun
    ? verdictOf(
        new Problem(
          'dry_run',
          `The log holds this answer (${id}), so a run would call no model.`,
          'Run without --dry-run to see it.',
        ),
      )
    : judge({
        attempts: [],
        findings,
        threshold: request.threshold,
        coverage: 'shown',
        moved: [],
        omitted: { count: source.review.change?.omitted.length ?? 0, isAll: engine === null },
      });
  const result = job.result({
    ...verdict,
    engine,
    model,
    focus,
    output,
    findings,
    diff_only: source.review.diff_only ?? false,
    reused: true,
    carried: source.review.change?.base_tree !== change.baseTree,
    source: { id, timestamp: source.timestamp },
    change: summarise(change, source.review.change ?? {}),
    usage: { ...noTokens, cost_usd: 0 },
  });
  if (request.options.dryRun) return result;

  const newest = log.find([keys.branch(change.tip.branch ?? session.repository.branch)], 1)[0];
  if (newest && saysTheSame(newest, result, request)) return { ...result, id: newest.review.id };
  const details = { answered: true, covered: true, marks, patch_key, codex_version, previous: id };
  await recordReview(session, request, result, details, { endTree: change.tree });
  return result;
}

function saysTheSame({ review }: LogRecord, result: Result, request: Request): boolean {
  const gist = ({ verdict, fail_on, change, findings }: Result): string =>
    digest([
      verdict,
      fail_on,
      change?.base_tree,
      change?.tree,
      findings
        .filter(({ state }) => state !== 'fixed')
        .map(({ id, state }) => id + state)
        .sort(),
    ]);
  return review.covered && review.question?.key === request.question.key && gist(review) === gist(result);
}
