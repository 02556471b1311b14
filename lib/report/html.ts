import styles from '../../templates/report.css?raw';
import { bodyOf, byUrgency, type Finding } from '../schema/finding.js';
import { type Patch, type PatchLine, readPatch } from '../schema/patch.js';
import type { LogRecord } from '../schema/record.js';
import type { Link, Result } from '../schema/result.js';
import { totalUsage } from '../schema/usage.js';
import { formatTime, shorten } from '../util/words.js';
import { html, htmlWords } from './escape.js';
import { addressesOf, describeChain, describeTerms, detailsOf, factsOf } from './evidence.js';
import {
  baseOf,
  formatUsage,
  isInconclusive,
  outcomeOf,
  qualifiersOf,
  rangeOf,
  remarkOn,
  spendOf,
  tagOf,
} from './summary.js';

interface Illustration {
  patches: Patch[];
  /** Oldest first. */
  rounds: LogRecord[];
}

const contextLines = 4;
const mostLines = 40;

/** One page that loads nothing and runs nothing. */
export function renderHtml(result: Result, { patches, rounds }: Illustration, now: number): string {
  const diffs = new Map(
    patches.map(({ path, text }) => [
      path,
      [...readPatch(text)].filter(({ kind }) => ['added', 'removed', 'context'].includes(kind)),
    ]),
  );
  const facts = [
    ...describeTerms(result),
    ['Base', baseOf(result)],
    ['Focus', result.focus],
    ...qualifiersOf(result, now, 200),
    ...(result.mode === 'status'
      ? [
          ['Checked', `${formatTime(new Date(now).toISOString())} UTC`],
          ['Verify', result.evidence?.command],
        ]
      : [
          ['Cost', spendOf(result)],
          ['Run', result.id],
        ]),
  ];
  const tone = { pass: 'good', done: 'settled', fail: 'bad', unverified: 'bad', error: 'warn', skipped: 'warn' }[
    result.verdict
  ];
  const section = (title: string, content: string): string => content && `<h2>${title}</h2>\n${content}`;
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Codex ${result.mode}: ${html(outcomeOf(result))}</title>
<style>${styles}</style>
</head>
<body>
<header class="card ${tone}">
<p class="quiet">Codex ${result.mode}</p>
<h1>${html(outcomeOf(result))}</h1>
<p>${html(isInconclusive(result) ? result.message : result.recommendation)}</p>
<dl>${facts.map(([label, text]) => (text ? `<dt>${label}</dt><dd>${html(text)}</dd>` : '')).join('')}</dl>
</header>
<main>
${section(
  'Findings',
  result.findings
    .toSorted(byUrgency)
    .map((finding) => renderFinding(finding, result, diffs.get(finding.path ?? '') ?? []))
    .join('\n'),
)}
${section('Codex says', result.output && `<div class="card words">${htmlWords(result.output)}</div>`)}
${section('Not reviewed', result.gaps?.length ? `<div class="card bad">${renderCommits(result.gaps.map(({ commit, subject }) => ({ id: commit ?? '', subject })))}</div>` : '')}
${section('Reviews', result.chain?.length ? `<p>${html(describeChain(result))}</p>\n${result.chain.map(renderLink).join('\n')}` : '')}
${section('Rounds', rounds.length > 1 ? renderRounds(rounds) : '')}
</main>
</body>
</html>
`;
}

function renderFinding(finding: Finding, result: Result, diff: PatchLine[]): string {
  const tone = { open: finding.blocking ? 'bad' : 'warn', fixed: 'good', dismissed: 'settled' }[finding.state];
  return `<article class="card ${tone}"><div>
<h3><b>${tagOf(finding)}</b> ${htmlWords(finding.title)}</h3>
<p class="quiet">${html(`${rangeOf(finding)} · ${finding.id} · ${remarkOn(finding, result)}`)}</p>
<div class="words">${htmlWords(bodyOf(finding))}</div>
</div>${renderLines(finding, diff)}</article>`;
}

function renderLines({ line_start: start, line_end, state }: Finding, diff: PatchLine[]): string {
  if (start === null) return '';
  const end = line_end ?? start;
  const near = diff.filter(({ newLine }) => newLine >= start - contextLines && newLine <= end + contextLines);
  if (near.length === 0)
    return '<p class="quiet">These lines are not in the diff, or its content is no longer stored.</p>';
  // A long deletion must not push the lines themselves out of view.
  const first = Math.max(
    0,
    near.findIndex(({ kind, newLine }) => kind !== 'removed' && newLine >= start) - 2 * contextLines,
  );
  const rows = near.slice(first, first + mostLines).map(({ kind, text, newLine }) => {
    const isPointed = state !== 'fixed' && kind !== 'removed' && newLine >= start && newLine <= end;
    return `<tr class="${isPointed ? 'pointed' : kind}"><th>${kind === 'removed' ? '' : newLine}</th><td>${html(shorten(text.trimEnd(), 400))}</td></tr>`;
  });
  return `<table>${rows.join('')}</table>`;
}

function renderLink(link: Link): string {
  const addresses = addressesOf(link).map(([label, url]) => ` · <a href="${html(url)}">${html(label)}</a>`);
  const details = detailsOf(link).map(([label, text]) => `<dt>${label}</dt><dd>${html(text)}</dd>`);
  return `<section class="card link${link.diff_only || link.dismissals.length > 0 ? ' warn' : ''}">
<p class="quiet"><code>${html(link.record)}</code> ${html(factsOf(link))}${addresses.join('')}</p>
${renderCommits(link.commits)}${details.length > 0 ? `<dl>${details.join('')}</dl>` : ''}</section>`;
}

function renderCommits(commits: Link['commits']): string {
  const items = commits.map(({ id, subject }) => `<li><code>${html(id.slice(0, 7))}</code> ${htmlWords(subject)}</li>`);
  return `<ul>${items.join('')}</ul>`;
}

function renderRounds(rounds: LogRecord[]): string {
  const items = rounds.map(({ timestamp, review }) => {
    const titles = (label: string, findings: Finding[]): string =>
      findings.length === 0
        ? ''
        : `<br>${label}: ${html(findings.map((finding) => `${tagOf(finding)} ${finding.title}`).join('; '))}`;
    const when = `${formatTime(timestamp)} UTC · ${formatUsage(review.usage)}`;
    const changes =
      titles(
        'Fixed',
        review.findings.filter(({ state }) => state === 'fixed'),
      ) +
      titles(
        'New',
        review.findings.filter((finding) => finding.new),
      );
    return `<li><b>${html(outcomeOf(review))}</b> <span class="quiet">${html(when)}</span>${changes}</li>`;
  });
  const total = formatUsage(totalUsage(rounds.map(({ review }) => review.usage)));
  return `<div class="card"><ol>${items.join('')}</ol><p class="quiet">All rounds: ${html(total)}</p></div>`;
}
