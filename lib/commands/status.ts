import { hasSigners } from '../config/config.js';
import { type Assessment, assess, isSettled } from '../gate/assess.js';
import { judge } from '../gate/judge.js';
import { countsForGate } from '../log/log.js';
import { nameRepository, verifyCommand } from '../release/terms.js';
import { describeChain, hasReviewer, loggedRecords } from '../review/chain.js';
import { type History, loadHistory } from '../review/history.js';
import { toLinks } from '../review/links.js';
import { listRunning } from '../run/background-runs.js';
import { trustedRef } from '../run/config.js';
import { type Context, splitInput } from '../run/context.js';
import { keepForReport } from '../run/frozen.js';
import { buildResult, runCommand } from '../run/result.js';
import { openTarget, reviewCommand, type Target } from '../run/target.js';
import { type Finding, isBlocking, type Threshold } from '../schema/finding.js';
import { type Caller, parseOptions, type StatusOptions, statusOptions } from '../schema/options.js';
import { awaitsReview, Problem } from '../schema/reasons.js';
import { type Result, type Verdict, verdictOf } from '../schema/result.js';
import { count, nameSome } from '../util/words.js';

/** Says whether this exact content is reviewed and clear. It never calls Codex. */
export function status(input: StatusOptions & Caller = {}): Promise<Result> {
  const [given, caller] = splitInput(input);
  return runCommand('status', caller, async (context) => {
    const options = parseOptions(statusOptions, given);
    const target = await openTarget(context, options);
    const { history, assessment, advisory, threshold } = await assessTarget(context, target, options);
    const { findings, unreadCommits } = assessment;
    keepForReport(target, findings);

    const command = reviewCommand(target);
    const isCovered = assessment.unread.length === 0;
    const chain = isCovered ? loggedRecords(history, assessment.chain) : [];
    const facts = describeChain(target, chain);
    const coverage = isCovered
      ? { omitted: facts.change.omitted.length, wasAnyReviewed: hasReviewer(chain) }
      : explainUnread(history, assessment, command);
    if (options.signed && !isSettled(assessment) && !findings.some((finding) => isBlocking(finding, threshold)))
      context.notes.add(
        "Only a review with the signing key counts here. To get one, start the review workflow by hand, with no request number, and with the release's tag if it has one.",
      );
    const links = await toLinks(chain, history, target, findings);
    const gaps = unreadCommits.map((commit) => ({
      commit: commit?.id ?? null,
      subject: commit?.subject ?? 'Uncommitted changes',
      command,
    }));
    const running = listRunning(target).map(({ id, startedAt, subject }) => ({
      id,
      started_at: startedAt,
      is_this_content: subject?.tree === target.change.tree,
    }));
    const verdict = judge({ findings, threshold, coverage, command });
    return buildResult(context, mentionRunning(context, verdict, running), {
      running,
      ...facts,
      carried: links.some((link) => link.carried),
      fail_on: threshold,
      findings,
      chain: links,
      gaps,
      evidence: describeEvidence(target, threshold, options.signed === true),
      notes: advisory.length > 0 ? [describeAdvisory(advisory)] : [],
    });
  });
}

/** The gate's assessment of the content, and the open findings that only an advisory challenge has. @internal */
export async function assessTarget(
  context: Context,
  target: Target,
  options: StatusOptions,
): Promise<{ history: History; assessment: Assessment; advisory: Finding[]; threshold: Threshold }> {
  const threshold = options.failOn ?? target.config.fail_on;
  const criteria = { threshold, isExcluded: target.isExcluded, canCover: () => true };
  const { config } = target;
  if (options.signed && !hasSigners(config))
    throw new Problem(
      'usage',
      '--signed needs a [signers] table in .codex-review.toml on the default branch.',
      trustedRef(target.repository)
        ? 'Make a key with `codex-review keygen`.'
        : 'This clone lacks that branch. Fetch it.',
    );
  const question = { model: config.model, effort: config.effort, isDiffOnly: config.diff_only };
  const history = await loadHistory(context, target, countsForGate, {
    config,
    isSignedOnly: options.signed === true,
    question,
  });
  const { records, range } = history;
  const assessment = assess(records.filter(countsForGate), range, criteria);

  const hasAdvisoryReports = records.some((record) => !countsForGate(record) && record.reports.length > 0);
  const withAdvisory = hasAdvisoryReports ? assess(records, range, criteria).findings : [];
  const gatedIds = new Set(assessment.findings.map(({ id }) => id));
  const advisory = withAdvisory.filter(({ id, state }) => state === 'open' && !gatedIds.has(id));
  return { history, assessment, advisory, threshold };
}

// The user should not start a review that is under way already.
function mentionRunning(context: Context, verdict: Verdict, running: NonNullable<Result['running']>): Verdict {
  const run = running.findLast(({ is_this_content }) => is_this_content) ?? running.at(-1);
  if (!run) return verdict;
  const command = `codex-review wait ${run.id}`;
  const message = `A review of ${run.is_this_content ? 'this' : 'other'} content is running.`;
  if (run.is_this_content && verdict.reason && awaitsReview(verdict.reason))
    return verdictOf(Problem.solvedBy(command, verdict.reason, message));
  context.notes.add(`${message} \`${command}\` gives its verdict.`);
  return verdict;
}

function describeEvidence(
  { repository, project, change, scope, only }: Target,
  threshold: Threshold,
  signed: boolean,
): Result['evidence'] {
  const { tip, base, tree, tipTree } = change;
  const range = { tag: tip.commit ?? '', base: base.commit ?? repository.emptyTree };
  return {
    repository: nameRepository(repository) ?? project.slug,
    tag: null,
    signed,
    command: tree === tipTree ? verifyCommand(range, { threshold, signed, exclude: scope.exclude, only }) : null,
  };
}

function describeAdvisory(findings: Finding[]): string {
  const names = findings.map(({ id, title }) => `${id} (${title})`);
  return `A challenge left ${count(findings.length, 'advisory finding')} open: ${nameSome(names, 3)}.`;
}

function explainUnread({ log, range, records }: History, { unread }: Assessment, command: string): Problem {
  const isOfThisContent = log.unreadable.some(
    ({ kind, contentIds }) => kind === 'newer' && (contentIds.includes(range.tree) || contentIds.includes(range.key)),
  );
  if (isOfThisContent || records.some(({ voidedBy }) => voidedBy === 'newer'))
    return new Problem(
      'newer_record',
      'A later release of codex-review wrote a record of this content, which this one cannot read.',
    );
  return Problem.solvedBy(
    command,
    'not_covered',
    `No completed review covers this content. Not reviewed as it stands: ${nameSome(unread.map(({ path }) => path))}.`,
  );
}
