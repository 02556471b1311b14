// Gets a patch and has it reviewed: an earlier one if it still fits, or else a new one, with a second try if that fails.
import { assumedModel, price } from '../config/prices.js';
import { blobOf, visitBlobs } from '../git/blobs.js';
import { listFiles } from '../git/entries.js';
import { type Known, readKnown } from '../review/known.js';
import type { Review } from '../review/request.js';
import { runReview } from '../review/run.js';
import { openProposals, type Proposal } from '../run/proposals.js';
import { runCommand } from '../run/result.js';
import { type HandedOver, openTarget } from '../run/target.js';
import { ABSENT, type Entry, type FileVersion } from '../schema/change.js';
import type { Finding } from '../schema/finding.js';
import { Problem } from '../schema/reasons.js';
import { identityOf, type StoredRecord } from '../schema/record.js';
import { isPassOrFail, type Result } from '../schema/result.js';
import { totalUsage } from '../schema/usage.js';
import { uniqueBy } from '../util/collections.js';
import { askForEdits } from './ask.js';
import { createPatch, type Patch } from './patch.js';

/** A patch, and its review. */
export interface Attempt {
  patch: Patch;
  explanation: string;
  reviewed: Result;
  /** The open findings that the patch should have fixed, and the blocking ones that it adds. */
  left: Finding[];
  records: StoredRecord[];
}

/** What `fix` was asked to do. */
export interface Job {
  review: Review;
  known: Known;
  wanted: Finding[];
  /** The user named the findings, so even those that do not block must be fixed. */
  areNamed: boolean;
}

export async function getReviewedPatch(job: Job): Promise<Attempt> {
  const { context, target } = job.review;
  const files = await listFiles(target.repository, target.change.tree);
  const earlier = await findEarlierProposal(job, files);
  const first = await reviewDraft(job, earlier?.proposal ?? (await askForDraft(job, files)));
  // Other files have changed since, and it has now been stored for the content as it is.
  if (earlier && earlier.key !== first.patch.change.key) openProposals(target.project).remove(earlier.key);
  if (!wasRejected(first)) return first;

  try {
    return await tryAgain(job, first, files);
  } catch (error) {
    if (!(error instanceof Problem) || context.signal.reason?.reason === 'interrupted') throw error;
    context.notes.add(`A second try gave no patch. ${error.message}`);
    return first;
  }
}

type Draft = Pick<Proposal, 'entries' | 'explanation' | 'records'>;

async function askForDraft({ review, known, wanted }: Job, files: Map<string, FileVersion>): Promise<Draft> {
  const { versions, explanation } = await askForEdits(withinBudget(review), known, wanted);
  return { entries: toEntries(files, versions), explanation, records: [] };
}

async function tryAgain(job: Job, first: Attempt, files: Map<string, FileVersion>): Promise<Attempt> {
  const { context, target, request } = job.review;
  const patched = await openTarget(context, target.scope, handOver(job, first.patch, first.records));
  const review = withinBudget({ context, target: patched, request });
  const { versions, explanation } = await askForEdits(review, await readKnown(review), first.left, first.explanation);
  const firstVersions = first.patch.entries.map(({ path, to }): [string, FileVersion] => [path, to]);
  return reviewDraft(job, {
    entries: toEntries(files, new Map([...firstVersions, ...versions])),
    explanation: [first.explanation, explanation].filter(Boolean).join('\n\nSecond try: '),
    records: first.records,
  });
}

async function reviewDraft(job: Job, draft: Draft): Promise<Attempt> {
  const { context, target, request } = withinBudget(job.review);
  const { entries, explanation } = draft;
  const patch = await createPatch(target, entries);
  const proposals = openProposals(target.project);
  // With the records of its earlier review, a patch that has failed cannot pass by being proposed again.
  const earlier = proposals.read(patch.change.key)?.records ?? [];
  const records = uniqueBy([...earlier, ...draft.records], identityOf);

  const reviewed = await runCommand('review', context, (own) =>
    runReview(own, request.options, handOver(job, patch, records)),
  );
  context.facts.usage = totalUsage([context.facts.usage ?? null, reviewed.usage]);
  const attempt = { patch, explanation, reviewed, left: listLeft(job, reviewed), records };
  if (patch.change.entries.length > 0)
    proposals.write(patch.change.key, {
      findings: idsOf(job),
      entries,
      explanation,
      records,
      wasRejected: wasRejected(attempt),
    });
  context.signal.throwIfAborted();
  return attempt;
}

function listLeft({ known, wanted, areNamed }: Job, { findings }: Result): Finding[] {
  const open = findings.filter(({ state }) => state === 'open');
  if (!areNamed) return open.filter(({ blocking }) => blocking);
  const named = new Set(wanted.map(({ id }) => id));
  const openBefore = new Set(known.assessment.findings.filter(({ state }) => state === 'open').map(({ id }) => id));
  return open.filter(({ id, blocking }) => named.has(id) || (blocking && !openBefore.has(id)));
}

// A review that gave no verdict says nothing against the patch.
function wasRejected({ reviewed, left }: Attempt): boolean {
  return left.length > 0 && isPassOrFail(reviewed);
}

async function findEarlierProposal(
  job: Job,
  files: Map<string, FileVersion>,
): Promise<{ key: string; proposal: Proposal } | undefined> {
  const { repository, project } = job.review.target;
  const proposals = openProposals(project);
  for (const key of proposals.names()) {
    const proposal = proposals.read(key);
    if (!proposal || proposal.wasRejected || proposal.findings.join() !== idsOf(job).join()) continue;
    if (!proposal.entries.every(({ path, from }) => (files.get(path) ?? ABSENT) === from)) continue;
    // Its files may have been pruned.
    const missing = new Set(proposal.entries.map(({ to }) => blobOf(to) as string));
    await visitBlobs(repository, [...missing], 0, (blob) => missing.delete(blob));
    if (missing.size === 0) return { key, proposal };
  }
  return undefined;
}

// One limit holds for all calls together, so each step gets what the earlier ones have left.
function withinBudget(review: Review): Review {
  const { context, target, request } = review;
  const limit = request.options.maxCost ?? target.config.max_cost;
  if (limit === undefined) return review;
  const { usage } = context.facts;
  const spent = usage && (usage.cost_usd ?? price(usage, assumedModel, target.config.prices).cost_usd);
  const maxCost = Math.max(0, limit - (spent ?? 0));
  return { ...review, request: { ...request, options: { ...request.options, maxCost } } };
}

function handOver({ review }: Job, { change }: Patch, proposed: StoredRecord[]): HandedOver {
  return { change, scratch: review.target.folders.scratch, proposed };
}

function toEntries(files: Map<string, FileVersion>, versions: Map<string, FileVersion>): Entry[] {
  const entries = [...versions].map(([path, to]) => ({ path, from: files.get(path) ?? ABSENT, to }));
  return entries.filter(({ from, to }) => from !== to);
}

function idsOf({ wanted }: Job): string[] {
  return wanted.map(({ id }) => id).sort();
}
