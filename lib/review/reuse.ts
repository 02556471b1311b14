import * as z from 'zod';
import { judge } from '../gate/judge.js';
import { currentBranch } from '../git/base.js';
import { keys } from '../log/keys.js';
import type { Logged } from '../log/log.js';
import { expand } from '../log/record.js';
import { reviewCommand, type Session, summarise } from '../run/target.js';
import { noEvidence } from '../schema/evidence.js';
import { Problem } from '../schema/reasons.js';
import { accessOf, byTime } from '../schema/record.js';
import { type Result, verdictOf } from '../schema/result.js';
import { noTokens } from '../schema/usage.js';
import { uniqueBy } from '../util/collections.js';
import { digest } from '../util/digest.js';
import type { Standing } from './deep.js';
import type { History } from './history.js';
import { recordReview } from './record.js';
import { answers, type Request } from './request.js';

// The log checks only the fields that the gate reads. Parsing a whole result here would slow every reused review.
const answerSchema = z.object({
  engine: z.enum(['native', 'inline']).nullable().catch(null),
  model: z.string().nullable().catch(null),
  focus: z.string().nullable().catch(null),
  output: z.string().catch(''),
});

/** The result where the log leaves nothing to ask. */
export async function reuse(
  session: Session,
  request: Request,
  history: History,
  assessment: Standing,
): Promise<Result> {
  const { job, change } = session;
  const { findings, chain } = assessment;
  const lastWords = history.records.filter(
    (record) =>
      record.changeKey === change.key && record.covered && !record.stored.review.reused && answers(request, record),
  );
  const source = (lastWords.length > 0 ? lastWords : chain)
    .toSorted((a, b) => byTime(a.stored, b.stored))
    .at(-1) as Logged;
  const { id, stored } = source;
  const { engine, model, focus, output } = answerSchema.parse(stored.review);
  const { coverage, ...facts } = describeChain(session, chain);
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
        coverage,
        moved: [],
        command: reviewCommand(session),
      });
  const result = job.result({
    ...verdict,
    ...facts,
    engine,
    model,
    focus,
    // Words about one link of a chain would pass for words about all of it.
    output: lastWords.length > 0 ? output : '',
    findings,
    fail_on: request.threshold,
    reused: true,
    carried: stored.review.change?.base_tree !== change.baseTree,
    source: { id, timestamp: stored.timestamp },
    usage: { ...noTokens, cost_usd: 0 },
    notes: [...session.notes, ...request.notes, ...history.notes],
  });
  if (request.options.dryRun) return result;

  const [newest] = expand(
    history.log,
    history.log.find([keys.branch(change.tip.branch ?? currentBranch(session.repository))], 1),
  );
  if (newest && gistOf(newest.review) === gistOf(result)) return { ...result, id: newest.review.id };
  return recordReview(session, request, history, result, {
    assessment,
    evidence: noEvidence,
    endTree: change.tree,
    isCovered: true,
  });
}

/** What the reviews of a chain left out or masked, and what their reviewers could read. */
export function describeChain(
  { change }: Session,
  chain: Logged[],
): Pick<Result, 'change' | 'access' | 'diff_only'> & { coverage: { omitted: number; wasAnyReviewed: boolean } } {
  const reviews = chain
    .map(({ stored }) => stored)
    .sort(byTime)
    .reverse()
    .map(({ review }) => review);
  const summary = summarise(change, {
    rules: [...new Set(reviews.flatMap((review) => (Array.isArray(review.change?.rules) ? review.change.rules : [])))],
    omitted: uniqueBy(
      reviews.flatMap((review) => review.change?.omitted ?? []),
      ({ path }) => path,
    ),
    masked: uniqueBy(
      reviews.flatMap((review) => (Array.isArray(review.change?.masked) ? review.change.masked : [])),
      (place) => JSON.stringify(place),
    ),
  });
  const coverage = { omitted: summary.omitted.length, wasAnyReviewed: reviews.some(({ engine }) => engine !== null) };
  // A chain is reported with the least that any of its reviewers had.
  const accesses = reviews.map((review) => accessOf({ review }));
  const access = (['diff', 'files', 'shell'] as const).find((kind) => accesses.includes(kind)) ?? null;
  return { change: summary, access, diff_only: reviews.some(({ diff_only }) => diff_only === true), coverage };
}

function gistOf({ mode, verdict, fail_on, change, findings }: Result): string {
  const standing = findings.filter(({ state }) => state !== 'fixed').map(({ id, state }) => id + state);
  return digest([mode, verdict, fail_on, change?.base_tree, change?.tree, standing.sort()]);
}
