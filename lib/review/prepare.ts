import type { Range } from '../assess/range.js';
import type { Round } from '../assess/settle.js';
import { readRules } from '../change/rules.js';
import { maskerFor } from '../change/secrets.js';
import { patchKey, readDiff, type Shown, showChange, tooLarge } from '../change/shown.js';
import { listEntries } from '../git/entries.js';
import type { Log } from '../log/log.js';
import { type Plan, planRun } from '../prompt/plan.js';
import { formatRules } from '../prompt/prompts.js';
import type { Entry, FileVersion, LogRecord } from '../schema/record.js';
import { sum } from '../util/collections.js';
import { settleAll } from '../util/settle-all.js';
import { findEarlier } from './earlier.js';
import { loadRange } from './history.js';
import { gatherCopy } from './material.js';
import type { Request } from './request.js';
import type { Material } from './reviewer.js';
import { type Session, summarise } from './session.js';

/** Everything that a run needs, short of Codex itself. */
export interface Prepared {
  plan: Plan;
  material: Material;
  shown: Shown;
  round: Round;
  /** The record that a fix round starts from. */
  fixBase: LogRecord | null;
}

export async function prepare(session: Session, request: Request, log: Log): Promise<Prepared> {
  const { job, repository, change, config, isExcluded, folders } = session;
  const range = await loadRange(session);
  const policy = { isExcluded, maxBytes: config.max_diff_bytes, scratch: folders.scratch };
  const show = (unread: Entry[]): Promise<Shown> => showChange(repository, { ...range, unread }, policy);
  const whole = await show(change.entries);
  const patches = await readDiff(whole, 'base', policy.maxBytes);
  if (patches === null) throw tooLarge(whole.sizes, policy.maxBytes);
  const summary = summarise(change, whole);
  job.known.change = summary;

  const paths = change.entries.map(({ path }) => path);
  const [{ round, fixBase }, ruleFiles] = await settleAll([
    findEarlier(session, request, log, range, patchKey(patches, change.entries, whole.omitted)),
    readRules(repository, baseFiles(range), paths),
  ]);
  const readFix = async (tree: string) => {
    const shown = await show(await listEntries(repository, tree, change.tree));
    const edits = await readDiff(
      shown,
      'reviewed',
      sum(patches, ({ text }) => Buffer.byteLength(text) + 80),
    );
    return edits && { shown, patches: edits };
  };
  // The earlier tree may have been pruned.
  const fix =
    fixBase && request.engine !== 'native' ? await readFix(fixBase.review.change?.tree ?? '').catch(() => null) : null;
  const shown = fix?.shown ?? whole;
  const mask = await maskerFor([request.focus ?? '', ...ruleFiles.map(({ text }) => text)], shown.secrets);
  const focus = request.focus === null ? null : mask(request.focus);
  job.known.focus = focus;

  const briefing = {
    focus,
    rules: mask(formatRules(ruleFiles)),
    entries: change.entries,
    omitted: summary.omitted,
    baseName: change.base.name,
    hasMasks: shown.masked.length > 0,
    diffOnly: request.diffOnly,
    isFixRound: fix !== null,
  };
  const earlier = round.ledger.standing.map(({ finding }) => finding);
  const situation = { mode: request.mode, wanted: request.engine, platform: process.platform };
  return {
    plan: planRun(fix?.patches ?? patches, earlier, briefing, situation),
    material: request.diffOnly ? { kind: 'nothing' } : await gatherCopy(repository, range.files, shown, fix !== null),
    shown,
    round,
    fixBase: fix && fixBase,
  };
}

function baseFiles({ files, entries }: Range): Map<string, FileVersion> {
  const before = new Map(files);
  for (const { path, from } of entries) {
    if (from === '') before.delete(path);
    else before.set(path, from);
  }
  return before;
}
