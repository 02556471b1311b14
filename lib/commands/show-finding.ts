import { addExcerpts } from '../change/excerpts.js';
import { toShownDismissal } from '../findings/dismissals.js';
import { collectHistories, type FindingHistory } from '../findings/history.js';
import { keys } from '../log/keys.js';
import type { Log, Logged } from '../log/log.js';
import { openCheckout } from '../run/checkout.js';
import { buildResult, runCommand } from '../run/result.js';
import type { ReportedFinding } from '../schema/evidence.js';
import { type Finding, nameDismisser } from '../schema/finding.js';
import type { Caller } from '../schema/options.js';
import type { FindingEvent, Result } from '../schema/result.js';
import { count } from '../util/words.js';
import { describeList, listFindings } from './findings.js';

/** One finding with its history: as it is in this content, or else as the log last had it. */
export function showFinding(log: Log, id: string, caller: Caller): Promise<Result> {
  return runCommand('findings', caller, async (context) => {
    const records = log.find([keys.finding(id)]);
    const history = records.map((record) => eventIn(record, id));
    const message = `${id} has ${count(history.length, 'event')} on record.`;
    const here = await listFindings(context, {}, (finding) => finding.id === id);
    if (here.findings.length > 0) return { ...here, message, history };

    const lastOrigin = records.findLast((record) => reportIn(record, id)) as Logged;
    const { finding: reported } = reportIn(lastOrigin, id) as ReportedFinding;
    const finding = { ...reported, ...lastState(records, history, id), new: false };
    const { repository } = await openCheckout(context);
    // The content that it was reported on may have been pruned.
    const findings = await addExcerpts(repository, lastOrigin.tree ?? '', [finding]).catch(() => [finding]);
    const notes = finding.state === 'fixed' ? [] : ['It does not apply to the content that is checked out.'];
    return buildResult(context, { ...describeList([]), message }, { findings, history, notes });
  });
}

function lastState(records: Logged[], events: FindingEvent[], id: string): Pick<Finding, 'state' | 'dismissal'> {
  const lastByReviewer = events.findLast(({ event }) => event !== 'dismissed' && event !== 'undismissed');
  if (lastByReviewer?.event === 'fixed') return { state: 'fixed', dismissal: null };
  const history = collectHistories(records).find((candidate) => candidate.id === id) as FindingHistory;
  const [dismissal] = history.dismissals;
  if (!dismissal || events.at(-1)?.event === 'reopened') return { state: 'open', dismissal: null };
  return { state: 'dismissed', dismissal: toShownDismissal(dismissal) };
}

function eventIn(record: Logged, id: string): FindingEvent {
  const source = { record: record.id, timestamp: record.stored.timestamp, branch: record.branch };
  const { dismissal } = record;
  if (dismissal) {
    const detail = [nameDismisser(dismissal), dismissal.reason].filter(Boolean).join(': ');
    return { ...source, event: dismissal.undoes ? 'undismissed' : 'dismissed', detail };
  }
  const finding = reportIn(record, id)?.finding;
  if (finding) return { ...source, event: 'reported', detail: `P${finding.priority} ${finding.title}` };
  if (record.reopened.some((entry) => entry.id === id)) return { ...source, event: 'reopened', detail: '' };
  if (record.fix?.findings.includes(id)) return { ...source, event: 'fixed', detail: '' };
  return { ...source, event: record.unanswered.includes(id) ? 'unanswered' : 'confirmed', detail: '' };
}

function reportIn({ reports }: Logged, id: string): ReportedFinding | undefined {
  return reports.find((report) => report.id === id);
}
