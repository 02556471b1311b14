import { addExcerpts } from '../change/excerpts.js';
import { collectHistories } from '../findings/history.js';
import { keys } from '../log/keys.js';
import type { Log, Logged } from '../log/log.js';
import { openWorkspace } from '../run/checkout.js';
import { type Job, runJob, splitInput } from '../run/context.js';
import { withSession } from '../run/target.js';
import { type Context, type FindingsOptions, findingsOptions, parseOptions } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import type { Finding, FindingEvent, Result } from '../schema/result.js';
import { count } from '../util/words.js';
import { assessContent } from './status.js';

/** Lists what is open for this content, or for every local branch. It calls no model, and is no verdict. */
export function findings(input: FindingsOptions & Context = {}): Promise<Result> {
  const [given, context] = splitInput(input);
  return runJob('findings', context, async (job) => {
    const { all, ...options } = parseOptions(findingsOptions, given);
    if (!all) return listFindings(job, options, ({ state }) => state === 'open');
    if (options.head || options.commit || options.staged || options.uncommitted)
      throw new Problem('usage', '--all goes only with --base.');

    const { repository } = await openWorkspace(job);
    const names = [...repository.refs.keys()]
      .filter((ref) => ref.startsWith('refs/heads/'))
      .map((ref) => ref.slice('refs/heads/'.length));
    const listed: (Result & { branch: string })[] = [];
    for (const branch of names) {
      // The branch that is checked out has its uncommitted edits too.
      const scope = branch === repository.branch ? options : { ...options, head: `refs/heads/${branch}` };
      listed.push({ ...(await listFindings(job, scope, ({ state }) => state === 'open').catch(job.failure)), branch });
      job.signal.throwIfAborted();
    }
    const branches = listed
      .filter((result) => result.findings.length > 0)
      .map(({ branch, findings }) => ({ branch, findings }));
    const notes = listed
      .filter(({ verdict }) => verdict !== 'done')
      .map(({ branch, message }) => `${branch} is not listed. ${message}`);
    const open = [
      ...new Map(branches.flatMap((each) => each.findings).map((finding) => [finding.id, finding])).values(),
    ];
    const fail_on = listed.find((result) => result.fail_on)?.fail_on ?? null;
    // Each branch's list already tells a challenge's advice from what blocks, which the threshold alone cannot.
    const blocking = new Set(
      branches.flatMap((each) => each.findings.filter((finding) => finding.blocking).map(({ id }) => id)),
    );
    return {
      ...job.result({ ...describeList(open), fail_on, branches, notes }),
      findings: open.map((finding) => ({ ...finding, blocking: blocking.has(finding.id) })),
    };
  });
}

/** One finding with its history: as it stands in this content, or else as the log last had it. */
/** @internal */
export function showFinding(log: Log, id: string, context: Context): Promise<Result> {
  return runJob('findings', context, async (job) => {
    const records = log.find([keys.finding(id)]);
    const history = records.flatMap((record) => eventsIn(record, id));
    const here = await listFindings(job, {}, (finding) => finding.id === id).catch(job.failure);
    const message = `${id} has ${count(history.length, 'event')} on record.`;
    if (here.findings.length > 0) return { ...here, message, history };

    const [{ dismissals = [] } = {}] = collectHistories(records).filter(({ reports }) => reports[0]?.id === id);
    const last = records.findLast(({ reports }) => reports.some((report) => report.id === id)) as Logged;
    const state =
      history.findLast(({ event }) => !event.endsWith('dismissed'))?.event === 'fixed'
        ? 'fixed'
        : dismissals[0]
          ? 'dismissed'
          : 'open';
    const dismissal =
      state === 'dismissed' && dismissals[0]
        ? { by: dismissals[0].by, at: dismissals[0].at, reason: dismissals[0].reason }
        : null;
    const finding: Finding = {
      ...(last.reports.find((report) => report.id === id)?.finding as Finding),
      state,
      dismissal,
      new: false,
    };
    // The content that it was reported on may have been pruned.
    const shown = await addExcerpts((await openWorkspace(job)).repository, last.tree ?? '', [finding]).catch(() => [
      finding,
    ]);
    const notes = state === 'fixed' ? [] : ['It does not bear on the content that is checked out.'];
    return job.result({ ...describeList([]), message, findings: shown, history, notes });
  });
}

async function listFindings(
  job: Job,
  options: Omit<FindingsOptions, 'all'>,
  accepts: (finding: Finding) => boolean,
): Promise<Result> {
  const result = await withSession(job, options, async (session) => {
    const { assessment, advisory, threshold, history } = await assessContent(session, options);
    const own = assessment.findings.filter(accepts);
    const listed = await addExcerpts(session.repository, session.change.tree, [...own, ...advisory.filter(accepts)]);
    const unread =
      assessment.unread.length > 0 ? [`${count(assessment.unread.length, 'changed file')} not reviewed yet.`] : [];
    const described = job.result({
      ...describeList(listed),
      fail_on: threshold,
      findings: listed,
      notes: [...session.notes, ...history.notes, ...unread],
    });
    // A challenge's advice blocks nothing.
    return {
      ...described,
      findings: described.findings.map((finding, index) => ({
        ...finding,
        blocking: finding.blocking && index < own.length,
      })),
    };
  });
  return result.reason === 'no_changes' ? job.result(describeList([])) : result;
}

function describeList(open: Finding[]): Pick<Result, 'verdict' | 'reason' | 'message' | 'recommendation'> {
  const message =
    open.length === 0
      ? 'No finding is open.'
      : `${count(open.length, 'finding')} ${open.length === 1 ? 'is' : 'are'} open.`;
  return {
    verdict: 'done',
    reason: null,
    message,
    recommendation: 'Run `codex-review status` for the verdict because a list of findings is none.',
  };
}

function eventsIn(record: Logged, id: string): FindingEvent[] {
  const { dismissal, stored } = record;
  const report = record.reports.find((candidate) => candidate.id === id)?.finding;
  const event = (name: FindingEvent['event'], detail = ''): FindingEvent[] => [
    { record: record.id, timestamp: stored.timestamp, branch: record.branch, event: name, detail },
  ];
  if (dismissal)
    return event(
      dismissal.undoes ? 'undismissed' : 'dismissed',
      [dismissal.by, dismissal.reason].filter(Boolean).join(': '),
    );
  if (report) return event('reported', `P${report.priority} ${report.also.at(-1)?.title ?? report.title}`);
  if (record.fix?.findings.includes(id)) return event('fixed');
  return event(record.unanswered.includes(id) ? 'unanswered' : 'confirmed');
}
