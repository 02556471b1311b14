import { bodyOf, type Finding, nameDismisser } from '../schema/finding.js';
import type { Result } from '../schema/result.js';
import { formatCost, formatNumber, shorten } from '../util/words.js';
import { fenceFor, markdownCode, plain } from './escape.js';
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
      ? [
          `Someone with write access can comment \`/codex-review fix\` for a patch, or \`/codex-review dismiss ${open[0].id} REASON\` if a finding is wrong.`,
        ]
      : []),
    ...open.filter(({ id }) => !past.onLines.has(id)).map((finding) => renderFinding(finding, result)),
  ];
  return fitInto(longest, sections, result);
}

export function renderLineComment(finding: Finding): string {
  return [
    `**${tagOf(finding)}: ${inline(shorten(finding.title, 300))}**`,
    ...(bodyOf(finding) ? [quote(shorten(bodyOf(finding), 10_000))] : []),
    `If \`${finding.id}\` is wrong, reply \`/codex-review dismiss REASON\`. You can also reply \`/codex-review fix\` or \`/codex-review ask QUESTION\`.`,
  ].join('\n\n');
}

/** The reply to `/codex-review ask`. */
export function renderAnswer(asker: string, { verdict, output, message }: Result): string {
  if (verdict !== 'done')
    return `Codex could not answer ${inline(asker)}. ${inline(shorten(message, 2000))} A new comment asks again.`;
  return `**Codex answers ${inline(asker)}:**\n\n${shorten(quote(output), 60_000)}`;
}

/** How much of a patch was posted as suggestions. With `broken`, some of them may be missing. */
export type Suggested = 'all' | 'none' | 'broken';

const howToTake = {
  all: 'You can commit it from the suggestions on its lines.',
  none: 'It cannot be offered as suggestions. Take it with `git apply`, or run `codex-review fix --apply`.',
  broken: 'Not all of its suggestions were posted, so commit none of them. Take it with `git apply`.',
};

/** The reply to `/codex-review fix`. */
export function renderFix(result: Result, head: string, suggested: Suggested): string {
  const { patch, patch_fixes, verdict, message, output, findings } = result;
  const explanation = output && shorten(quote(output), 8000);
  if (!patch)
    return [`Codex has no patch. ${inline(shorten(message, 2000))} A new comment asks again.`, explanation]
      .join('\n\n')
      .trim();

  let outcome = patch_fixes ? 'fixes what was asked, but other findings still block' : 'did not pass its review';
  if (verdict === 'pass') outcome = 'passed its review';
  const blocking = findings.filter((finding) => finding.blocking).slice(0, 20);
  // As it is, but for characters that could hide code from its reader.
  const diff = patch.split('\r\n').map(plain).join('\r\n');
  const fence = fenceFor(diff, 3);
  const sections = [
    `**Codex's patch for ${head.slice(0, 7)} ${outcome}.**`,
    isInconclusive(result) && inline(shorten(message, 2000)),
    blocking.map((finding) => `- ${brief(finding)}`).join('\n'),
    patch_fixes && howToTake[suggested],
    explanation,
    diff.length <= 40_000 ? `${fence}diff\n${diff}${fence}` : 'It is too long for a comment.',
  ];
  return sections.filter(Boolean).join('\n\n');
}

function brief(finding: Finding): string {
  return `**${tagOf(finding)}** ${inline(shorten(finding.title, 200))} · ${markdownCode(rangeOf(finding))} · \`${finding.id}\``;
}

/** The line that marks a thread as settled. */
export function renderEnding(dismissal: Finding['dismissal']): string {
  return dismissal
    ? `**Dismissed** by ${inline(nameDismisser(dismissal))}${dismissal.source ? '' : ' (name not verified)'}: ${inline(shorten(dismissal.reason, 1000))}`
    : '**Fixed.**';
}
