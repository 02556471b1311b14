// What the reviewer can and cannot see of the earlier findings' code.
import { isSecretFile } from '../change/omissions.js';
import type { Secrets } from '../change/secrets.js';
import type { Shown } from '../change/shown.js';
import type { TextSource } from '../change/texts.js';
import type { Range } from '../coverage/range.js';
import { quoteFinding, textsToQuote } from '../findings/quote.js';
import type { UnfixedFinding } from '../findings/track.js';
import type { Target } from '../run/target.js';
import type { Entry } from '../schema/change.js';
import type { Quote } from '../schema/evidence.js';
import type { Omission } from '../schema/result.js';
import type { Known } from './known.js';

// With more findings than this, each is quoted with no lines around it, to keep the prompt small.
const mostWithContext = 20;
const contextLines = 2;

/** Returns a function that tells whether the reviewer gets no more of a file than its name. */
export function findHidden(
  { change, isIncluded }: Target,
  { omitted }: Shown,
  sent: Entry[],
  neverShown: Set<string>,
): (path: string) => boolean {
  const hidden = new Set(omitted.filter(isWhollyOmitted).map(({ path }) => path));
  const inChange = new Set(change.entries.map(({ path }) => path));
  // A file that no reviewer saw and that has left the change is still hidden: no diff shows it going.
  for (const { path } of sent) if (!inChange.has(path) && neverShown.has(path)) hidden.add(path);
  const changed = inChange.union(new Set(sent.map(({ path }) => path)));
  // `omitted` lists changed files only. A secret file is left out of the reviewer's folder even if it is unchanged.
  return (path) => hidden.has(path) || (!changed.has(path) && isSecretFile(path) && !isIncluded(path));
}

/** The unread files whose last reviewed version was omitted from that review. */
export function listNeverShown({ assessment, records }: Known): Set<string> {
  const lastReviewed = new Map(assessment.unread.map(({ path, from }) => [path, from]));
  const chain = new Set(assessment.chain);
  const paths = new Set<string>();
  for (const { entries, stored } of records.filter((record) => chain.has(record))) {
    const omitted = new Set(stored.review.change?.omitted.filter(isWhollyOmitted).map(({ path }) => path));
    for (const { path, to } of entries) if (omitted.has(path) && lastReviewed.get(path) === to) paths.add(path);
  }
  return paths;
}

function isWhollyOmitted({ reason }: Omission): boolean {
  return reason !== 'embedded_data' && reason !== 'lock_file';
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
