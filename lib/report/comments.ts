import { bodyOf, type Finding } from '../schema/finding.js';
import type { Result } from '../schema/result.js';
import { formatCost, formatNumber, shorten } from '../util/words.js';
import { markdownCode } from './escape.js';
import { fitInto, inline, quote, renderFacts, renderFinding } from './markdown.js';
import { isInconclusive, outcomeOf, rangeOf, stateOf, tagOf } from './summary.js';

/** What a pull request's summary says beside the run itself. */
export interface RequestHistory {
  /** The name of the check, which tells the summaries of several jobs apart. */
  name: string | undefined;
  head: string;
  /** The findings that have a comment of their own. */
  onLines: Set<string>;
  /** Ids and titles. */
  fixed: [string, string][];
  lost: [string, string][];
  tokens: number;
  dollars: number | null;
  remarks: string[];
}

export function renderSummary(result: Result, longest: number, past: RequestHistory): string {
  const inState = (state: Finding['state']): Finding[] => result.findings.filter((finding) => finding.state === state);
  const open = inState('open');
  const list = (title: string, items: string[]): string[] =>
    items.length > 0
      ? [
          `### ${title}\n\n${items
            .slice(0, 80)
            .map((item) => `- ${item}`)
            .join('\n')}${items.length > 80 ? `\n- and ${items.length - 80} more` : ''}`,
        ]
      : [];
  const brief = (finding: Finding): string =>
    `**${tagOf(finding)}** ${inline(shorten(finding.title, 200))} · ${markdownCode(rangeOf(finding))} · \`${finding.id}\``;
  const named = ([id, title]: [string, string]): string => `${inline(title)} · \`${id}\``;
  const cost = `${formatNumber(past.tokens)} tokens${past.dollars === null ? '' : `, about ${formatCost(past.dollars)}`}`;

  const sections = [
    `## Codex ${result.mode}${past.name ? ` (${inline(past.name)})` : ''}: ${outcomeOf(result)}`,
    `For commit ${past.head.slice(0, 7)}. ${inline(isInconclusive(result) ? result.message : result.recommendation)}`,
    ...past.remarks.map((remark) => `**Warning:** ${inline(remark)}`),
    `${renderFacts(result, Date.now(), ['Findings', 'Dismissed', 'Reused'])}\n- **Cost so far:** ${cost}`.trim(),
    ...list(
      'Open',
      open.map(
        (finding) => `${brief(finding)}${finding.blocking ? ' · blocks' : finding.in_doubt ? ' · in doubt' : ''}`,
      ),
    ),
    ...list('Fixed', past.fixed.map(named)),
    ...list(
      'Dismissed',
      inState('dismissed').map((finding) => `${brief(finding)} · ${inline(shorten(stateOf(finding), 400))}`),
    ),
    ...list('Reported earlier, and no longer on record', past.lost.map(named)),
    ...(open[0]
      ? [`If a finding is wrong, someone with write access can comment \`/codex-review dismiss ${open[0].id} REASON\`.`]
      : []),
    ...open.filter(({ id }) => !past.onLines.has(id)).map((finding) => renderFinding(finding, result)),
  ];
  return fitInto(longest, sections, result);
}

export function renderLineComment(finding: Finding): string {
  return [
    `**${tagOf(finding)}: ${inline(shorten(finding.title, 300))}**`,
    ...(bodyOf(finding) ? [quote(shorten(bodyOf(finding), 10_000))] : []),
    `If \`${finding.id}\` is wrong, reply \`/codex-review dismiss REASON\`. To ask about it, reply \`/codex-review ask QUESTION\`.`,
  ].join('\n\n');
}

/** The reply to `/codex-review ask`. */
export function renderAnswer(asker: string, { verdict, output, message }: Result): string {
  if (verdict !== 'done')
    return `Codex could not answer ${inline(asker)}. ${inline(shorten(message, 2000))} A new comment asks again.`;
  return `**Codex answers ${inline(asker)}:**\n\n${shorten(quote(output), 60_000)}`;
}

/** The line that marks a thread as settled. */
export function renderEnding(dismissal: Finding['dismissal']): string {
  return dismissal
    ? `**Dismissed** by ${inline(dismissal.by)}${dismissal.source ? '' : ' (name not verified)'}: ${inline(shorten(dismissal.reason, 1000))}`
    : '**Fixed.**';
}
