import { bodyOf, byUrgency, type Finding } from '../schema/finding.js';
import type { Link, Result } from '../schema/result.js';
import { nameSome } from '../util/words.js';
import { markdown, markdownCode } from './escape.js';
import { addressesOf, describeChain, describeTerms, detailsOf, factsOf } from './evidence.js';
import { baseOf, isInconclusive, outcomeOf, qualifiersOf, rangeOf, remarkOn, spendOf, tagOf } from './summary.js';

// GitHub refuses a comment of more than 65,536 characters, and a step's summary of more than 1 MiB.
const [commentLength, evidenceLength] = [60_000, 1_000_000];

/** For a pull request comment. The verdict comes first, so that cutting a long one loses only detail. */
export function renderMarkdown(result: Result, now: number): string {
  const { chain = [], gaps = [] } = result;
  const sections = [
    `## Codex ${result.mode}: ${outcomeOf(result)}`,
    ...(isInconclusive(result) ? [inline(result.message)] : []),
    `**Recommendation:** ${inline(result.recommendation)}`,
    `${renderFacts(result, now)}${result.mode === 'status' ? '' : `\n- ${inline(spendOf(result))}`}`.trim(),
    ...(gaps[0]
      ? [
          `No review covers ${nameSome(gaps.map(({ subject }) => markdownCode(subject || '(no subject)')))}. Run ${markdownCode(gaps[0].command)}.`,
        ]
      : []),
    ...(chain.length > 0 && result.evidence?.command
      ? [`To verify this in a clone, run ${markdownCode(result.evidence.command)}.`]
      : []),
    ...result.findings.toSorted(byUrgency).map((finding) => renderFinding(finding, result)),
    ...(result.output ? [`### Codex says\n\n${quote(result.output)}`] : []),
    ...(chain.length > 0 ? [`### Reviews\n\n${inline(describeChain(result))}`, ...chain.map(renderLink)] : []),
  ];
  return fitInto(chain.length > 0 ? evidenceLength : commentLength, sections, result);
}

export function renderFacts(result: Result, now: number, without: string[] = []): string {
  const base = baseOf(result);
  return [...describeTerms(result), ...(base ? [['Base', base]] : []), ...qualifiersOf(result, now, 20)]
    .filter(([label = '']) => !without.includes(label))
    .map(([label, text = '']) => `- **${label}:** ${inline(text)}`)
    .join('\n');
}

/** The sections that fit, and a line that says where the rest is. */
export function fitInto(most: number, sections: string[], { id, mode }: Result): string {
  // The last line needs room too.
  let length = 120;
  const kept = sections.filter((section) => {
    length += section.length + 2;
    return length <= most;
  });
  const command = mode === 'status' ? 'status --format html' : `show ${id}`;
  const cut =
    kept.length < sections.length
      ? [`This report is too long for a comment. \`codex-review ${command}\` prints all of it.`]
      : [];
  return `${[...kept, ...cut].join('\n\n')}\n`;
}

function renderLink(link: Link): string {
  const items = [
    ...link.commits.map(({ id, subject }) => `- \`${id.slice(0, 7)}\` ${inline(subject)}`),
    ...detailsOf(link).map(([label, text]) => `- **${label}:** ${inline(text)}`),
  ];
  const facts = [inline(factsOf(link)), ...addressesOf(link).map(([label, url]) => `[${label}](${url})`)];
  return `#### ${markdownCode(link.record)}\n\n${facts.join(' · ')}\n\n${items.join('\n')}`.trim();
}

export function renderFinding(finding: Finding, result: Result): string {
  const heading = `### ${tagOf(finding)}: ${inline(finding.title)}\n\n${markdownCode(rangeOf(finding))} · \`${finding.id}\` · ${inline(remarkOn(finding, result))}`;
  return bodyOf(finding) ? `${heading}\n\n${quote(bodyOf(finding))}` : heading;
}

export function inline(text: string): string {
  return markdown(text.replace(/\s+/g, ' '));
}

export function quote(text: string): string {
  return markdown(text).replace(/^/gm, '> ');
}
