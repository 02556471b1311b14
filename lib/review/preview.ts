import { describeServiceTier, readCodexSettings } from '../codex/settings.js';
import { estimateRun } from '../prompt/estimate.js';
import type { Part, Plan } from '../prompt/plan.js';
import { instructionsFor } from '../prompt/prompts.js';
import { disclose } from '../reviewer/disclosure.js';
import { checkSetup, expectedAccess } from '../reviewer/setup.js';
import { buildResult } from '../run/result.js';
import { Problem } from '../schema/reasons.js';
import { type Result, verdictOf } from '../schema/result.js';
import { reviewerOptionsOf } from './ask.js';
import type { Known } from './known.js';
import { prepare } from './prepare.js';
import type { Review } from './request.js';

/** The result of a dry run: what a run would send, and what that would cost. */
export async function preview(review: Review, known: Known): Promise<Result> {
  const { context, target, request } = review;
  const reviewerOptions = reviewerOptionsOf(review);
  const checking = checkSetup(reviewerOptions, request.access);
  const prepared = await prepare(review, known);
  if (prepared.plan === null) {
    const message = 'There is nothing to show, so a run would call no model.';
    const verdict = verdictOf(new Problem('dry_run', message, 'Run without --dry-run to record that.'));
    return buildResult(context, verdict, prepared.facts);
  }

  const access = await expectedAccess(checking, request.access);
  const plan = prepared.planFor(access);
  const instructions: string[] = [];
  const parts: { files: string[]; prompt: string }[] = [];
  for (const reviewer of plan.reviewers) {
    if (reviewer !== 'native') instructions.push(instructionsFor(reviewer, access, plan.isFixRound));
    for (const part of plan.parts) {
      const files = [...new Set(part.pieces.map(({ path }) => path))];
      parts.push({ files, prompt: reviewer === 'native' ? describeNativePrompt(plan, part) : plan.write(part) });
    }
  }
  const planned = {
    files: target.change.entries.map(({ path }) => path),
    why: plan.why,
    instructions: instructions.join('\n') || null,
    parts,
    ...(await disclose(reviewerOptions, prepared.content, access)),
  };

  const engine = plan.reviewers.includes('native') ? 'native' : 'inline';
  const codexConfig = { env: context.env, profile: request.profile };
  const settings = readCodexSettings(codexConfig);
  const model = request.model ?? (engine === 'native' ? settings.review_model : undefined) ?? settings.model ?? null;
  return buildResult(context, verdictOf(new Problem('dry_run', 'Nothing was sent.')), {
    ...prepared.facts,
    engine,
    access,
    notes: describeServiceTier(codexConfig),
    reviewers: plan.reviewers,
    preview: estimateRun(planned, model, target.config.prices),
  });
}

function describeNativePrompt({ guidance }: Plan, { pieces }: Part): string {
  const lead = 'Codex writes this prompt itself. Its reviewer then runs `git diff` in the copy, which prints:\n';
  return [guidance, lead, ...pieces.map(({ text }) => text)].filter(Boolean).join('\n');
}
