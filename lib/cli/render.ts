import { randomUUID } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { json } from '../report/escape.js';
import { renderShort } from '../report/findings.js';
import { renderText } from '../report/text.js';
import type { Result } from '../schema/result.js';
import { type Invocation, version } from './invocation.js';

/** A result in one format. For `github`, this also writes the runner's summary and outputs. */
export async function render(
  result: Result,
  format: string,
  { context }: Invocation,
  stream?: NodeJS.WriteStream,
): Promise<string> {
  const now = Date.now();
  if (format === 'text' && !stream?.isTTY) return renderText(result, { now, color: false });
  if (format === 'text' || format === 'short') {
    const { findFolder, withExcerpts } = await import('../commands/illustrate.js');
    const caller = { ...context, signal: undefined };
    const folder = result.findings.length > 0 ? await findFolder(caller) : '';
    if (format === 'short') return renderShort(result, folder);
    const needsLines = result.mode !== 'status' && result.findings.some(({ state }) => state === 'open');
    const terminal = (await import('../report/terminal.js')).terminalOf(stream?.columns || 80, folder);
    const color = stream?.hasColors() ?? false;
    return renderText(needsLines ? await withExcerpts(result, caller) : result, { now, color, terminal });
  }
  if (format === 'json') return json(result);
  if (format === 'sarif') return json((await import('../report/sarif.js')).renderSarif(result, version));
  if (format === 'gitlab') return json((await import('../report/gitlab.js')).renderGitlab(result));
  if (format === 'html') {
    const [{ renderHtml }, { illustrate }] = await Promise.all([
      import('../report/html.js'),
      import('../commands/illustrate.js'),
    ]);
    return renderHtml(result, await illustrate(result, { ...context, signal: undefined }), now);
  }
  const markdown = (await import('../report/markdown.js')).renderMarkdown(result, now);
  if (format === 'markdown') return markdown;

  const { renderGithub, renderGithubOutputs } = await import('../report/github.js');
  const { GITHUB_STEP_SUMMARY: summary, GITHUB_OUTPUT: outputs } = context.env;
  if (summary) appendFileSync(summary, markdown);
  if (outputs) appendFileSync(outputs, renderGithubOutputs(result));
  return renderGithub(result, now, randomUUID());
}
