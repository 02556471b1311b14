import { bodyOf } from '../schema/finding.js';
import { exitCodeOf, type Result } from '../schema/result.js';
import { shorten } from '../util/words.js';
import { plain } from './escape.js';
import { blockingFindings, isInconclusive, outcomeOf, tagOf } from './summary.js';
import { renderText } from './text.js';

/** Annotations, then the text report with workflow commands switched off. `token` must be fresh and random. */
export function renderGithub(result: Result, now: number, token: string): string {
  const annotations = result.findings
    .filter(({ state }) => state === 'open')
    .map((finding) => {
      const level = finding.blocking ? 'error' : finding.priority === 3 ? 'notice' : 'warning';
      const place =
        finding.path === null ? {} : { file: finding.path, line: finding.line_start, endLine: finding.line_end };
      return command(
        level,
        { ...place, title: `[${tagOf(finding)}] ${finding.title}` },
        `${bodyOf(finding) || finding.title}\n(${finding.id})`,
      );
    });
  const alarm = isInconclusive(result)
    ? [
        command(
          result.verdict === 'skipped' ? 'notice' : 'error',
          { title: `codex-review: ${outcomeOf(result)}` },
          result.message,
        ),
      ]
    : [];
  const warnings = (result.publication?.warnings ?? []).map((text) =>
    command('warning', { title: 'codex-review' }, text),
  );
  return `${[...alarm, ...warnings, ...annotations, `::stop-commands::${token}`, renderText(result, { now, color: false }).trimEnd(), `::${token}::`].join('\n')}\n`;
}

/** The lines for GITHUB_OUTPUT. No value holds text from the model or the repository. */
export function renderGithubOutputs(result: Result): string {
  const outputs = {
    id: result.id,
    verdict: result.verdict,
    reason: result.reason ?? '',
    findings: result.findings.filter(({ state }) => state === 'open').length,
    blocking: blockingFindings(result).length,
    'exit-code': exitCodeOf(result),
  };
  return Object.entries(outputs)
    .map(([name, value]) => `${name}=${value}\n`)
    .join('');
}

function command(
  name: string,
  properties: Record<string, string | number | null | undefined>,
  message: string,
): string {
  const encode = (text: string, special: RegExp): string => plain(text).replace(special, encodeURIComponent);
  const listed = Object.entries(properties).flatMap(([key, value]) =>
    value ? `${key}=${encode(String(value), /[%\n:,]/g)}` : [],
  );
  return `::${name} ${listed.join(',')}::${encode(shorten(message, 4000), /[%\n]/g)}`;
}
