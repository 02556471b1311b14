import { recordDismissal } from '../commands/dismiss.js';
import { type Forge, statusOf } from '../forges/forge.js';
import { type DismissCommand, findDismissCommands } from '../forges/markers.js';
import { matchFindingIds } from '../log/ids.js';
import { keys } from '../log/keys.js';
import { openLog } from '../log/log.js';
import { openCheckout } from '../run/checkout.js';
import type { Context } from '../run/context.js';
import { digest } from '../util/digest.js';

/** The dismissals that people with write access have asked for. */
export async function readDismissCommands(forge: Forge): Promise<DismissCommand[]> {
  const commands = findDismissCommands(await forge.listComments());
  const writers = new Set<string>();
  for (const author of new Map(commands.map(({ comment }) => [comment.author.name, comment.author])).values()) {
    const mayWrite = await forge.mayWrite(author).catch((error) => {
      // A stranger is no member, and a deleted account no user.
      if (statusOf(error) !== 404) throw error;
    });
    if (mayWrite) writers.add(author.name);
  }
  return commands.filter(({ comment }) => writers.has(comment.author.name));
}

/** Returns the commands that name no finding of the log. */
export async function recordDismissCommands(context: Context, commands: DismissCommand[]): Promise<DismissCommand[]> {
  if (commands.length === 0) return [];
  const checkout = await openCheckout(context);
  const log = openLog(checkout.project);
  const unknown: DismissCommand[] = [];
  for (const command of commands) {
    const { comment, finding, reason } = command;
    // The same on every runner, so a comment counts once, and stays taken back after an undo.
    const id = digest([comment.id, comment.createdAt, finding]).slice(0, 12);
    if (log.find([keys.id(id)]).length > 0) continue;
    const [match, ...others] = matchFindingIds(log, finding);
    if (!match || others.length > 0) {
      unknown.push(command);
      continue;
    }
    // The person saw the finding as it had been reviewed by then, and not in what came later.
    const records = log.find([keys.finding(match)]).filter(({ dismissal }) => !dismissal);
    const first = records.findIndex(({ reports }) => reports.some((report) => report.id === match));
    const seen = records.filter(
      ({ stored }, index) => index === first || Date.parse(stored.timestamp) <= Date.parse(comment.createdAt),
    );
    const words = {
      by: comment.author.name,
      at: comment.createdAt,
      reason,
      finding: match,
      source: 'comment' as const,
    };
    await recordDismissal(context, checkout, seen, seen.at(-1)?.tree ?? null, words, id);
  }
  return unknown;
}
