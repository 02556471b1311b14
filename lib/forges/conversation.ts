import { renderEnding, renderLineComment, renderSummary } from '../report/comments.js';
import type { Finding } from '../schema/finding.js';
import { Problem } from '../schema/reasons.js';
import { isPassOrFail, type Result, type Usage } from '../schema/result.js';
import { sum } from '../util/collections.js';
import { shorten } from '../util/words.js';
import { type Forge, type Spot, statusOf } from './forge.js';
import { findSpot } from './hunks.js';
import { type Failure, findSummary, type Ledger, listSummaries, summaryMarker, versionOf } from './ledger.js';
import { findThreads, type Thread, threadBody } from './markers.js';

/** A run, with what the log knows around it. */
export interface Publication {
  result: Result;
  /** Says which of the request's summaries is this run's. */
  job: string;
  /** The name of its check, if it has one. */
  name: string | undefined;
  head: string;
  target: string | undefined;
  at: string;
  /** Set if the result is a FAIL. */
  failure: Failure | undefined;
  /** A stored run, which may be older than the one in the summary. */
  isReplay: boolean;
  /** It judged all of the request, and not one commit of it. */
  isWhole: boolean;
  /** The usage of this run and of the rounds before it. */
  rounds: Map<string, Usage | null>;
  hasRun: (id: string) => boolean;
  hasFinding: (id: string) => boolean;
  /** Whether the run's line numbers hold for the file in the request's commit. */
  isNumberedAlike: (path: string) => boolean;
  remarks: string[];
}

type OnFailure = (what: string, error: unknown) => void;

// GitHub refuses a comment of more than 65,536 characters.
const longestComment = 65_000;

/** Brings the request's comments up to date. What fails on the way to the summary goes to `onFailure`. */
export async function updateConversation(forge: Forge, publication: Publication, onFailure: OnFailure): Promise<void> {
  const { result, head, at, isReplay, hasRun } = publication;
  const comments = await forge.listComments();
  const summary = findSummary(listSummaries(comments), publication.job);
  const threads = findThreads(comments);
  const before = summary?.ledger;
  if (isReplay && before?.head === head && before.at > at) throw new Error('the summary is of a later run');
  const lacksBlocker = before?.failure?.blockers.some(({ id }) => !publication.hasFinding(id));
  if (clearsFailure(result) && lacksBlocker)
    throw new Problem(
      'in_doubt',
      "The request's summary has a blocking finding that this run knew nothing of.",
      'Run `codex-review review --publish` again.',
    );
  const ledger = updateLedger(publication, before);
  const current = new Map(result.findings.map((finding) => [finding.id, finding]));

  const fresh = result.findings.filter(({ id, state }) => state === 'open' && !threads.has(id));
  const posted = fresh.length > 0 ? await postFindings(forge, publication, fresh, onFailure) : [];
  const onLines = new Set([...threads.keys(), ...posted]);
  for (const [id, thread] of threads) {
    const state = current.get(id)?.state ?? (ledger.findings[id]?.[1] ? 'fixed' : thread.state);
    if (state !== thread.state)
      await restate(forge, id, thread, state, current.get(id)).catch((error) =>
        onFailure(`The comment on ${id} was not updated`, error),
      );
  }

  const titles = (isWanted: (id: string, isFixed: boolean) => boolean): [string, string][] =>
    Object.entries(ledger.findings).flatMap(([id, [title, isFixed]]) => (isWanted(id, isFixed) ? [[id, title]] : []));
  const costs = Object.values(ledger.costs);
  const isLastRunLost = before?.run && !hasRun(before.run);
  const marker = summaryMarker(ledger);
  const text = renderSummary(result, longestComment - marker.length, {
    name: publication.name,
    head,
    onLines,
    fixed: titles((_, isFixed) => isFixed),
    lost: titles((id, isFixed) => !isFixed && !publication.hasFinding(id)),
    tokens: sum(costs, ([tokens]) => tokens),
    dollars: costs.some(([, dollars]) => dollars !== null) ? sum(costs, ([, dollars]) => dollars ?? 0) : null,
    remarks: [
      ...publication.remarks,
      ...(isLastRunLost
        ? ['The record of the last run was not kept, so this run knew only its blocking findings.']
        : []),
    ],
  });
  const body = `${marker}\n${text}`;
  // The lines can take a while, and a newer push has its own run.
  if (fresh.length > 0 && (await forge.readState()).head !== head) throw new Error('the request has a newer commit');
  if (!summary) await forge.post(body);
  else if (summary.comment.body.trim() !== body.trim()) await forge.edit(summary.comment, body);
}

// Returns the ids of the findings that now have a thread.
async function postFindings(
  forge: Forge,
  { head, isNumberedAlike }: Publication,
  findings: Finding[],
  onFailure: OnFailure,
): Promise<string[]> {
  const warn = (error: unknown): void =>
    onFailure('Findings that could not be posted on their lines are in the summary', error);
  const patches = (await forge.readPatches().catch(warn)) ?? [];
  const placed: (Spot & { id: string; body: string })[] = [];
  for (const finding of findings) {
    const spot = isNumberedAlike(finding.path ?? '') && findSpot(finding, patches);
    if (spot)
      placed.push({ ...spot, id: finding.id, body: threadBody(finding.id, 'open', '', renderLineComment(finding)) });
  }

  const posted: string[] = [];
  const post = async (batch: typeof placed): Promise<void> => {
    try {
      await forge.postOnLines(head, batch, 'New findings from Codex.');
      posted.push(...batch.map(({ id }) => id));
    } catch (error) {
      // The forge refuses a whole batch for one comment, and does not say which.
      if (statusOf(error) !== 422 || batch.length === 1) return warn(error);
      await post(batch.slice(0, batch.length >> 1));
      await post(batch.slice(batch.length >> 1));
    }
  };
  for (let start = 0; start < placed.length; start += forge.batchSize)
    await post(placed.slice(start, start + forge.batchSize));
  return posted;
}

// Only a change of state touches a thread, so one that a person resolved or opened again stays as they left it.
async function restate(
  forge: Forge,
  id: string,
  { comment, text }: Thread,
  state: Finding['state'],
  finding: Finding | undefined,
): Promise<void> {
  await forge.edit(comment, threadBody(id, state, renderEnding(finding?.dismissal ?? null), text));
  // Many tokens may comment and not resolve. The edit has marked the thread.
  await forge.setResolved(comment, state !== 'open').catch(() => {});
}

// An emptied request passes, but no reviewer has said anything of its findings.
function clearsFailure({ verdict, change }: Result): boolean {
  return verdict === 'pass' && change?.files !== 0;
}

function updateLedger(publication: Publication, before?: Ledger): Ledger {
  const { result, job, head, at, rounds, isWhole, hasRun, hasFinding } = publication;
  const costs = { ...before?.costs };
  for (const [id, usage] of rounds)
    if (usage?.input_tokens) costs[id] ??= [usage.input_tokens + usage.output_tokens, usage.cost_usd];

  const findings = { ...before?.findings };
  // Each finding that the log has is first marked as fixed. Those that still count against the request are reset below.
  if (isWhole && isPassOrFail(result))
    for (const [id, [title, isFixed]] of Object.entries(findings)) findings[id] = [title, isFixed || hasFinding(id)];
  for (const { id, title, state } of result.findings) findings[id] = [shorten(title, 70), state === 'fixed'];

  const failure = clearsFailure(result) ? undefined : (publication.failure ?? before?.failure);
  const failures = [...(before?.earlier ?? []), ...(before?.failure ? [before.failure] : [])];
  const ended = { ...before?.ended };
  for (const { id, ended_dismissal } of result.findings) if (ended_dismissal) ended[id] = ended_dismissal.at;
  return {
    job,
    run: hasRun(result.id) ? result.id : (before?.run ?? null),
    head,
    at,
    costs,
    findings,
    failure,
    earlier: failures.filter(({ changeKey }) => changeKey !== failure?.changeKey),
    ended,
    goAheadAt: before?.goAheadAt,
    approved: before?.approved,
    tried: result.reason === 'waiting' ? before?.tried : versionOf(publication),
  };
}
