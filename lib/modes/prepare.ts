import { findDisguisedSecrets, findUncommittedSecrets, plainDiff, readRules } from '../change/checkout.js';
import { type Diff, readDiff } from '../change/diff.js';
import { listEntries, readReflog } from '../change/entries.js';
import { isSecretFile } from '../change/omissions.js';
import { maskerFor } from '../change/secrets.js';
import { Problem } from '../core/reasons.js';
import type { LogRecord, Side } from '../core/record.js';
import type { Finding } from '../core/result.js';
import { vouches } from '../gate/chain.js';
import { readLedger } from '../gate/ledger.js';
import type { Range } from '../gate/range.js';
import { earlierRounds, latestRounds } from '../gate/rounds.js';
import type { Round } from '../gate/settle.js';
import { unshownPaths } from '../gate/shown.js';
import { keys } from '../log/keys.js';
import type { Log } from '../log/log.js';
import { inlinePreference, nativeBytes, nativeObstacle, type Situation } from '../plan/engine.js';
import { type Part, planParts } from '../plan/plan.js';
import { formatRules } from '../plan/prompts.js';
import { findFaulted, loadMarkedLines, loadRange } from './history.js';
import { concerns, type Request } from './request.js';
import { type Session, summarise } from './session.js';

/** Everything that a run needs, short of Codex itself. */
export interface Prepared {
  engine: 'native' | 'inline';
  why: string;
  diff: Diff;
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
  const isCheckout = change.tip.commit === repository.head?.commit && change.base.commit !== null;
  const mayBeNative = isCheckout && options.engine !== 'inline' && request.mode === 'review' && request.focus === null;
  const [diff, range, disguised, plain] = await Promise.all([
    readSpan(session, change),
    loadRange(session),
    findDisguisedSecrets(repository),
    mayBeNative ? plainDiff(repository, change.base.commit ?? '', nativeBytes) : null,
  ]);
  const summary = summarise(change, diff);
  job.known.change = summary;

  const paths = change.entries.map(({ path }) => path);
  const scanned = new Set(change.source === 'worktree' ? diff.patches.map(({ path }) => path) : []);
  const isAllScanned = change.source === 'worktree' && range.uncommitted.every(({ path }) => scanned.has(path));
  const [{ round, fix }, ruleFiles, holders] = await Promise.all([
    findRound(session, request, log, range, diff),
    readRules(repository, baseFiles(range), paths),
    isAllScanned ? [] : findUncommittedSecrets(repository, scanned),
  ]);
  const mask = await maskerFor([request.focus ?? '', ...ruleFiles.map(({ text }) => text)], diff.secrets);
  const focus = request.focus === null ? null : mask(request.focus);
  const rules = mask(formatRules(ruleFiles));
  job.known.focus = focus;

  const earlier = earlierFindings(round, request);
  const situation: Situation = {
    ...summary,
    mode: request.mode,
    focus,
    isCheckout,
    paths,
    rules,
    earlierFindings: earlier.length,
    diffBytes: diff.bytes,
    plainDiffMatches: plain !== null && isSameDiff(plain, diff),
    tracksSecretFile: [...range.files.keys()].some((path) => isSecretFile(path)),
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
    isFixRound: sent !== null,
  };
  return {
    ...choice,
    diff,
    round,
    rules,
    fixBase: sent?.base ?? null,
    parts: planParts((sent?.diff ?? diff).patches, earlier, briefing),
    secretPaths: [...holders, ...disguised, ...diff.masked.map(({ path }) => path)],
  };
}

function readSpan(
  { repository, isExcluded, config, folders }: Session,
  span: Parameters<typeof readDiff>[1],
): Promise<Diff> {
  return readDiff(repository, span, { isExcluded, maxBytes: config.max_diff_bytes, scratch: folders.scratch });
}

async function findRound(session: Session, request: Request, log: Log, range: Range, diff: Diff) {
  const { repository, change, isExcluded } = session;
  const { branch } = change.tip;
  const near = [
    ...log.find(
      change.entries.map(({ path }) => keys.path(path)),
      200,
    ),
    ...log.find([keys.branch(branch)], 20),
  ];
  const candidates = [...new Set(near)].filter(concerns(request));
  const reflog = branch !== null && candidates.length > 0 ? await readReflog(repository, branch) : null;
  const rounds = earlierRounds(candidates, range, { branch, reflog });

  const base = rounds.findLast((record) => {
    const { answered, question, change: reviewed } = record.review;
    return (
      answered &&
      question?.key === request.question.key &&
      reviewed?.base_tree === change.baseTree &&
      vouches(record, isExcluded)
    );
  });
  const fixDiff = base && !request.options.full ? await readFix(session, base, diff) : null;
  const previous = [...latestRounds(rounds), ...(base && fixDiff ? [base] : [])];

  const faulted = findFaulted(log, change.entries, previous);
  const records = faulted.records.filter(concerns(request));
  await loadMarkedLines(session, range, records);
  const ledger = readLedger(range, { records, dismissals: faulted.dismissals, chain: [], previous });
  return {
    round: { range, ledger, previous, patchKey: diff.patchKey },
    fix: base && fixDiff ? { base, diff: fixDiff } : null,
  };
}

// Null where the whole change must be sent: the earlier tree is gone, or the difference is no smaller.
async function readFix(session: Session, base: LogRecord, whole: Diff): Promise<Diff | null> {
  const span = { baseTree: base.review.change?.tree ?? '', tree: session.change.tree };
  try {
    const entries = await listEntries(session.repository, span.baseTree, span.tree);
    const diff = await readSpan(session, { ...span, entries });
    return entries.length > 0 && diff.bytes <= whole.bytes ? diff : null;
  } catch (error) {
    if (error instanceof Problem && ['git_failed', 'too_large'].includes(error.reason)) return null;
    throw error;
  }
}

// A minor finding in the base is not worth a word in every later review of its file.
function earlierFindings({ ledger }: Round, { threshold }: Request): Finding[] {
  const least = Math.max(1, Number(threshold?.[1] ?? 1));
  ledger.standing = ledger.standing.filter(({ counts, finding }) => counts || (finding.priority ?? 3) <= least);
  return ledger.standing.map(({ finding }) => finding);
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

function baseFiles({ files, entries }: Range): Map<string, Side> {
  const before = new Map(files);
  for (const { path, from } of entries) {
    if (from === '') before.delete(path);
    else before.set(path, from);
  }
  return before;
}
