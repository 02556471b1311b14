import { consult } from '../commands/consult.js';
import { openForge, withoutForgeTokens } from '../forges/locate.js';
import { answerMarker } from '../forges/markers.js';
import { renderAnswer } from '../report/comments.js';
import type { Context } from '../run/context.js';
import type { ReviewOptions } from '../schema/options.js';
import type { Result } from '../schema/result.js';
import type { Discussion } from './discussion.js';
import { explain } from './explain.js';

// The next run answers the rest.
const mostAnswers = 5;

/** Replies to each `/codex-review ask` with a consult's answer. It adds a warning to the result for each that it could not post. */
export async function answerQuestions(
  result: Result,
  context: Context,
  options: ReviewOptions,
  { commands }: Discussion,
): Promise<Result> {
  const { head, model, profile, diffOnly, maxCost, force } = options;
  const caller = { cwd: context.cwd, env: withoutForgeTokens(context.env), signal: context.signal };
  const { posted = false, warnings = [] } = structuredClone(result.publication) ?? {};
  for (const { comment, finding, text } of commands.filter(({ verb }) => verb === 'ask').slice(0, mostAnswers)) {
    const question = finding ? `About the finding ${finding}: ${text}` : text;
    const answer = await consult({
      ...caller,
      question,
      head,
      model,
      profile,
      diffOnly,
      maxCost,
      force,
      noShell: true,
    });
    try {
      const forge = await openForge(context, options.pr);
      await forge.reply(comment, `${answerMarker(comment)}\n${renderAnswer(comment.author.name, answer)}`);
    } catch (error) {
      warnings.push(explain('An answer was not posted', error, context));
    }
  }
  return { ...result, publication: { posted, warnings } };
}
