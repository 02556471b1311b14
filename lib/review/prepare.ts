import { findGenerated } from '../change/generated.js';
import { isLockFile } from '../change/lock-files.js';
import { maskerFor } from '../change/secrets.js';
import { patchKey, readDiff, type Shown, showChange } from '../change/shown.js';
import { tooLarge } from '../change/too-large.js';
import type { Unread } from '../coverage/gaps.js';
import type { UnfixedFinding } from '../findings/track.js';
import { isInSight } from '../gate/sight.js';
import { listFiles } from '../git/entries.js';
import { measurePatches } from '../git/patches.js';
import { type Plan, planRun } from '../prompt/plan.js';
import { formatRules } from '../prompt/rules.js';
import { caveatsOf, type FolderContent, gatherCopy } from '../reviewer/folder.js';
import { summarise } from '../run/target.js';
import { ABSENT, type Entry, type FileVersion } from '../schema/change.js';
import type { ReviewedEntry } from '../schema/evidence.js';
import type { Finding } from '../schema/finding.js';
import type { Patch } from '../schema/patch.js';
import type { Access, Omission, Result } from '../schema/result.js';
import { sum } from '../util/collections.js';
import { settleAll } from '../util/settle-all.js';
import type { Known } from './known.js';
import type { Review } from './request.js';
import { describeRules, editsInstructions, gatherRules } from './rules.js';
import { findHidden, listNeverShown, quoteFindings } from './sight.js';
import { resolveUnread } from './unread.js';

/** Everything that a run needs, short of Codex itself. */
export interface Prepared {
  /** Null if there is nothing to show and nothing to ask. */
  plan: Plan | null;
  /** The plan for a reviewer with the access that it really got. */
  planFor: (access: Access) => Plan;
  /** What goes into the reviewer's folder. */
  content: FolderContent;
  shown: Shown;
  /** Whether the reviewer gets no more of a file than its name. */
  isHidden: (path: string) => boolean;
  /** The earlier findings that the reviewer is told about. */
  told: UnfixedFinding[];
  /** The blocking findings that it should judge but is not asked about, because it cannot see their files. */
  outOfSight: Finding[];
  /** What a complete answer covers. */
  entries: ReviewedEntry[];
  patchKey: string | null;
  /** The team's rules, masked. */
  rules: string;
  /** Every file of the tree. */
  files: Map<string, FileVersion>;
  /** What the result says of the run, however it ends. */
  facts: Pick<Result, 'change' | 'focus' | 'incremental' | 'diff_only'>;
}

// A small fix is sent with more lines around it, which often saves the reviewer a round trip to read the file.
const wideContextLines = 12;
const wideDiffBytes = 8 * 1024;

/** Masks the change, chooses between the whole diff and a fix round, and writes the plan. */
export async function prepare(review: Review, known: Known): Promise<Prepared> {
  const { target, request } = review;
  const { repository, change, config, folders } = target;
  const { assessment } = known;
  const [files, unread] = await settleAll([listFiles(repository, change.tree), chooseUnread(review, known)]);
  const baseFiles = listBaseFiles(files, change.entries);
  const paths = change.entries.map(({ path }) => path);
  const policy = {
    isExcluded: target.isExcluded,
    isIncluded: target.isIncluded,
    generated: await findGenerated(repository, baseFiles, paths, folders.scratch),
    maxBytes: config.max_diff_bytes,
    scratch: folders.scratch,
  };
  const [shown, rules] = await settleAll([
    showChange(repository, { ...change, files, unread: unread ?? change.entries }, policy),
    gatherRules(target, baseFiles, request.rules),
  ]);
  const { patches, isFixRound, wholeDiff } = await chooseDiff(shown, unread !== null, policy.maxBytes);
  const entries = isFixRound ? assessment.unread.map(({ reviewedSince: _, ...entry }) => entry) : change.entries;

  const range = { ...known.range, files };
  const isHidden = findHidden(target, shown, entries, listNeverShown(known));
  const told = assessment.unfixed.filter((item) => isInSight(range, item, isHidden));
  const toldIds = new Set(told.map(({ id }) => id));
  const outOfSight = assessment.unjudged.filter(({ id }) => !toldIds.has(id));

  const ruleFiles = [...rules.team, ...rules.extra];
  const summary = summarise(change, { ...shown, rules: [...new Set(ruleFiles.map(({ path }) => path))] });
  summary.omitted.push(...findDroppedExclusions(shown, summary.omitted));
  const mask = await maskerFor([request.focus ?? '', ...ruleFiles.map(({ text }) => text)], shown.secrets);
  const isDiffOnly = request.access === 'diff';
  const content: FolderContent = isDiffOnly
    ? { kind: 'nothing' }
    : await gatherCopy(repository, files, shown, isFixRound);
  const briefing = {
    focus: request.focus === null ? null : mask(request.focus),
    rules: mask(formatRules(rules.team, rules.extra)),
    entries: change.entries,
    omitted: summary.omitted,
    commits: shown.commits,
    baseName: change.base.name,
    hasMasks: shown.masked.length > 0,
    hasLockFile: patches.some(({ path }) => isLockFile(path)),
    editsRules: editsInstructions(target, rules),
    caveats: caveatsOf(content),
    quotes: await quoteFindings(range, known.texts, told, shown.secrets),
    isFixRound,
  };
  const situation = {
    mode: request.mode,
    wanted: request.engine,
    missingReviewers: request.isDeep ? known.missingReviewers : [],
    platform: process.platform,
  };
  const earlier = told.map(({ finding }) => finding);
  const createPlan = (access: Access): Plan => planRun(patches, earlier, { ...briefing, access }, situation);
  const hasQuestion = patches.length > 0 || assessment.unjudged.length > outOfSight.length;
  const plan = hasQuestion ? createPlan(request.access) : null;
  if (plan) for (const note of describeRules(target, rules, sizeOf(patches))) review.context.notes.add(note);
  return {
    plan,
    planFor: (access) => (plan?.access === access ? plan : createPlan(access)),
    content,
    shown,
    isHidden,
    told: hasQuestion ? told : [],
    outOfSight,
    entries: markShownWhole(entries, patches),
    patchKey: wholeDiff && patchKey(wholeDiff, change.entries, summary.omitted),
    rules: briefing.rules,
    files,
    facts: { change: summary, focus: briefing.focus, incremental: isFixRound, diff_only: isDiffOnly && plan !== null },
  };
}

// The edits that a fix round would send, or null if the whole change has to be sent.
async function chooseUnread({ target, request }: Review, known: Known): Promise<Entry[] | null> {
  const { chain, unread, unjudged } = known.assessment;
  const isAllUnread = unread.length === target.change.entries.length && chain.length === 0;
  const hasNewReviewer = request.isDeep && known.missingReviewers.length > 0;
  // A reviewer that can read no file can judge a finding only from the diff, and the latest edit may be far from it.
  const needsAllToJudge = request.access === 'diff' && unjudged.length > 0;
  if (isAllUnread || hasNewReviewer || needsAllToJudge || request.engine === 'native') return null;
  return resolveUnread(target.repository, startAtBase(known));
}

// A version that was omitted is not kept, and no reviewer has seen it. So such a file's diff starts from the base.
function startAtBase(known: Known): Unread[] {
  const neverShown = listNeverShown(known);
  const baseVersions = new Map(known.range.entries.map(({ path, from }) => [path, from]));
  return known.assessment.unread.map((file) =>
    neverShown.has(file.path) ? { ...file, from: baseVersions.get(file.path) ?? file.to, reviewedSince: [] } : file,
  );
}

// A fix round is used if its diff is no larger than the whole change's. `wholeDiff` is null if that is too large.
async function chooseDiff(
  shown: Shown,
  mayBeFixRound: boolean,
  maxBytes: number,
): Promise<{ patches: Patch[]; isFixRound: boolean; wholeDiff: Patch[] | null }> {
  const [wholeDiff, edits] = await settleAll([
    readDiff(shown, 'base', maxBytes),
    mayBeFixRound ? readDiff(shown, 'reviewed', maxBytes) : null,
  ]);
  if (edits !== null && (wholeDiff === null || sizeOf(edits) <= sizeOf(wholeDiff)))
    return { patches: await widen(shown, edits), isFixRound: true, wholeDiff };
  if (wholeDiff === null) {
    const { base, head } = shown.commits;
    throw tooLarge(await measurePatches(shown.repository, [base, head]), maxBytes);
  }
  return { patches: wholeDiff, isFixRound: false, wholeDiff };
}

async function widen(shown: Shown, edits: Patch[]): Promise<Patch[]> {
  if (sizeOf(edits) >= wideDiffBytes) return edits;
  return (await readDiff(shown, 'reviewed', wideDiffBytes, wideContextLines)) ?? edits;
}

// Git may show a new file as the rename of a deleted one, and then shows only the lines that differ. So where a file
// was deleted, the record must say which new files were shown in full.
function markShownWhole(entries: ReviewedEntry[], patches: Patch[]): ReviewedEntry[] {
  if (!entries.some(({ to }) => to === ABSENT)) return entries;
  const renamed = new Set(patches.filter(({ renamedFrom }) => renamedFrom).map(({ path }) => path));
  return entries.map((entry) =>
    entry.from === ABSENT && !renamed.has(entry.path) ? { ...entry, whole: true } : entry,
  );
}

// A reviewed file that was then dropped from the change is in this round's entries. If it is excluded now, the record
// must say so, or it would claim that the reviewer saw the file go.
function findDroppedExclusions(shown: Shown, listed: Omission[]): Omission[] {
  const listedPaths = new Set(listed.map(({ path }) => path));
  return shown.omitted.filter(({ path, reason }) => reason === 'excluded' && !listedPaths.has(path));
}

function sizeOf(patches: Patch[]): number {
  return sum(patches, ({ text }) => text.length);
}

function listBaseFiles(files: Map<string, FileVersion>, entries: Entry[]): Map<string, FileVersion> {
  const baseFiles = new Map(files);
  for (const { path, from } of entries) {
    if (from === ABSENT) baseFiles.delete(path);
    else baseFiles.set(path, from);
  }
  return baseFiles;
}
