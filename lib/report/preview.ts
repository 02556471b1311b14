import type { Preview } from '../schema/preview.js';
import type { Result } from '../schema/result.js';
import { count, formatCost, nameSome } from '../util/words.js';
import { line, plain } from './escape.js';

/** The lines of a dry run, with `rule` around each prompt. */
export function renderPreview({ engine }: Result, preview: Preview, rule: string): string[] {
  const cost =
    preview.estimated_cost_usd === null
      ? ''
      : ` With what a reviewer reads and writes, ${(preview.estimated_cost_range_usd ?? []).map(formatCost).join(' to ')} on ${line(preview.priced_as)}.`;
  const tokens = (amount: number): string => `about ${count(amount, 'token')}`;
  // The prompt is shown as it is sent. Only a line that a CI runner would obey is marked.
  const verbatim = (text: string): string => plain(text.trimEnd()).replace(/^(?=\s*::|\s*GATE:)/gm, '> ');
  return [
    ...(preview.files.length > 0 ? ['Files:', ...preview.files.map((path) => `  ${line(path)}`)] : []),
    `Engine: ${engine}, because ${preview.why}`,
    ...(preview.readable.length > 0
      ? ['The reviewer can read, and so send:', ...preview.readable.map((path) => `  ${line(path)}`)]
      : []),
    'Codex adds its own instructions, its tools, the date, the time zone and the paths of these folders.',
    ...preview.also_sent.flatMap(({ source, text }) => [
      `Codex also sends ${line(source)}:`,
      rule,
      verbatim(text),
      rule,
    ]),
    ...(preview.instructions === null ? [] : ['Instructions:', rule, verbatim(preview.instructions), rule]),
    ...preview.parts.flatMap((part, index) => [
      `Part ${index + 1} of ${preview.parts.length}, ${tokens(part.estimated_tokens)}${part.files.length > 0 ? `: ${line(nameSome(part.files))}` : ''}`,
      rule,
      verbatim(part.prompt),
      rule,
    ]),
    `Estimate: ${count(preview.parts.length, 'part')}, ${tokens(preview.estimated_tokens)} in the first requests.${cost}`,
  ];
}
