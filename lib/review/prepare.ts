import { findGenerated } from '../change/generated.js';
import { readRules } from '../change/rules.js';
import { maskerFor } from '../change/secrets.js';
import { patchKey, readDiff, type Shown, showChange, tooLarge } from '../change/shown.js';
import type { UnfixedFinding } from '../findings/track.js';
import type { Assessment } from '../gate/assess.js';
import { listFiles } from '../git/entries.js';
import { type Plan, planRun } from '../prompt/plan.js';
import { formatRules } from '../prompt/prompts.js';
import { caveatsOf, type FolderContent, gatherCopy } from '../reviewer/folder.js';
import { summarise, type Target } from '../run/target.js';
import { ABSENT, type Entry, type FileVersion } from '../schema/change.js';
import type { ReviewedEntry } from '../schema/evidence.js';
import type { Patch } from '../schema/patch.js';
import type { Access, Finding, Result } from '../schema/result.js';
import { sum } from '../util/collections.js';
import { settleAll } from '../util/settle-all.js';
import type { Known } from './known.js';
import type { Request, Review } from './request.js';
import { resolveUnread } from './unread.js';

/** Everything that a run needs, short of Codex itself. */
export interface Prepared {
  /** Null where there is nothing to show and nothing to ask. */
  plan: Plan | null;
  /** The plan for a reviewer with the access that it really got. */
  planFor: (access: Access) => Plan;
  content: FolderContent;
  shown: Shown;
  /** The earlier findings that the reviewer is told of. */
  told: UnfixedFinding[];
  /** The blocking findings that it is not asked about, because it cannot see their files. */
  outOfSight: Finding[];
  /** What a complete answer covers. */
  entries: ReviewedEntry[];
  patchKey: string | null;
  /** Every file of the tree. */
  files: Map<string, FileVersion>;
  /** What the result says of the run, however it ends. */
  facts: Pick<Result, 'change' | 'focus' | 'incremental' | 'diff_only'>;
}

export async function prepare({ target, request }: Review, { assessment, missingReviewers }: Known): Promise<Prepared> {
  const lacking = request.isDeep ? missingReviewers : [];
  const { repository, change, config, isExcluded, folders } = target;
  const [files, unread] = await settleAll([
    listFiles(repository, change.tree),
    lacking.length > 0 ? null : chooseUnread(target, request, assessment),
  ]);
  const [inBase, paths] = [baseFiles(files, change.entries), change.entries.map(({ path }) => path)];
  const generated = await findGenerated(repository, inBase, paths, folders.scratch);
  const policy = { isExcluded, generated, maxBytes: config.max_diff_bytes, scratch: folders.scratch };
  const [shown, ruleFiles] = await settleAll([
    showChange(repository, { ...change, files, unread: unread ?? change.entries }, policy),
    readRules(repository, inBase, paths),
  ]);
  const [whole, edits] = await settleAll([
    readDiff(shown, 'base', policy.maxBytes),
    unread && readDiff(shown, 'reviewed', policy.maxBytes),
  ]);
  const isFixRound = edits !== null && (whole === null || sizeOf(edits) <= sizeOf(whole));
  const patches = isFixRound ? edits : whole;
  if (patches === null) throw tooLarge(shown.sizes, policy.maxBytes);

  const summary = summarise(change, { ...shown, rules: ruleFiles.map(({ path }) => path) });
  const mask = await maskerFor([request.focus ?? '', ...ruleFiles.map(({ text }) => text)], shown.secrets);
  const focus = request.focus === null ? null : mask(request.focus);
  const isDiffOnly = request.access === 'diff';
  const content: FolderContent = isDiffOnly
    ? { kind: 'nothing' }
    : await gatherCopy(repository, files, shown, isFixRound);
  const briefing = {
    focus,
    rules: mask(formatRules(ruleFiles)),
    entries: change.entries,
    omitted: summary.omitted,
    commits: shown.commits,
    baseName: change.base.name,
    hasMasks: shown.masked.length > 0,
    caveats: caveatsOf(content),
    isFixRound,
  };
  const hidden = findHiddenFiles(shown, files);
  const isInSight = ({ path }: Finding): boolean => path === null || !hidden.has(path);
  const told = assessment.unfixed.filter(({ finding }) => isInSight(finding));
  const earlier = told.map(({ finding }) => finding);
  const situation = { mode: request.mode, wanted: request.engine, lacking, platform: process.platform };
  const createPlan = (access: Access): Plan => planRun(patches, earlier, { ...briefing, access }, situation);
  const hasQuestion = patches.length > 0 || assessment.unjudged.some(isInSight);
  const plan = hasQuestion ? createPlan(request.access) : null;
  return {
    plan,
    planFor: (access) => (plan?.access === access ? plan : createPlan(access)),
    content,
    shown,
    told,
    outOfSight: assessment.unjudged.filter((finding) => !isInSight(finding)),
    entries: markWhole(
      isFixRound ? assessment.unread.map(({ reviewedSince: _, ...entry }) => entry) : change.entries,
      patches,
    ),
    patchKey: whole && patchKey(whole, change.entries, summary.omitted),
    files,
    facts: { change: summary, focus, incremental: isFixRound, diff_only: isDiffOnly && plan !== null },
  };
}

// A reviewer that cannot find a file takes its findings for fixed. That is right only if the file was really deleted.
function findHiddenFiles({ omitted }: Shown, files: Map<string, FileVersion>): Set<string> {
  const hidden = new Set<string>();
  for (const { path, reason } of omitted) {
    const isShownInPart = reason === 'embedded_data' || reason === 'lock_file';
    if (files.has(path) && !isShownInPart) hidden.add(path);
  }
  return hidden;
}

// Null means the whole change.
async function chooseUnread(
  { repository, change }: Target,
  request: Request,
  { chain, unread, unjudged }: Assessment,
): Promise<Entry[] | null> {
  // A reviewer that can read no file needs a finding's lines in the diff, and the latest edit may be far from them.
  const needsAll = request.access === 'diff' && unjudged.length > 0;
  const isAll = unread.length === change.entries.length && chain.length === 0;
  return needsAll || isAll || request.engine === 'native' ? null : resolveUnread(repository, unread);
}

// It matters only beside a deletion, which may be the other half of a rename.
function markWhole(entries: ReviewedEntry[], patches: Patch[]): ReviewedEntry[] {
  if (!entries.some(({ to }) => to === ABSENT)) return entries;
  const renamed = new Set(patches.flatMap(({ path, renamedFrom }) => (renamedFrom ? path : [])));
  return entries.map((entry) =>
    entry.from === ABSENT && !renamed.has(entry.path) ? { ...entry, whole: true } : entry,
  );
}

function sizeOf(patches: Patch[]): number {
  return sum(patches, ({ text }) => text.length);
}

function baseFiles(files: Map<string, FileVersion>, entries: Entry[]): Map<string, FileVersion> {
  const before = new Map(files);
  for (const { path, from } of entries) {
    if (from === ABSENT) before.delete(path);
    else before.set(path, from);
  }
  return before;
}
