import { existsSync, statSync } from 'node:fs';
import { isAbsolute, join, relative, resolve } from 'node:path';
import { isSecretFile } from '../change/omissions.js';
import { maskerFor } from '../change/secrets.js';
import { listFiles } from '../git/entries.js';
import { maxPromptLength } from '../prompt/plan.js';
import { consultPrompt } from '../prompt/prompts.js';
import { formatRules } from '../prompt/rules.js';
import type { ReviewerOptions } from '../reviewer/setup.js';
import { readRules } from '../rules/read.js';
import { trustedRef } from '../run/config.js';
import type { ConsultOptions } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { readText } from '../util/text-file.js';
import { shorten } from '../util/words.js';
import { findDiscussed } from './discussed.js';

/** The masked prompt that opens a conversation, and the one that continues it. */
export interface Prompts {
  opening: string;
  continuing: string;
}

export async function writePrompts(
  { context, checkout, scratch }: ReviewerOptions,
  options: ConsultOptions,
): Promise<Prompts> {
  const { root, repository } = checkout;
  const question = options.question?.trim() ?? '';
  if (options.plan && isSecretFile(options.plan.replaceAll('\\', '/')))
    throw new Problem('usage', `${options.plan} is a key or .env file, which is never sent.`, '');
  const text = options.plan ? await readText(resolve(context.cwd, options.plan), maxPromptLength) : null;
  if (text?.trim() === '') throw new Problem('usage', `${options.plan} is empty.`, 'Name a file that holds the plan.');
  const plan = text === null ? null : { text, files: filesNamedIn(text, root) };
  const ref = repository && trustedRef(repository);
  const rules = repository && ref ? formatRules(await readRules(repository, await listFiles(repository, ref), [])) : '';

  const discussed = await findDiscussed(checkout, question, scratch);
  const opening = consultPrompt(question, plan, rules, discussed);
  if (opening.length > maxPromptLength)
    throw new Problem(
      'usage',
      `The prompt is longer than the ${maxPromptLength} characters that Codex takes.`,
      'Shorten it.',
    );
  const mask = await maskerFor([opening]);
  if (mask(opening) !== opening) context.notes.add('A secret in the question or the plan was masked.');
  context.facts.focus = shorten(mask(question), 2000) || null;
  return { opening: mask(opening), continuing: mask(consultPrompt(question, plan, '', discussed)) };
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
