import * as z from 'zod';
import { judge } from '../gate/judge.js';
import { currentBranch } from '../git/base.js';
import { expand } from '../log/expand.js';
import { keys } from '../log/keys.js';
import type { Logged } from '../log/log.js';
import { keepForReport } from '../run/frozen.js';
import { buildResult } from '../run/result.js';
import { reviewCommand } from '../run/target.js';
import { Problem } from '../schema/reasons.js';
import { type Result, type Verdict, verdictOf } from '../schema/result.js';
import { noTokens } from '../schema/usage.js';
import { digest } from '../util/digest.js';
import { describeRounds } from './advice.js';
import { describeChain, hasReviewer, loggedRecords } from './chain.js';
import type { Known } from './known.js';
import { recordReview } from './record.js';
import { canReuse, type Review } from './request.js';

// The log validates only the fields that the gate reads. Parsing a whole result here would slow every reused review.
const answerSchema = z.object({
  engine: z.enum(['native', 'inline']).nullable().catch(null),
  model: z.string().nullable().catch(null),
  focus: z.string().nullable().catch(null),
  output: z.string().catch(''),
});

/** The result of a review that the log can answer with no model call. */
export async function reuse(review: Review, known: Known): Promise<Result> {
  const { context, target, request } = review;
  const { change } = target;
  const { findings } = known.assessment;
  keepForReport(target, findings);
  const chain = loggedRecords(known, known.assessment.chain);
  const runOnThisChange = findRunOnThisChange(review, known);
  const source = runOnThisChange ?? (chain.at(-1) as Logged);
  const { engine, model, focus, output } = answerSchema.parse(source.stored.review);

  const facts = describeChain(target, chain);
  const verdict = judge({
    findings,
    threshold: request.threshold,
    coverage: { omitted: facts.change.omitted.length, wasAnyReviewed: hasReviewer(chain) },
    command: reviewCommand(target),
  });
  const result = buildResult(context, request.options.dryRun ? dryRunVerdict(source) : verdict, {
    ...facts,
    engine,
    model,
    focus,
    // Show Codex's text only if that run was about this very change, and not about one link of its chain.
    output: runOnThisChange ? output : '',
    findings,
    reused: true,
    notes: verdict.verdict === 'fail' ? describeRounds(review, known, 0) : [],
    carried: source.stored.review.change?.base_tree !== change.baseTree,
    source: { id: source.id, timestamp: source.stored.timestamp },
    usage: { ...noTokens, cost_usd: 0 },
  });
  if (request.options.dryRun) return result;

  // A line is added only if the branch's newest record does not already say the same.
  const branch = change.tip.branch ?? currentBranch(target.repository);
  const [newest] = expand(known.log, known.log.find([keys.branch(branch)], 1));
  if (newest && outcomeKey(newest.review) === outcomeKey(result)) return { ...result, id: newest.review.id };
  return recordReview(review, known, result, { endTree: change.tree, isCovered: true });
}

// The newest completed run that asked a reviewer about exactly this change.
function findRunOnThisChange({ target, request }: Review, known: Known): Logged | undefined {
  const runs = known.records.filter(
    (record) =>
      record.changeKey === target.change.key &&
      record.covered &&
      !record.stored.review.reused &&
      canReuse(request, record),
  );
  return loggedRecords(known, runs).at(-1);
}

function dryRunVerdict({ id }: Logged): Verdict {
  const message = `The log holds this answer (${id}), so a run would call no model.`;
  return verdictOf(new Problem('dry_run', message, 'Run without --dry-run to see it.'));
}

function outcomeKey(result: Pick<Result, 'mode' | 'verdict' | 'fail_on' | 'change' | 'findings'>): string {
  const { mode, verdict, fail_on, change, findings } = result;
  const unfixed = findings.filter(({ state }) => state !== 'fixed').map(({ id, state }) => id + state);
  return digest([mode, verdict, fail_on, change?.base_tree, change?.tree, unfixed.sort()]);
}
