// The ledger is what a summary comment remembers of earlier runs, hidden in its first line. Anyone with write access can
// edit a comment, so it never gives coverage or closes a finding.
import * as z from 'zod';
import { sum } from '../util/collections.js';
import type { Comment, Forge, RequestState } from './forge.js';

const blockerSchema = z.object({
  id: z.string().regex(/^f[0-9a-f]{10}$/),
  priority: z.int().min(0).max(3).nullable(),
  title: z.string(),
  path: z.string().nullable(),
  line_start: z.int().nullable(),
  line_end: z.int().nullable(),
  patch_incorrect: z.boolean(),
  /** The version of its file. */
  version: z.string().regex(/^(\d{6}:[0-9a-f]+)?$/),
});

const objectId = z.string().regex(/^[0-9a-f]+$/);

const failureSchema = z.object({
  changeKey: objectId,
  base: objectId.nullable(),
  baseTree: objectId,
  head: objectId,
  tree: objectId,
  blockers: z.array(blockerSchema),
});

const ledgerSchema = z.object({
  /** Tells the summaries of several jobs apart. Earlier releases wrote none. */
  job: z.string().optional(),
  run: z.string().nullable(),
  head: z.string(),
  at: z.string(),
  /** Tokens and dollars, by run. */
  costs: z.record(z.string(), z.tuple([z.number(), z.number().nullable()])),
  /** The title of each finding that the request has had, and whether it is fixed. */
  findings: z.record(z.string(), z.tuple([z.string(), z.boolean()])),
  /** The last FAIL's content and findings, until a PASS. They still block if the records get lost. */
  failure: failureSchema.optional(),
  /** The FAILs before that, oldest first. Each blocks again if its very content comes back. */
  earlier: z.array(failureSchema).optional(),
  /** For each finding whose dismissal has ended: the time of that dismissal. */
  ended: z.record(z.string(), z.string()).optional(),
  /** The time of the newest `/codex-review review` that a run has acted on. */
  goAheadAt: z.string().optional(),
  /** The `versionOf` the request that it was used for, and of the last one on which a run did more than wait. */
  approved: z.string().optional(),
  tried: z.string().optional(),
});

export type Ledger = z.infer<typeof ledgerSchema>;
export type Failure = NonNullable<Ledger['failure']>;

export interface Summary {
  comment: Comment;
  /** Undefined if someone has edited it beyond reading. */
  ledger?: Ledger;
}

const start = '<!-- codex-review summary ';
const longestMarker = 28_000;

export function listSummaries(comments: Comment[]): Summary[] {
  return comments
    .filter(({ isOurs, body }) => isOurs && body.startsWith(start))
    .map((comment) => {
      try {
        const stored = Buffer.from(comment.body.split(' ', 4)[3] ?? '', 'base64').toString();
        return { comment, ledger: ledgerSchema.parse(JSON.parse(stored)) };
      } catch {
        return { comment };
      }
    });
}

/** Changes whenever the request's diff may. */
export function versionOf({ head, target }: Pick<RequestState, 'head' | 'target'>): string {
  return `${head} ${target}`;
}

/** The job's own summary, or else one that names no job. */
export function findSummary(summaries: Summary[], job: string): Summary | undefined {
  return (
    summaries.find(({ ledger }) => ledger?.job === job) ?? summaries.find(({ ledger }) => ledger?.job === undefined)
  );
}

/** A summary's first line. A comment's length is limited, so this forgets the oldest entries of a long ledger. */
export function summaryMarker(ledger: Ledger): string {
  for (let most = 100; ; most = Math.floor(most / 2)) {
    const { costs, findings, failure, earlier = [], ended = {} } = ledger;
    const trim = (failed: Failure): Failure => ({ ...failed, blockers: failed.blockers.slice(0, most) });
    const kept: Ledger = {
      ...ledger,
      costs: foldOldest(costs, 2 * most),
      findings: Object.fromEntries(Object.entries(findings).slice(-most)),
      failure: failure && trim(failure),
      earlier: earlier.slice(Math.max(0, earlier.length - Math.floor(most / 5))).map(trim),
      ended: Object.fromEntries(Object.entries(ended).slice(-most)),
    };
    const marker = `${start}${Buffer.from(JSON.stringify(kept)).toString('base64')} -->`;
    if (marker.length <= longestMarker || most === 1) return marker;
  }
}

/** Notes in the summary that a `/codex-review review` has been acted on. */
export async function useUpGoAhead(
  forge: Forge,
  summary: Summary | undefined,
  used: Required<Pick<Ledger, 'job' | 'head' | 'goAheadAt' | 'approved'>>,
): Promise<void> {
  const marker = summaryMarker({ run: null, at: '', costs: {}, findings: {}, ...summary?.ledger, ...used });
  // The findings stay, in case this job is cancelled.
  const text = summary?.comment.body.replace(/^.*\n?/, '') ?? `Codex is reviewing commit ${used.head.slice(0, 7)}.`;
  const body = `${marker}\n${text}`;
  await (summary ? forge.edit(summary.comment, body) : forge.post(body));
}

function foldOldest(costs: Ledger['costs'], most: number): Ledger['costs'] {
  const entries = Object.entries(costs);
  const old = entries.slice(0, -most).map(([, cost]) => cost);
  if (old.length < 2) return costs;
  const earlier: [number, number] = [sum(old, ([tokens]) => tokens), sum(old, ([, dollars]) => dollars ?? 0)];
  return { earlier, ...Object.fromEntries(entries.slice(old.length)) };
}
