import { join } from 'node:path';
import { isSecretFile } from '../change/omissions.js';
import { openLog } from '../log/log.js';
import { promptsOf } from '../prompt/plan.js';
import { checkBudget } from '../reviewer/budget.js';
import { refuseUnderCodex } from '../reviewer/choices.js';
import { checkSetup } from '../reviewer/setup.js';
import type { Context } from '../run/context.js';
import { discardFrozen, keepFrozen } from '../run/frozen.js';
import { buildFailure } from '../run/result.js';
import type { HandedOver } from '../run/target.js';
import { openTarget } from '../run/target.js';
import { defaultTimeout } from '../schema/options.js';
import type { Result } from '../schema/result.js';
import { waitForLock } from '../state/lock.js';
import { checkWritable } from '../state/project.js';
import { digest } from '../util/digest.js';
import { suggestParentAsBase } from './advice.js';
import { askReviewer, reviewerOptionsOf } from './ask.js';
import { judgeRound } from './judge-round.js';
import { type Known, needsReviewer, readKnown } from './known.js';
import { type Prepared, prepare } from './prepare.js';
import { preview } from './preview.js';
import { recordReview } from './record.js';
import { createRequest, type Request, type Review } from './request.js';
import { reuse } from './reuse.js';
import { openEarlySaves } from './save-early.js';
import { readContentNow, settleRound } from './settle-round.js';
import { checkSigningKey } from './trust.js';

/** A review or a challenge, from top to bottom. `given` is the change of a background run, or the one that `fix` proposes. */
export async function runReview(context: Context, options: Request['options'], given?: HandedOver): Promise<Result> {
  refuseUnderCodex(context.env, options);
  context.setDeadline(options.timeout ?? defaultTimeout);

  // Freeze the content.
  const target = await openTarget(context, options, given);
  context.setDeadline(options.timeout ?? target.config.timeout ?? defaultTimeout);
  checkSigningKey(context, target.config);
  const request = await createRequest(context, target, options);
  context.facts.fail_on = request.threshold;
  const review = { context, target, request };

  // Assess what the log already says of it.
  let known = await readKnown(review);
  if (!needsReviewer(request, known)) return reuse(review, known);
  suggestParentAsBase(review, known);
  if (options.dryRun) return preview(review, known);
  checkWritable(target.project, target.change.tip.branch);

  try {
    known = await waitForSameReview(review, known);
    if (!needsReviewer(request, known)) return await reuse(review, known);

    // Ask the reviewer. Codex's set-up is checked while the change is prepared.
    const reviewerOptions = reviewerOptionsOf(review);
    const checking = checkSetup(reviewerOptions, request.access);
    const prepared = await prepare(review, known);
    if (prepared.plan) checkBudget(reviewerOptions, promptsOf(prepared.plan), target.config, options.maxCost);
    keepFrozen(target, (path) => !prepared.isHidden(path));
    // `fix` may need them for a second try.
    if (target.change.source !== 'proposal')
      discardFrozen(target, (path) => prepared.isHidden(path) && isSecretFile(path));
    if (given || context.env.CI) extendDeadline(review, prepared);
    const earlySaves = openEarlySaves(review, known, prepared);
    const replies = await askReviewer(review, prepared, { reviewerOptions, checking, earlySaves });

    // Settle its answers into a record, judge the log with that record added, and append it.
    const [round, contentNow] = await Promise.all([
      settleRound(review, known, prepared, replies),
      readContentNow(target),
    ]);
    const { result, isCovered } = judgeRound(review, known, { prepared, replies, round, contentNow });
    const recorded = await recordReview(review, known, result, {
      record: round.record,
      codexVersion: replies.codexVersion,
      effort: reviewerOptions.effort,
      endTree: contentNow.tree,
      isCovered,
    });
    const isInLog = recorded === result;
    if (isInLog) earlySaves.remove();
    if (isInLog && round.record.covered) replies.forgetParts();
    return recorded;
  } catch (error) {
    // A run that fails is logged too, unless it was a usage error.
    const result = buildFailure(context, error);
    return result.verdict === 'error' ? result : recordReview(review, known, result);
  }
}

// Runs of the same review take turns, so that the later ones find the answer in the log and pay nothing.
async function waitForSameReview(review: Review, known: Known): Promise<Known> {
  const { context, target, request } = review;
  const name = digest([
    target.change.key,
    request.mode,
    request.focus,
    request.rules,
    request.model,
    request.effort,
    request.profile,
  ]);
  const release = await waitForLock(join(target.project.folder, `run-${name}`), {
    signal: context.signal,
    onWait: () => context.onProgress({ kind: 'step', text: 'waiting for another run of the same review' }),
  });
  context.defer(release);
  const hasLogGrown = openLog(target.project).stamp !== known.log.stamp;
  return hasLogGrown ? readKnown(review) : known;
}

/** The default deadline fits inside an agent host's. Where no host is waiting, each wave of parts gets that long. */
export function extendDeadline({ context, target, request }: Review, { plan }: Prepared): void {
  const { config } = target;
  const isDefault = (request.options.timeout ?? config.timeout) === undefined;
  const waves = Math.ceil((plan?.parts.length ?? 1) / (request.options.jobs ?? config.jobs));
  if (isDefault) context.setDeadline(waves * defaultTimeout);
}
