// A FAIL must outlast its record, or running the job again would be a way to pass. The record is missing where CI does
// not sync, and after someone has rewound the shared ref. The summary comment then still has the blocking findings.

import type { Config } from '../config/config.js';
import type { Failure, Summary } from '../forges/ledger.js';
import { changeKey, listEntries, listFiles } from '../git/entries.js';
import type { Repository } from '../git/repository.js';
import { appendLines, toLines } from '../log/append.js';
import { toFinding } from '../log/formats/common.js';
import { keys } from '../log/keys.js';
import { openLog } from '../log/log.js';
import { createReminder } from '../log/reminder.js';
import { isVouchedFor } from '../review/trust.js';
import type { Context } from '../run/context.js';
import { openTarget } from '../run/target.js';
import { ABSENT } from '../schema/change.js';
import type { ReportedFinding } from '../schema/evidence.js';
import type { Scope } from '../schema/options.js';
import type { StoredRecord } from '../schema/record.js';
import type { Result } from '../schema/result.js';
import { logFile, type Project } from '../state/project.js';
import { shorten } from '../util/words.js';

/** What the summary must remember of a FAIL on the commit `head`. */
export async function describeFailure(
  repository: Repository,
  result: Result,
  head: string,
): Promise<Failure | undefined> {
  if (result.verdict !== 'fail' || result.change === null) return undefined;
  const { merge_base: base, base_tree: baseTree, tree } = result.change;
  const [files, entries] = await Promise.all([listFiles(repository, tree), listEntries(repository, baseTree, tree)]);
  const blockers = result.findings
    .filter(({ blocking, in_doubt }) => blocking || in_doubt)
    .map(({ id, priority, title, path, line_start, line_end, patch_incorrect }) => {
      const version = files.get(path ?? '') ?? ABSENT;
      return { id, priority, title: shorten(title, 200), path, line_start, line_end, patch_incorrect, version };
    });
  return { changeKey: changeKey(entries), base, baseTree, head, tree, blockers };
}

/** The FAILs that the summaries remember, and that the log does not have in full. */
export interface LostFailures {
  latest: Failure[];
  earlier: Failure[];
}

export function findLostFailures(project: Project, config: Config, summaries: Summary[]): LostFailures {
  const log = openLog(project);
  const isReported = (id: string): boolean =>
    log.find([keys.finding(id)]).some(({ reports }) => reports.some((report) => report.id === id));
  const lacksFinding = ({ blockers }: Failure): boolean => !blockers.every(({ id }) => isReported(id));
  const lost: LostFailures = { latest: [], earlier: [] };
  for (const { ledger } of summaries) {
    lost.earlier.push(...(ledger?.earlier ?? []).filter(lacksFinding));
    if (!ledger?.failure) continue;
    const hasLastRun = log.find([keys.id(ledger.run ?? '')]).some((record) => isVouchedFor(record, config));
    if (!hasLastRun || lacksFinding(ledger.failure)) lost.latest.push(ledger.failure);
  }
  return lost;
}

/** Puts their findings back in the log. It returns whether this very change is one that had failed. */
export async function restoreFindings(
  context: Context,
  scope: Scope,
  { latest, earlier }: LostFailures,
): Promise<boolean> {
  if (latest.length + earlier.length === 0) return false;
  const { change, project } = await openTarget(context, scope);
  const { key, tree, baseTree, base, tip } = change;
  const current = { changeKey: key, tree, baseTree, base: base.commit, head: tip.commit, branch: tip.branch };
  const lost = [...earlier.filter(({ changeKey }) => changeKey === key), ...latest];
  const reminders: StoredRecord[] = [];
  for (const { blockers, ...failed } of lost) {
    reminders.push(createReminder({ ...failed, branch: tip.branch }, { reports: blockers.map(toReport) }));
    // The content has changed since, so a reviewer must say what became of them.
    if (failed.changeKey !== key) reminders.push(createReminder(current, { unanswered: blockers.map(({ id }) => id) }));
  }
  if (reminders.length > 0) await appendLines(logFile(project, tip.branch), toLines(reminders));
  return lost.some((failure) => failure.changeKey === key);
}

function toReport({ version, ...blocker }: Failure['blockers'][number]): ReportedFinding {
  const finding = toFinding({ ...blocker, body: '', confidence: null, state: 'open', new: false, dismissal: null });
  return { id: finding.id, finding, version, anchor: null, blame: 'lines', added: [], before: [] };
}
