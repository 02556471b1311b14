import type { Range } from '../assess/range.js';
import type { Round } from '../assess/settle.js';
import { unshownPaths } from '../assess/shown.js';
import { findDisguisedSecrets, findUncommittedSecrets, plainDiff, readRules } from '../change/checkout.js';
import type { Diff } from '../change/diff.js';
import { isSecretFile } from '../change/omissions.js';
import { maskerFor, type Secrets } from '../change/secrets.js';
import { freeze } from '../git/freeze.js';
import type { Log } from '../log/log.js';
import { inlinePreference, nativeBytes, nativeObstacle, type Situation } from '../prompt/engine.js';
import { type Part, planParts } from '../prompt/plan.js';
import { formatRules } from '../prompt/prompts.js';
import { Problem } from '../schema/reasons.js';
import type { FileVersion, LogRecord } from '../schema/record.js';
import { settleAll } from '../util/settle-all.js';
import { findEarlier, readSpan } from './earlier.js';
import { loadRange } from './history.js';
import type { Request } from './request.js';
import { type Session, summarise } from './session.js';

/** Everything that a run needs, short of Codex itself. */
export interface Prepared {
  engine: 'native' | 'inline';
  why: string;
  diff: Diff;
  secrets: Secrets;
  round: Round;
  /** The record that a fix round starts from. */
  fixBase: LogRecord | null;
  rules: string;
  /** What an inline run sends, also when it replaces a native one. */
  parts: Part[];
  /** Files of the checkout that hold a secret. */
  secretPaths: string[];
}

export async function prepare(session: Session, request: Request, log: Log): Promise<Prepared> {
  const { job, repository, change } = session;
  const { options } = request;
  const wantsNative = options.engine !== 'inline' && request.mode === 'review' && request.focus === null;
  const isCheckout = wantsNative && (await isInCheckout(session));
  const [diff, range, disguised, plain] = await settleAll([
    readSpan(session, change),
    loadRange(session),
    findDisguisedSecrets(repository),
    isCheckout ? plainDiff(repository, change.base.commit ?? '', nativeBytes) : null,
  ]);
  const summary = summarise(change, diff);
  job.known.change = summary;

  const paths = change.entries.map(({ path }) => path);
  const scanned = new Set(change.source === 'worktree' ? diff.patches.map(({ path }) => path) : []);
  const isAllScanned = change.source === 'worktree' && range.uncommitted.every(({ path }) => scanned.has(path));
  const [{ round, fix }, ruleFiles, holders] = await settleAll([
    findEarlier(session, request, log, range, diff),
    readRules(repository, baseFiles(range), paths),
    isAllScanned ? [] : findUncommittedSecrets(repository, scanned),
  ]);
  const mask = await maskerFor([request.focus ?? '', plain ?? '', ...ruleFiles.map(({ text }) => text)], diff.secrets);
  const focus = request.focus === null ? null : mask(request.focus);
  const rules = mask(formatRules(ruleFiles));
  job.known.focus = focus;

  const earlier = round.ledger.standing.map(({ finding }) => finding);
  const situation: Situation = {
    ...summary,
    mode: request.mode,
    focus,
    isCheckout,
    paths,
    rules,
    earlierFindings: earlier.length,
    diffBytes: diff.bytes,
    // Git's own hunk headers quote lines that are not in the diff.
    plainDiffMatches: plain !== null && mask(plain) === plain && isSameDiff(plain, diff),
    tracksSecretFile: [...range.files.keys()].some(isSecretFile),
    isFixRound: fix !== null,
  };
  const choice = chooseEngine(situation, options.engine);
  const sent = choice.engine === 'inline' ? fix : null;
  const readFrom = change.source === 'worktree' ? null : change.source === 'index' ? '' : change.tip.commit;
  const briefing = {
    focus,
    rules,
    entries: change.entries,
    omitted: summary.omitted,
    readFrom,
    fixRound: sent && { omitted: sent.diff.omitted },
  };
  return {
    ...choice,
    diff,
    secrets: sent?.diff.secrets ?? diff.secrets,
    round,
    rules,
    fixBase: sent?.base ?? null,
    parts: planParts((sent?.diff ?? diff).patches, earlier, briefing),
    secretPaths: [...holders, ...disguised, ...diff.masked.map(({ path }) => path)],
  };
}

// The native reviewer reads the working tree, so that must be the very content under review.
async function isInCheckout({ repository, change, folders }: Session): Promise<boolean> {
  if (change.tip.commit !== repository.head?.commit || change.base.commit === null || change.tip.merging) return false;
  return change.source === 'worktree' || (await freeze(repository, 'worktree', folders)).tree === change.tree;
}

function chooseEngine(situation: Situation, wanted = 'auto'): Pick<Prepared, 'engine' | 'why'> {
  if (wanted === 'inline') return { engine: 'inline', why: '--engine inline was given' };
  const obstacle = nativeObstacle(situation);
  if (wanted === 'native' && obstacle)
    throw new Problem('usage', `--engine native cannot review this change: ${obstacle}.`, 'Leave the flag out.');
  const why = wanted === 'native' ? undefined : (obstacle ?? inlinePreference(situation));
  return why
    ? { engine: 'inline', why }
    : { engine: 'native', why: '`git diff` shows exactly this change in one output' };
}

function isSameDiff(plain: string, { patches }: Diff): boolean {
  const sections = (text: string): number => text.match(/(?:^|\n)diff --git /g)?.length ?? 0;
  return (
    unshownPaths(patches, [plain]).length === 0 &&
    sections(plain) === sections(patches.map(({ text }) => text).join(''))
  );
}

function baseFiles({ files, entries }: Range): Map<string, FileVersion> {
  const before = new Map(files);
  for (const { path, from } of entries) {
    if (from === '') before.delete(path);
    else before.set(path, from);
  }
  return before;
}
