// Turns stored records back into what users see.

import type { Finding } from '../schema/finding.js';
import { accessOf, type LogRecord } from '../schema/record.js';
import { createResult, type Result, resultSchema } from '../schema/result.js';
import { noTokens } from '../schema/usage.js';
import { toFinding } from './formats/common.js';
import { keys } from './keys.js';
import type { Log, Logged } from './log.js';

// Shown for an abbreviated finding whose first report is not in this log.
const missingReport = {
  priority: null,
  title: 'The record that reported this is missing',
  body: '',
  path: null,
  line_start: null,
  line_end: null,
  confidence: null,
  state: 'open',
  dismissal: null,
} as const;

/** The records with their abbreviated findings written out. */
export function expand(log: Log, records: Logged[]): LogRecord[] {
  const storedFindings = records.flatMap(({ stored }) => stored.review.findings);
  const abbreviated = storedFindings.filter(({ title }) => title === undefined);
  const firstReports = firstReportsIn(log.find(abbreviated.map(({ id }) => keys.finding(id))));

  return records.map(({ stored }) => {
    const findings = stored.review.findings.map((finding) => {
      if (finding.title !== undefined) return toFinding(finding);
      return toFinding({ ...(firstReports.get(finding.id) ?? missingReport), new: false, ...finding });
    });
    const usage = stored.review.usage && { ...noTokens, ...stored.review.usage };
    return { ...stored, review: { ...stored.review, findings, usage, access: accessOf(stored) } };
  });
}

/** A record's result. A field whose value this release does not know falls back to its default. */
export function toResult({ review }: LogRecord): Result {
  const fields: Record<string, unknown> = {};
  for (const [name, schema] of Object.entries(resultSchema.unwrap().shape)) {
    const { data } = schema.safeParse(review[name as keyof typeof review]);
    if (data !== undefined) fields[name] = data;
  }
  const unknown = { mode: 'review', verdict: 'unverified', reason: null, message: '', recommendation: '' } as const;
  return createResult({ id: review.id, ...unknown, ...fields });
}

/** Each finding as it was first reported. The records must be oldest first. */
export function firstReportsIn(records: Logged[]): Map<string, Finding> {
  const firstReports = new Map<string, Finding>();
  for (const { reports } of records) {
    for (const { id, finding } of reports) if (!firstReports.has(id)) firstReports.set(id, finding);
  }
  return firstReports;
}

/** A run and the rounds that led to it, oldest first. */
export function listRounds(log: Log, id: string): Logged[] {
  const rounds: Logged[] = [];
  let [round] = log.find([keys.id(id)]);
  while (round && !rounds.includes(round)) {
    rounds.unshift(round);
    const { previous } = round.stored.review;
    [round] = previous ? log.find([keys.id(previous)]) : [];
  }
  return rounds;
}
