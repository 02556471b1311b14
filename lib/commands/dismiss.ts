import { maskerFor } from '../change/secrets.js';
import { openTexts } from '../change/texts.js';
import { hasSameWholeLines } from '../findings/anchor.js';
import { toShownDismissal } from '../findings/dismissals.js';
import { listFiles } from '../git/entries.js';
import { freeze } from '../git/freeze.js';
import { gitIdentity } from '../git/repository.js';
import { resolveFindingId } from '../log/ids.js';
import { keys } from '../log/keys.js';
import { type Log, type Logged, openLog } from '../log/log.js';
import { withoutLocalPaths } from '../reviewer/clean.js';
import { type Checkout, openCheckout, openScratch } from '../run/checkout.js';
import { type Context, createId, splitInput } from '../run/context.js';
import { prepareFreezing } from '../run/frozen.js';
import { appendRecord } from '../run/record.js';
import { buildResult, runCommand } from '../run/result.js';
import { ABSENT } from '../schema/change.js';
import { type Dismissal, emptyRecord, type ReportedFinding } from '../schema/evidence.js';
import { type Finding, placeOf } from '../schema/finding.js';
import { type Caller, type DismissOptions, dismissOptions, parseOptions } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import type { Result } from '../schema/result.js';
import { findAgent } from '../util/agents.js';

/** Records that findings do not block, until the lines that they point to change. `undo` takes that back. */
export function dismiss(input: DismissOptions & Caller): Promise<Result> {
  const [given, caller] = splitInput(input);
  return runCommand('dismiss', caller, async (context) => {
    const { finding, reason, undo } = parseOptions(dismissOptions, given);
    if (reason === undefined && !undo) throw new Problem('usage', 'A dismissal needs a reason.', 'Add --reason TEXT.');
    const opened = await openCheckout(context);
    const { repository, folders } = prepareFreezing(opened, openScratch(context, opened.project));
    const checkout = { ...opened, repository };
    const log = openLog(checkout.project);
    // All of them first, so that one wrong id changes nothing.
    const ids = [...new Set([finding].flat().map((id) => resolveFindingId(log, id)))];
    const undone = ids.map((id) => (undo ? findDismissals(log, id) : undefined));

    const { tree } = await freeze(repository, 'worktree', folders);
    const agent = findAgent(context.env);
    const words = {
      by: gitIdentity(repository),
      at: new Date().toISOString(),
      reason: reason ?? '',
      ...(agent && { agent }),
    };
    const findings: Finding[] = [];
    for (const [index, id] of ids.entries())
      findings.push(
        await recordDismissal(
          context,
          checkout,
          log.find([keys.finding(id)]),
          tree,
          { ...words, finding: id, undoes: undone[index] },
          index === 0 ? context.id : createId(),
        ),
      );
    return describe(context, findings);
  });
}

/** Appends one dismissal, for the finding of these records as it stands in `tree`. @internal */
export async function recordDismissal(
  context: Context,
  checkout: Checkout,
  records: Logged[],
  tree: string | null,
  given: Pick<Dismissal, 'by' | 'at' | 'reason' | 'finding' | 'undoes' | 'source' | 'agent'>,
  id: string,
): Promise<Finding> {
  const { repository } = checkout;
  const reports = records.flatMap((record) => record.reports).filter((report) => report.id === given.finding);
  // A tree that another machine reviewed may not be here.
  const files = !tree || !/^[0-9a-f]+$/.test(tree) ? null : await listFiles(repository, tree).catch(() => null);
  const { finding, version, anchor } =
    reports.findLast((report) => files?.get(report.finding.path ?? '') === report.version) ??
    (reports.at(-1) as ReportedFinding);
  // Where the lines have changed since, the user means the file as it is now.
  const current = files ? (files.get(finding.path ?? '') ?? ABSENT) : version;
  const texts = openTexts(repository);
  const path = finding.path ?? '';
  await texts.load([{ path, version: current }]);
  const hasSameLines = anchor !== null && hasSameWholeLines(anchor, texts.linesOf(path, current) ?? []);
  const versions = hasSameLines ? [version] : [...new Set([version, current])];
  const priority = Math.min(...reports.map((report) => report.finding.priority ?? 3));

  const reason = withoutLocalPaths((await maskerFor([given.reason]))(given.reason), [repository.root], context.env);
  const { undoes, ...words } = given;
  const dismissal = { ...words, reason, anchor, versions, priority, ...(undoes && { undoes }) };
  const dismissed: Finding = {
    ...finding,
    new: false,
    state: undoes ? 'open' : 'dismissed',
    dismissal: undoes ? null : toShownDismissal(dismissal),
  };
  const result = { ...describe(context, [dismissed]), id, mode: 'dismiss' as const };
  await appendRecord(context, checkout, result, { review: { ...emptyRecord, dismissal }, details: { by: given.by } });
  return dismissed;
}

function findDismissals(log: Log, id: string): string[] {
  const records = log.find([keys.finding(id)]);
  const undone = new Set(records.flatMap(({ dismissal }) => dismissal?.undoes ?? []));
  const standing = records.filter((record) => record.dismissal && !record.dismissal.undoes && !undone.has(record.id));
  if (standing.length === 0)
    throw new Problem('usage', `${id} is not dismissed.`, `\`codex-review show ${id}\` prints its history.`);
  return standing.map((record) => record.id);
}

function describe(context: Context, findings: Finding[]): Result {
  const names = findings.map((finding) => `${finding.id} (${placeOf(finding)})`).join(', ');
  const [subject, verb] = findings.length === 1 ? ['It', 's'] : ['They', ''];
  return buildResult(
    context,
    {
      verdict: 'done',
      reason: null,
      message: findings[0]?.dismissal
        ? `Dismissed ${names}. ${subject} no longer block${verb}, until those lines change.`
        : `Took back the dismissal of ${names}.`,
      recommendation: 'Run `codex-review status` because other findings may still be open.',
      next: 'codex-review status',
    },
    { findings },
  );
}
