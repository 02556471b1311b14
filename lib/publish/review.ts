import { openForge, withoutForgeTokens } from '../forges/locate.js';
import type { DismissCommand } from '../forges/markers.js';
import { runReview } from '../review/run.js';
import type { Context } from '../run/context.js';
import { runCommand } from '../run/result.js';
import type { HandedOver } from '../run/target.js';
import type { ReviewOptions } from '../schema/options.js';
import type { Result } from '../schema/result.js';
import { readDismissCommands, recordDismissCommands } from './dismissals.js';
import { explain, publish, withPatience } from './publish.js';

/** Records the dismissals in the request's comments, reviews, and posts. A failure of the forge is only a warning. */
export async function reviewAndPublish(context: Context, options: ReviewOptions, frozen?: HandedOver): Promise<Result> {
  const withoutTokens = { ...context, env: withoutForgeTokens(context.env) };
  const review = (given: ReviewOptions, id?: string): Promise<Result> =>
    runCommand('review', withoutTokens, (own) => runReview(own, given, frozen), id);
  const record = (commands: DismissCommand[]): Promise<DismissCommand[]> =>
    recordDismissCommands(withoutTokens, commands);

  const warnings: string[] = [];
  const remarks: string[] = [];
  let unmatched: DismissCommand[] = [];
  try {
    const commands = await readDismissCommands(await openForge(context.env, options.pr, withPatience(context.signal)));
    const withReason = commands.filter(({ reason }) => reason !== '');
    for (const { finding } of commands) {
      if (!withReason.some((command) => command.finding === finding))
        remarks.push(`A comment on ${finding} gives no reason to dismiss it, and changes nothing.`);
    }
    unmatched = await record(withReason);
  } catch (error) {
    warnings.push(explain('Dismissals in the comments were not read', error, context));
  }

  let result = await review(options, context.id);
  // Where CI keeps no records, a dismissed finding is known only once it has been reported again.
  const nowKnown = unmatched.filter(({ finding }) => result.findings.some(({ id }) => id === finding));
  if (nowKnown.length > 0 && result.verdict === 'fail') {
    const stillUnmatched = await record(nowKnown).catch(() => nowKnown);
    if (stillUnmatched.length < nowKnown.length) result = await review({ ...options, full: false });
  }
  for (const command of unmatched) {
    if (!nowKnown.includes(command))
      remarks.push(`A comment dismisses ${command.finding}, which names no single finding on record.`);
  }

  return publish(result, context, { pr: options.pr, head: options.commit ?? options.head }, { warnings, remarks });
}
