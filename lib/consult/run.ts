import { maskerFor } from '../change/secrets.js';
import type { Run } from '../codex/run.js';
import { defaultEffort, describeServiceTier, readCodexSettings } from '../codex/settings.js';
import { price } from '../config/prices.js';
import { estimateRun } from '../prompt/estimate.js';
import { instructionsFor } from '../prompt/prompts.js';
import { checkBudget } from '../reviewer/budget.js';
import { refuseUnderCodex, wantedAccess, wantedEffort } from '../reviewer/choices.js';
import { withoutLocalPaths } from '../reviewer/clean.js';
import { disclose } from '../reviewer/disclosure.js';
import { caveatsOf } from '../reviewer/folder.js';
import { type Reviewer, withReviewer } from '../reviewer/reviewer.js';
import { checkSetup, expectedAccess } from '../reviewer/setup.js';
import { openCheckoutOrFolder, openScratch } from '../run/checkout.js';
import { loadConfig } from '../run/config.js';
import type { Context } from '../run/context.js';
import { appendRecord } from '../run/record.js';
import { buildFailure, buildResult } from '../run/result.js';
import { type ConsultOptions, defaultTimeout } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { type Access, type Result, type Verdict, verdictOf } from '../schema/result.js';
import { checkWritable } from '../state/project.js';
import { prune } from '../state/prune.js';
import { messageOf } from '../util/words.js';
import { converse, readLastConversation } from './conversation.js';
import { writePrompts } from './prompts.js';
import { gatherSurroundings } from './surroundings.js';

/** A consult, from top to bottom: write the prompt, fill the reviewer's folder, ask, record. */
export async function runConsult(context: Context, options: ConsultOptions): Promise<Result> {
  if (!options.question?.trim() && !options.plan)
    throw new Problem('usage', 'There is nothing to ask.', 'Give a question, or --plan FILE.');
  refuseUnderCodex(context.env, options);
  const checkout = await openCheckoutOrFolder(context);
  const { config, notes } = await loadConfig(checkout, context.env);
  for (const note of notes) context.notes.add(note);
  context.setDeadline(options.timeout ?? config.timeout ?? defaultTimeout);

  const earlier = options.continue ? readLastConversation(checkout) : undefined;
  // A conversation stays with its profile, which may have kept it on a local model.
  const profile = options.profile ?? (earlier ? earlier.profile : config.profile);
  const last = earlier?.profile === profile ? earlier : undefined;
  const codexConfig = { env: context.env, profile };
  const reviewerOptions = {
    context,
    checkout,
    scratch: openScratch(context, checkout.project),
    read: config.read,
    model: options.model ?? config.model,
    profile,
    effort: wantedEffort(options, config) ?? defaultEffort(codexConfig, 'medium'),
  };

  const prompts = await writePrompts(reviewerOptions, options);
  context.facts.diff_only = wantedAccess(options, config) === 'diff';
  const content = await gatherSurroundings(reviewerOptions, config, context.facts.diff_only, options.head);
  const instructionsWith = (access: Access): string => instructionsFor('consult', access) + caveatsOf(content);
  const wanted = content.kind === 'nothing' ? 'diff' : wantedAccess(options, config);
  const checking = checkSetup(reviewerOptions, wanted);

  if (options.dryRun) {
    const access = await expectedAccess(checking, wanted);
    const planned = {
      files: [],
      why: 'a consult is always inline',
      instructions: instructionsWith(access),
      parts: [{ files: [], prompt: options.continue ? prompts.continuing : prompts.opening }],
      ...(await disclose(reviewerOptions, content, access)),
    };
    const model = reviewerOptions.model ?? readCodexSettings(codexConfig).model ?? null;
    return buildResult(context, verdictOf(new Problem('dry_run', 'Nothing was sent.')), {
      engine: 'inline',
      access,
      notes: describeServiceTier(codexConfig),
      preview: estimateRun(planned, model, config.prices),
    });
  }

  checkBudget(reviewerOptions, [last ? prompts.continuing : prompts.opening], config, options.maxCost);
  const ask = async (reviewer: Reviewer): Promise<Result> => {
    const run = await converse(reviewerOptions, reviewer, {
      instructions: instructionsWith(reviewer.access),
      prompts,
      last,
    });
    const mask = await maskerFor([run.message]);
    const output = withoutLocalPaths(mask(run.message), [reviewer.folder], context.env).trim();
    const whyNew = last ? 'Codex has lost the last conversation' : 'There is no conversation to continue here';
    const restart = options.continue && !run.isContinued ? [`${whyNew}, so this is a new one.`] : [];
    return buildResult(context, toVerdict(run, output), {
      notes: [...reviewer.notes(), ...restart],
      engine: 'inline',
      access: reviewer.access,
      model: run.model,
      output,
      usage: run.tokens && price(run.tokens, run.model, config.prices),
    });
  };

  checkWritable(checkout.project, checkout.repository?.branch ?? null);
  prune(checkout.project.home);
  const result = await withReviewer(reviewerOptions, content, checking, ask).catch((error) =>
    buildFailure(context, error),
  );
  try {
    await appendRecord(context, checkout, result);
    return result;
  } catch (error) {
    return { ...result, notes: [...result.notes, `This run is not in the log: ${messageOf(error)}`] };
  }
}

function toVerdict({ failure }: Run, output: string): Verdict {
  if (failure || output === '') return verdictOf(failure ?? new Problem('empty_output'));
  const advice = [...output.matchAll(/^[*_#> ]*Recommendation[*_]*:[*_]* *(.+ because .+)$/gim)].at(-1)?.[1];
  const recommendation = advice ?? 'Weigh the answer above because Codex named no single action.';
  return { verdict: 'done', reason: null, message: 'Codex answered.', recommendation };
}
