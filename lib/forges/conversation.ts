import { renderEnding, renderLineComment, renderSummary } from '../report/comments.js';
import type { Finding, Result, Usage } from '../schema/result.js';
import { sum } from '../util/collections.js';
import { shorten } from '../util/words.js';
import type { Forge } from './forge.js';
import { findSpot } from './hunks.js';
import { findSummary, findThreads, type Ledger, summaryMarker, type Thread, threadBody } from './markers.js';

/** A run, with what the log knows around it. */
export interface Publication {
  result: Result;
  head: string;
  at: string;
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

const mostRemembered = 100;

/** Brings the request's comments up to date. What fails on the way to the summary goes to `onFailure`. */
export async function updateConversation(
  forge: Forge,
  publication: Publication,
  onFailure: (what: string, error: unknown) => void,
): Promise<void> {
  const { result, head, at, isReplay, hasRun } = publication;
  const comments = await forge.listComments();
  const [summary, threads] = [findSummary(comments), findThreads(comments)];
  const before = summary?.ledger;
  if (isReplay && before?.head === head && before.at > at) throw new Error('the summary is of a later run');
  const ledger = updateLedger(publication, before);
  const current = new Map(result.findings.map((finding) => [finding.id, finding]));

  const fresh = result.findings.filter(({ id, state }) => state === 'open' && !threads.has(id));
  const patches = fresh.length > 0 ? await forge.readPatches() : [];
  const placed = fresh.flatMap((finding) => {
    const spot = publication.isNumberedAlike(finding.path ?? '') && findSpot(finding, patches);
    return spot
      ? { ...spot, id: finding.id, body: threadBody(finding.id, 'open', '', renderLineComment(finding)) }
      : [];
  });
  const onLines = new Set(threads.keys());
  for (let start = 0; start < placed.length; start += forge.batchSize) {
    const batch = placed.slice(start, start + forge.batchSize);
    try {
      await forge.postOnLines(head, batch);
      for (const { id } of batch) onLines.add(id);
    } catch (error) {
      onFailure('Findings that could not be posted on their lines are in the summary', error);
    }
  }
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
  const isForgetful = before?.run && !hasRun(before.run);
  const text = renderSummary(result, {
    head,
    onLines,
    fixed: titles((_, isFixed) => isFixed),
    lost: titles((id, isFixed) => !isFixed && !publication.hasFinding(id)),
    tokens: sum(costs, ([tokens]) => tokens),
    dollars: costs.some(([, dollars]) => dollars !== null) ? sum(costs, ([, dollars]) => dollars ?? 0) : null,
    remarks: [
      ...publication.remarks,
      ...(isForgetful ? ['The record of the last run was not kept, so this run knew nothing of its findings.'] : []),
    ],
  });
  const body = `${summaryMarker(ledger)}\n${text}`;
  // The lines can take a while, and a newer push has its own run.
  if (placed.length > 0 && (await forge.readState()).head !== head) throw new Error('the request has a newer commit');
  if (!summary) await forge.post(body);
  else if (summary.comment.body.trim() !== body.trim()) await forge.edit(summary.comment, body);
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

function updateLedger({ result, head, at, rounds, isWhole, hasRun, hasFinding }: Publication, before?: Ledger): Ledger {
  const costs = { ...before?.costs };
  for (const [id, usage] of rounds)
    if (usage?.input_tokens) costs[id] ??= [usage.input_tokens + usage.output_tokens, usage.cost_usd];

  const findings = { ...before?.findings };
  // A finding that the log has, and that no longer counts against the request, is gone from it.
  if (isWhole && ['pass', 'fail'].includes(result.verdict))
    for (const [id, [title, isFixed]] of Object.entries(findings)) findings[id] = [title, isFixed || hasFinding(id)];
  for (const { id, title, state } of result.findings) findings[id] = [shorten(title, 70), state === 'fixed'];
  return {
    run: hasRun(result.id) ? result.id : (before?.run ?? null),
    head,
    at,
    costs: foldOldest(costs),
    findings: Object.fromEntries(Object.entries(findings).slice(-mostRemembered)),
  };
}

// A comment's length is limited.
function foldOldest(costs: Ledger['costs']): Ledger['costs'] {
  const entries = Object.entries(costs);
  const old = entries.slice(0, -2 * mostRemembered).map(([, cost]) => cost);
  if (old.length < 2) return costs;
  const earlier: [number, number] = [sum(old, ([tokens]) => tokens), sum(old, ([, dollars]) => dollars ?? 0)];
  return { earlier, ...Object.fromEntries(entries.slice(old.length)) };
}
