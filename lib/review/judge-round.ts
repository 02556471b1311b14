import { price } from '../config/prices.js';
import { type Assessment, assess } from '../gate/assess.js';
import type { NoEdit } from '../gate/edited-since.js';
import { judge } from '../gate/judge.js';
import { buildResult } from '../run/result.js';
import { reviewCommand } from '../run/target.js';
import type { Answer } from '../schema/answer.js';
import { bySeverity, type Finding, placeOf } from '../schema/finding.js';
import { Problem } from '../schema/reasons.js';
import type { Result } from '../schema/result.js';
import { noTokens, totalUsage } from '../schema/usage.js';
import { nameSome } from '../util/words.js';
import { describeRounds } from './advice.js';
import type { Replies } from './ask.js';
import { hasReviewer, loggedRecords } from './chain.js';
import type { Known } from './known.js';
import type { Prepared } from './prepare.js';
import type { Review } from './request.js';
import type { ContentNow, SettledRound } from './settle-round.js';

/** What the earlier steps of the run gave. */
interface Steps {
  prepared: Prepared;
  replies: Replies;
  round: SettledRound;
  contentNow: ContentNow;
}

/** Judges the log with this round's record added. `status` will do the same later, so the two agree. */
export function judgeRound(
  review: Review,
  known: Known,
  { prepared, replies, round, contentNow }: Steps,
): { result: Result; isCovered: boolean } {
  const { context, target, request } = review;
  const assessment = assess([...known.records, round.record], round.range, known.criteria);
  const findings = listFindings(assessment, round);
  const isCovered = assessment.unread.length === 0;
  const wasAsked = prepared.plan !== null;
  const coverage = {
    omitted: prepared.facts.change?.omitted.length ?? 0,
    wasAnyReviewed: wasAsked || hasReviewer(loggedRecords(known, assessment.chain)),
  };
  const notCovered = new Problem('no_verdict', 'Codex gave no complete verdict, so the change is not covered.');
  const verdict = judge({
    attempts: replies.attempts,
    findings,
    threshold: request.threshold,
    coverage: isCovered ? coverage : notCovered,
    moved: contentNow.changedPaths,
    command: reviewCommand(target),
  });

  const reviewers = [...new Set(replies.attempts.map(({ reviewer }) => reviewer))];
  const engine = reviewers.includes('native') ? 'native' : 'inline';
  const costs = replies.paid.map(({ tokens, model }) => tokens && price(tokens, model, target.config.prices));
  const result = buildResult(context, verdict, {
    ...prepared.facts,
    findings,
    reviewers,
    engine: wasAsked ? engine : null,
    access: replies.access,
    model: replies.model,
    output: joinAnswers(replies),
    usage: wasAsked ? totalUsage(costs) : { ...noTokens, cost_usd: 0 },
    notes: [
      ...replies.notes,
      ...explainFindings(assessment, prepared, round),
      ...(verdict.verdict === 'fail' ? describeRounds(review, known, 1) : []),
    ],
  });
  return { result, isCovered };
}

// The most severe is first. Within one priority, the order is fixed, still open, new.
function listFindings({ findings }: Assessment, { record, fixed, unrated }: SettledRound): Finding[] {
  const newIds = new Set(record.reports.filter(({ finding }) => finding.new).map(({ id }) => id));
  const earlier = findings.filter(({ id }) => !newIds.has(id));
  const added = findings.filter(({ id }) => newIds.has(id)).map((finding) => ({ ...finding, new: true }));
  return [...fixed, ...earlier, ...added, ...unrated].sort(bySeverity);
}

const refusals: Record<NoEdit, string> = {
  unchanged: 'nothing was edited since a reviewer called it open. Fix it or, if the finding is wrong',
  rebased: 'a rebase or a merge does not count as a fix. If the new base really fixes it',
  hidden: 'only omitted files were edited, which it cannot see. If those really fix it',
};

function explainFindings({ unfixed }: Assessment, { outOfSight }: Prepared, { refused }: SettledRound): string[] {
  const notes: string[] = [];
  const inBase = nameOpen(unfixed.filter(({ isInherited }) => isInherited).map(({ finding }) => finding));
  if (inBase) notes.push(`Still open in the base, and not counted against this change: ${inBase}.`);
  for (const [why, items] of Map.groupBy(refused, (item) => item.why)) {
    const findings = items.map(({ finding }) => finding);
    const dismiss = `codex-review dismiss ${findings[0]?.id} --reason WHY`;
    notes.push(`Codex calls ${nameOpen(findings)} fixed, but ${refusals[why]}, run \`${dismiss}\`.`);
  }
  if (nameOpen(outOfSight))
    notes.push(
      `Codex was not asked about ${nameOpen(outOfSight)}, because it cannot see an omitted file. Review without excluding the file, or dismiss the finding.`,
    );
  return notes;
}

function nameOpen(findings: Finding[]): string {
  const open = findings.filter(({ state }) => state === 'open');
  return nameSome(open.map((finding) => `${finding.id} (${placeOf(finding)})`));
}

// Codex's own words, labelled by reviewer and part where there are several.
function joinAnswers({ attempts }: Replies): string {
  const byReviewer = Map.groupBy(attempts, ({ reviewer }) => reviewer);
  const sections: string[] = [];
  for (const [reviewer, parts] of byReviewer) {
    const numbered = parts.map(({ answer }, index) => ({ number: index + 1, text: textOf(answer, parts.length > 1) }));
    for (const [text, same] of Map.groupBy(numbered, (part) => part.text)) {
      const labels: string[] = [];
      if (byReviewer.size > 1) labels.push(`Reviewer ${reviewer}`);
      if (parts.length > 1)
        labels.push(`Part${same.length > 1 ? 's' : ''} ${same.map(({ number }) => number).join(', ')}`);
      if (text) sections.push(labels.length > 0 ? `${labels.join(', ')}: ${text}` : text);
    }
  }
  return sections.join('\n\n');
}

function textOf({ explanation, judgements, recommendation }: Answer, isOneOfSeveral: boolean): string {
  const notes = judgements.filter(({ note }) => note).map(({ id, note }) => `On ${id}: ${note}`);
  return [explanation, ...notes, recommendation].filter(Boolean).join(isOneOfSeveral ? ' ' : '\n\n');
}
