import { recordDismissal } from '../commands/dismiss.js';
import type { Config } from '../config/config.js';
import { matchFindingIds } from '../log/ids.js';
import { keys } from '../log/keys.js';
import { type Logged, openLog } from '../log/log.js';
import { checkSigningKey, isVouchedFor } from '../review/trust.js';
import type { Checkout } from '../run/checkout.js';
import type { Context } from '../run/context.js';
import { digest } from '../util/digest.js';
import type { Discussion } from './discussion.js';

export interface Dismissals {
  /** How many were added to the log. */
  recorded: number;
  /** Why the others change nothing. */
  remarks: string[];
}

/** Records the dismissals that the request's comments ask for. */
export async function recordDismissCommands(
  context: Context,
  checkout: Checkout,
  config: Config,
  discussion: Discussion,
): Promise<Dismissals> {
  const outcome: Dismissals = { recorded: 0, remarks: [] };
  const commands = discussion.commands.filter(({ verb }) => verb === 'dismiss');
  if (commands.length === 0) return outcome;
  // A record with the wrong key would never count, and would keep the comment from being recorded again.
  checkSigningKey(context, config);
  const log = openLog(checkout.project);

  for (const command of commands) {
    const { comment, finding = '', text: reason } = command;
    // The same on every runner, so a comment counts once, and stays taken back after an undo.
    const id = digest([comment.id, comment.createdAt, finding]).slice(0, 12);
    if (log.find([keys.id(id)]).some((record) => isVouchedFor(record, config))) continue;
    const [match, ...others] = matchFindingIds(log, finding);
    if (!match || others.length > 0) {
      outcome.remarks.push(`A comment dismisses ${finding}, which names no single finding on record.`);
      continue;
    }
    const records = log.find([keys.finding(match)]).filter(({ dismissal }) => !dismissal);
    const objection =
      config.dismissals === 'second-person' &&
      objectAsSecondPerson(discussion, comment.author.name, match, records, config);
    if (objection) {
      outcome.remarks.push(`${comment.author.name} cannot dismiss ${match}, because ${objection}.`);
      continue;
    }

    // If the records were lost, nothing else would keep an old comment from applying to the edited lines.
    const hasEnded = discussion.summaries.some(({ ledger }) => comment.createdAt <= (ledger?.ended?.[match] ?? ''));
    if (hasEnded) {
      outcome.remarks.push(
        `The dismissal of ${match} by ${comment.author.name} has ended. A new comment can renew it.`,
      );
      continue;
    }

    // The person saw the finding as it had been reviewed by then, and not in what came later.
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
    outcome.recorded++;
  }
  return outcome;
}

function objectAsSecondPerson(
  { request, findings }: Discussion,
  person: string,
  id: string,
  records: Logged[],
  config: Config,
): string | undefined {
  if (person === request.author.name) return 'the config asks for someone other than the author';
  const jobs = records.filter((record) => record.stored.review.links && isVouchedFor(record, config));
  // Otherwise the finding's author could dismiss it from a colleague's request.
  const own = jobs.find((job) => job.stored.review.links?.author === person && blamesChange(job, id));
  if (own) {
    const { request: address, run } = own.stored.review.links ?? {};
    return `CI found it in a change of theirs (${address ?? run})`;
  }
  return jobs.length > 0 || findings.includes(id) ? undefined : 'CI has not reported it';
}

// Someone who merely merges a known finding, or builds on a base that has it, is not its author.
function blamesChange({ reports, confirmed, unanswered, stored }: Logged, id: string): boolean {
  if (reports.some((report) => report.id === id)) return true;
  return stored.review.links?.request !== undefined && [...confirmed, ...unanswered].includes(id);
}
