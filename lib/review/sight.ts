// What the reviewer can and cannot see of the earlier findings' code.
import { isSecretFile } from '../change/omissions.js';
import type { Secrets } from '../change/secrets.js';
import type { Shown } from '../change/shown.js';
import type { TextSource } from '../change/texts.js';
import type { Range } from '../coverage/range.js';
import { quoteFinding, textsToQuote } from '../findings/quote.js';
import type { UnfixedFinding } from '../findings/track.js';
import type { Entry } from '../schema/change.js';
import type { Quote } from '../schema/evidence.js';

// With more findings than this, each is quoted with no lines around it, to keep the prompt small.
const mostWithContext = 20;
const contextLines = 2;

/** Returns a function that tells whether the reviewer gets no more of a file than its name. */
export function findHidden({ omitted }: Shown, sent: Entry[]): (path: string) => boolean {
  const isShownInPart = (reason: string): boolean => reason === 'embedded_data' || reason === 'lock_file';
  const hidden = new Set(omitted.filter(({ reason }) => !isShownInPart(reason)).map(({ path }) => path));
  const changed = new Set(sent.map(({ path }) => path));
  // `omitted` lists changed files only. A secret file is left out of the reviewer's folder even if it is unchanged.
  return (path) => hidden.has(path) || (!changed.has(path) && isSecretFile(path));
}

/** Quotes the lines of each finding that has any, by id. */
export async function quoteFindings(
  range: Range,
  texts: TextSource,
  told: UnfixedFinding[],
  secrets: Secrets,
): Promise<Map<string, Quote>> {
  await texts.load(textsToQuote(range, told));
  const around = told.length > mostWithContext ? 0 : contextLines;
  const mask = texts.maskerForDisplay(secrets);
  const quotes = new Map<string, Quote>();
  for (const item of told) {
    const quote = quoteFinding(range, item, around);
    if (quote) quotes.set(item.id, { ...quote, lines: quote.lines.map(mask) });
  }
  return quotes;
}
