import { existsSync, statSync } from 'node:fs';
import { isAbsolute, join, relative, resolve } from 'node:path';
import * as z from 'zod';
import { isSecretFile } from '../change/omissions.js';
import { readRules } from '../change/rules.js';
import { maskerFor } from '../change/secrets.js';
import { tokensSchema } from '../codex/events.js';
import type { Run } from '../codex/run.js';
import { defaultEffort, describeServiceTier, readCodexSettings } from '../codex/settings.js';
import { createThrottle } from '../codex/throttle.js';
import type { Config } from '../config/config.js';
import { price } from '../config/prices.js';
import { findDiscussed } from '../consult/discussed.js';
import { listFiles } from '../git/entries.js';
import { estimateRun } from '../prompt/estimate.js';
import { maxPromptLength } from '../prompt/plan.js';
import { consultPrompt, formatRules, instructionsFor } from '../prompt/prompts.js';
import { effortOf, refuseUnderCodex, wantedAccess } from '../review/request.js';
import { withoutLocalPaths } from '../reviewer/clean.js';
import { disclose } from '../reviewer/disclosure.js';
import { caveatsOf, gatherSurroundings, type Material } from '../reviewer/folder.js';
import { type Reviewer, withReviewer } from '../reviewer/reviewer.js';
import { checkSetup, expectedAccess, type Setting } from '../reviewer/setup.js';
import { openPlace, type Place, recordRun } from '../run/checkout.js';
import { loadConfig, trustedRef } from '../run/config.js';
import { type Job, runJob, splitInput } from '../run/context.js';
import { type ConsultOptions, type Context, consultOptions, defaultTimeout, parseOptions } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { type Access, type Result, type Tokens, verdictOf } from '../schema/result.js';
import { addTokens } from '../schema/usage.js';
import { openJsonStore } from '../state/json-store.js';
import { checkWritable, prune, withScratch } from '../state/project.js';
import { digest } from '../util/digest.js';
import { readText } from '../util/text-file.js';
import { shorten } from '../util/words.js';

const conversationSchema = z.object({
  thread: z.uuid(),
  tokens: tokensSchema.nullable(),
  profile: z.string().optional(),
});

type Conversation = z.infer<typeof conversationSchema>;

interface Consultation extends Setting {
  job: Job;
  config: Config;
  options: ConsultOptions;
  material: Material;
  /** The conversation to continue. */
  last: Conversation | undefined;
  /** The prompt that opens a conversation, and the one that continues it. */
  prompts: { opening: string; continuing: string };
  facts: Pick<Result, 'focus' | 'diff_only' | 'notes'>;
}

/** Asks Codex anything, under the same isolation as a review. Works outside a repository too. */
export function consult(input: ConsultOptions & Context = {}): Promise<Result> {
  const [given, context] = splitInput(input);
  return runJob('consult', context, async (job) => {
    const options = parseOptions(consultOptions, given);
    if (!options.question?.trim() && !options.plan)
      throw new Problem('usage', 'There is nothing to ask.', 'Give a question, or --plan FILE.');
    refuseUnderCodex(job, options);
    const place = await openPlace(job);
    const { config, notes: remarks } = await loadConfig(place, job.env);
    job.setDeadline(options.timeout ?? config.timeout ?? defaultTimeout);
    const { prompts, focus, wasMasked } = await writePrompts(job, place, options);
    const earlier = options.continue ? openConversation(place).read() : undefined;
    // A conversation stays with its profile, which may have kept it on a local model.
    const profile = options.profile ?? (earlier ? earlier.profile : config.profile);
    const last = earlier?.profile === profile ? earlier : undefined;
    const effort = effortOf(options, config) ?? defaultEffort({ env: job.env, profile }, 'medium');
    const diff_only = wantedAccess(options, config) === 'diff';

    return withScratch(place.project.home, async (scratch) => {
      const setting = { job, place, model: options.model ?? config.model, profile, effort, scratch, read: config.read };
      const { material, notes } = await gatherSurroundings(setting, config, diff_only);
      const wanted = material.kind === 'nothing' ? 'diff' : wantedAccess(options, config);
      const facts = {
        focus,
        diff_only,
        notes: [...remarks, ...(wasMasked ? ['A secret in the question or the plan was masked.'] : []), ...notes],
      };
      const consultation = { ...setting, config, options, prompts, facts, material, last };
      if (options.dryRun) return preview(consultation, await expectedAccess(checkSetup(setting, wanted), wanted));

      checkWritable(place.project, place.repository?.branch ?? null);
      prune(place.project);
      const checking = checkSetup(setting, wanted);
      // The check may fail while we wait for the copy's lock, before anything awaits it.
      checking.catch(() => {});
      const result = await withReviewer(setting, material, checking, (reviewer) =>
        converse(consultation, reviewer),
      ).catch((error) => job.failure(error, facts));
      return recordRun(job, place, result).then(
        () => result,
        (error) => ({ ...result, notes: [...result.notes, `This run is not in the log: ${error.message}`] }),
      );
    });
  });
}

async function writePrompts(
  job: Job,
  place: Place,
  options: ConsultOptions,
): Promise<{ prompts: Consultation['prompts']; focus: string | null; wasMasked: boolean }> {
  const { root, repository } = place;
  const question = options.question?.trim() ?? '';
  if (options.plan && isSecretFile(options.plan.replaceAll('\\', '/')))
    throw new Problem('usage', `${options.plan} is a key or .env file, which is never sent.`, '');
  const text = options.plan ? await readText(resolve(job.cwd, options.plan), maxPromptLength) : null;
  if (text?.trim() === '') throw new Problem('usage', `${options.plan} is empty.`, 'Name a file that holds the plan.');
  const plan = text === null ? null : { text, files: filesNamedIn(text, root) };
  const ref = repository && trustedRef(repository);
  const rules = repository && ref ? formatRules(await readRules(repository, await listFiles(repository, ref), [])) : '';

  const discussed = await withScratch(place.project.home, (scratch) => findDiscussed(place, question, scratch));
  const opening = consultPrompt(question, plan, rules, discussed);
  if (opening.length > maxPromptLength)
    throw new Problem(
      'usage',
      `The prompt is longer than the ${maxPromptLength} characters that Codex takes.`,
      'Shorten it.',
    );
  const mask = await maskerFor([opening]);
  const prompts = { opening: mask(opening), continuing: mask(consultPrompt(question, plan, '', discussed)) };
  return { prompts, focus: shorten(mask(question), 2000) || null, wasMasked: prompts.opening !== opening };
}

async function converse(
  { job, place, config, options, prompts, facts, material, last, profile }: Consultation,
  reviewer: Reviewer,
): Promise<Result> {
  const throttle = createThrottle(1, job.signal, job.deadline);
  const instructions = consultInstructions(material, reviewer.access);
  const ask = async (prompt: string, resume?: string): Promise<Run> => {
    const task = { kind: 'conversation', instructions, prompt, resume } as const;
    return (await throttle(() => reviewer.run(task, job.signal))).at(-1) as Run;
  };

  job.tell({ kind: 'step', text: 'consulting Codex' });
  const resumed = last && (await ask(prompts.continuing, last.thread));
  const isLost = !resumed || /no rollout found/.test(resumed.failure?.message ?? '');
  const afresh = `${last ? 'Codex has lost the last conversation' : 'There is no conversation to continue here'}, so this is a new one.`;
  const run = isLost ? await ask(prompts.opening) : resumed;

  // After a resume, Codex counts the whole conversation.
  const before = run.threadId === last?.thread ? last.tokens : null;
  const tokens: Tokens | null =
    run.tokens && before && run.tokens.input_tokens > before.input_tokens
      ? addTokens(run.tokens, before, -1)
      : run.tokens;
  if (run.threadId && !run.failure)
    openConversation(place).write({ thread: run.threadId, tokens: run.tokens, profile });

  const output = withoutLocalPaths((await maskerFor([run.message]))(run.message), [reviewer.folder], job.env).trim();
  const failure = run.failure ?? (output === '' ? new Problem('empty_output') : null);
  const advice = [...output.matchAll(/^[*_#> ]*Recommendation[*_]*:[*_]* *(.+ because .+)$/gim)].at(-1)?.[1];
  const recommendation = advice ?? 'Weigh the answer above because Codex named no single action.';
  return job.result({
    ...(failure ? verdictOf(failure) : { verdict: 'done', reason: null, message: 'Codex answered.', recommendation }),
    ...facts,
    notes: [...facts.notes, ...reviewer.notes(), ...(options.continue && isLost ? [afresh] : [])],
    engine: 'inline',
    access: reviewer.access,
    model: run.model,
    output,
    usage: tokens && price(tokens, run.model, config.prices),
  });
}

// Each branch of a checkout remembers its last conversation.
function openConversation({ root, repository, project }: Place) {
  const store = openJsonStore(project, 'conversations', conversationSchema);
  const name = digest([root, repository?.branch]);
  return { read: () => store.read(name), write: (conversation: Conversation) => store.write(name, conversation) };
}

function consultInstructions(material: Material, access: Access): string {
  return instructionsFor('consult', access) + caveatsOf(material);
}

async function preview(consultation: Consultation, access: Access): Promise<Result> {
  const { job, config, options, prompts, facts, material, profile } = consultation;
  const codexConfig = { env: job.env, profile };
  const parts = [{ files: [], prompt: options.continue ? prompts.continuing : prompts.opening }];
  const model = options.model ?? config.model ?? readCodexSettings(codexConfig).model ?? null;
  return job.result({
    ...verdictOf(new Problem('dry_run', 'Nothing was sent.')),
    ...facts,
    notes: [...facts.notes, ...describeServiceTier(codexConfig)],
    engine: 'inline',
    access,
    preview: estimateRun(
      {
        files: [],
        why: 'a consult is always inline',
        instructions: consultInstructions(material, access),
        parts,
        ...(await disclose(consultation, material, access)),
      },
      model,
      config.prices,
    ),
  });
}

function filesNamedIn(plan: string, root: string): string[] {
  const words = new Set(
    plan.match(/[\p{L}\p{N}_.@+/\\-]+/gu)?.map((word) => word.replace(/\.+$/, '').replaceAll('\\', '/')),
  );
  const paths = [...words]
    .filter((word) => word.length < 250)
    .map((word) => relative(root, resolve(root, word)).replaceAll('\\', '/'));
  const isFile = (path: string): boolean => existsSync(join(root, path)) && statSync(join(root, path)).isFile();
  return [...new Set(paths)].filter(
    (path) => !path.startsWith('../') && !isAbsolute(path) && !isSecretFile(path) && isFile(path),
  );
}
