// Replies to the commands that ask for something: `/codex-review ask` and `/codex-review fix`.
import { consult } from '../commands/consult.js';
import { fix } from '../commands/fix.js';
import type { Command } from '../forges/commands.js';
import type { Forge, RequestState } from '../forges/forge.js';
import { openForge, withoutForgeTokens } from '../forges/locate.js';
import { answerMarker } from '../forges/markers.js';
import { toSuggestions } from '../forges/suggestions.js';
import { renderAnswer, renderFix, type Suggested } from '../report/comments.js';
import type { Context } from '../run/context.js';
import type { Caller, ReviewOptions } from '../schema/options.js';
import type { Result } from '../schema/result.js';
import type { Discussion } from './discussion.js';
import { explain } from './explain.js';

// The next run answers the rest.
const mostAnswers = 5;

/** It adds a warning to the result for each reply that it could not post. */
export async function replyToCommands(
  result: Result,
  context: Context,
  options: ReviewOptions,
  { commands, request }: Discussion,
): Promise<Result> {
  const caller = { cwd: context.cwd, env: withoutForgeTokens(context.env), signal: context.signal };
  const { posted = false, warnings = [] } = structuredClone(result.publication) ?? {};
  for (const command of commands.filter(({ verb }) => verb === 'ask' || verb === 'fix').slice(0, mostAnswers)) {
    const { comment, verb } = command;
    const answer = await (verb === 'ask'
      ? ask(command, options, caller)
      : askForPatch(command, options, caller, request));
    try {
      // Only now, because its deadline starts when it is opened.
      const forge = await openForge(context, options.pr);
      const suggested = await postSuggestions(forge, request, answer).catch((error) => {
        warnings.push(explain('The suggestions were not posted', error, context));
        return 'broken' as const;
      });
      const text =
        verb === 'ask' ? renderAnswer(comment.author.name, answer) : renderFix(answer, request.head, suggested);
      await forge.reply(comment, `${answerMarker(comment)}\n${text}`);
    } catch (error) {
      warnings.push(explain('An answer was not posted', error, context));
    }
  }
  return { ...result, publication: { posted, warnings } };
}

function ask({ finding, text }: Command, options: ReviewOptions, caller: Caller): Promise<Result> {
  const { head, model, profile, diffOnly, maxCost, force } = options;
  const question = finding ? `About the finding ${finding}: ${text}` : text;
  return consult({ ...caller, question, head, model, profile, diffOnly, maxCost, force, noShell: true });
}

// It is for the findings that the comment names, or else for that of its thread, or else for all that block.
function askForPatch(
  { finding, text }: Command,
  options: ReviewOptions,
  caller: Caller,
  request: RequestState,
): Promise<Result> {
  const { base, exclude, only, failOn, model, profile, effort, diffOnly, maxCost, timeout, force } = options;
  const shared = { base, exclude, only, failOn, model, profile, effort, diffOnly, maxCost, timeout, force };
  const named =
    text.toLowerCase().match(/\bf([0-9a-f]{10}|(?=[a-f]*\d)[0-9a-f]{3,9})\b/g) ?? (finding ? [finding] : []);
  return fix({ ...caller, ...shared, head: request.head, finding: named, noShell: true });
}

// A patch that fixes what was named, and adds nothing that blocks, is worth committing even if other findings remain.
async function postSuggestions(
  forge: Forge,
  { head }: RequestState,
  { patch, patch_fixes }: Result,
): Promise<Suggested> {
  if (!patch || !patch_fixes || (await forge.readState()).head !== head) return 'none';
  const comments = toSuggestions(patch, await forge.readPatches(), forge);
  if (!comments) return 'none';
  for (let start = 0; start < comments.length; start += forge.batchSize)
    await forge.postOnLines(head, comments.slice(start, start + forge.batchSize), 'A patch from Codex.');
  return 'all';
}
