import { type Assessment, assess } from '../gate/assess.js';
import { judge } from '../gate/judge.js';
import type { Logged } from '../log/log.js';
import { type History, loadHistory } from '../review/history.js';
import { toLinks } from '../review/links.js';
import { forTheGate } from '../review/request.js';
import { describeChain } from '../review/reuse.js';
import { runJob, splitInput } from '../run/context.js';
import { reviewCommand, type Session, withSession } from '../run/target.js';
import { type Context, parseOptions, type StatusOptions, statusOptions } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import type { Finding, Result, Threshold } from '../schema/result.js';
import { count, nameSome } from '../util/words.js';

/** Says whether this exact content is reviewed and clear. It never calls Codex. */
export function status(input: StatusOptions & Context = {}): Promise<Result> {
  const [given, context] = splitInput(input);
  return runJob('status', context, async (job) => {
    const options = parseOptions(statusOptions, given);
    return withSession(job, options, (session) => judgeFromLog(session, options));
  });
}

/** The gate's assessment of the content, and the open findings that only an advisory challenge has. @internal */
export async function assessContent(
  session: Session,
  options: StatusOptions,
): Promise<{ history: History; assessment: Assessment<Logged>; advisory: Finding[]; threshold: Threshold }> {
  const threshold = options.failOn ?? session.config.fail_on;
  const criteria = { threshold, isExcluded: session.isExcluded, answers: () => true };
  const history = await loadHistory(session, forTheGate);
  const { records, range } = history;
  const assessment = assess(records.filter(forTheGate), range, criteria);
  const hasAdvice = records.some((record) => !forTheGate(record) && record.reports.length > 0);
  const advisory = (hasAdvice ? assess(records, range, criteria).findings : []).filter(
    ({ id, state }) => state === 'open' && !assessment.findings.some((finding) => finding.id === id),
  );
  return { history, assessment, advisory, threshold };
}

async function judgeFromLog(session: Session, options: StatusOptions): Promise<Result> {
  const { job } = session;
  const { history, assessment, advisory, threshold } = await assessContent(session, options);
  const { findings, unread, unreadCommits } = assessment;
  const advice = `A challenge left ${count(advisory.length, 'advisory finding')} open: ${nameSome(
    advisory.map(({ id, title }) => `${id} (${title})`),
    3,
  )}.`;

  const command = reviewCommand(session);
  const chain = unread.length === 0 ? assessment.chain : [];
  const { coverage, ...facts } = describeChain(session, chain);
  const links = await toLinks(chain, history.range, session, findings);
  return job.result({
    ...judge({
      attempts: [],
      findings,
      threshold,
      coverage: unread.length === 0 ? coverage : describeUnread(history, assessment, command),
      moved: [],
      command,
    }),
    ...facts,
    carried: links.some((link) => link.carried),
    fail_on: threshold,
    findings,
    chain: links,
    gaps: unreadCommits.map((commit) => ({
      commit: commit?.id ?? null,
      subject: commit?.subject ?? 'Uncommitted changes',
      command,
    })),
    notes: [...session.notes, ...history.notes, ...(advisory.length > 0 ? [advice] : [])],
  });
}

function describeUnread({ log, range, records }: History, { unread }: Assessment, command: string): Problem {
  const isOfThisContent = log.unreadable.some(
    ({ kind, names }) => kind === 'newer' && (names.includes(range.tree) || names.includes(range.key)),
  );
  if (isOfThisContent || records.some(({ voidedBy }) => voidedBy === 'newer'))
    return new Problem(
      'newer_record',
      'A later release of codex-review wrote a record of this content, which this one cannot read.',
    );
  return new Problem(
    'not_covered',
    `No completed review covers this content. Not reviewed as it stands: ${nameSome(unread.map(({ path }) => path))}.`,
    `Run \`${command}\`.`,
  );
}
