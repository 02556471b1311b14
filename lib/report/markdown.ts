import type { Finding, Result } from '../schema/result.js';
import { bodyOf } from '../schema/result.js';
import { nameSome } from '../util/words.js';
import { markdown, markdownCode } from './escape.js';
import { baseOf, isInconclusive, outcomeOf, qualifiersOf, rangeOf, remarkOn, spendOf, tagOf } from './summary.js';

// GitHub refuses a comment of more than 65,536 characters.
const commentLength = 60_000;

/** For a pull request comment. The verdict comes first, so that cutting a long one loses only detail. */
export function renderMarkdown(result: Result, now: number): string {
  const base = baseOf(result);
  const facts = [...(base ? [['Base', base]] : []), ...qualifiersOf(result, now, 20)];
  const sections = [
    `## Codex ${result.mode}: ${outcomeOf(result)}`,
    ...(isInconclusive(result) ? [inline(result.message)] : []),
    `**Recommendation:** ${inline(result.recommendation)}`,
    [
      ...facts.map(([label, text = '']) => `- **${label}:** ${inline(text)}`),
      ...(result.mode === 'status' ? [] : [`- ${inline(spendOf(result))}`]),
    ].join('\n'),
    ...(result.gaps?.[0]
      ? [
          `No review covers ${nameSome(result.gaps.map(({ subject }) => markdownCode(subject)))}. Run ${markdownCode(result.gaps[0].command)}.`,
        ]
      : []),
    ...result.findings.map((finding) => renderFinding(finding, result)),
    ...(result.output ? [`### Codex says\n\n${quote(result.output)}`] : []),
  ];
  let length = 0;
  const kept = sections.filter((section) => {
    length += section.length + 2;
    return length <= commentLength;
  });
  const cut =
    kept.length < sections.length
      ? [`This report is too long for a comment. \`codex-review show ${result.id}\` prints all of it.`]
      : [];
  return `${[...kept, ...cut].join('\n\n')}\n`;
}

function renderFinding(finding: Finding, result: Result): string {
  const heading = `### ${tagOf(finding)}: ${inline(finding.title)}\n\n${markdownCode(rangeOf(finding))} · \`${finding.id}\` · ${inline(remarkOn(finding, result))}`;
  return bodyOf(finding) ? `${heading}\n\n${quote(bodyOf(finding))}` : heading;
}

function inline(text: string): string {
  return markdown(text.replace(/\s+/g, ' '));
}

function quote(text: string): string {
  return markdown(text.replace(/^[ \t]+/gm, '')).replace(/^/gm, '> ');
}
