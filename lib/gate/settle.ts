import { changes, editsOf, isSameContent, linesOf, type Range, versionAt } from '../coverage/range.js';
import { createAnchor } from '../findings/anchor.js';
import { sampleEdit, sampleWords } from '../findings/fingerprint.js';
import { describeFix, type Fix, titlesOf } from '../findings/fixes.js';
import { joinReports } from '../findings/merge.js';
import type { UnfixedFinding } from '../findings/track.js';
import type { Answer } from '../schema/answer.js';
import type { Entry } from '../schema/change.js';
import type { RecordedReview, ReportedFinding, ReviewedEntry, RoundEvidence } from '../schema/evidence.js';
import { type Finding, isSevereEnough } from '../schema/result.js';
import { groupBy, uniqueBy } from '../util/collections.js';
import { type Attempt, isAnswered } from './judge.js';

/** One call to the reviewer: what it was shown and told, and what it said. */
export interface Round {
  range: Range;
  patchKey: string | null;
  shown: ReviewedEntry[];
  told: UnfixedFinding[];
  attempts: Attempt[];
  /** Answers that were asked for again. Only their findings count. */
  replaced: Answer[];
  /** The ids of the findings that the log has. */
  takenIds: Set<string>;
  /** From the tree of each faulted record, and of those in `recordsBehind`, to this one, where that tree still exists. */
  editsSince: Map<string | null, Entry[]>;
}

export interface Settlement {
  evidence: RoundEvidence;
  fixed: Finding[];
  /** Findings that the reviewer called fixed, although their content has not changed. */
  unproven: Finding[];
  /** Findings with no priority, which leave the run unverified and are not tracked. */
  unrated: Finding[];
}

/** What a round adds to the log. Only a round that was answered in full covers anything, or fixes a finding. */
export function settle(round: Round): Settlement {
  const { range, told, attempts } = round;
  const answers = attempts.map(({ answer }) => answer);
  const joined = joinReports(range, [...answers, ...round.replaced], told, round.takenIds);
  const isReported = new Set(joined.map(({ id }) => id));
  const judgements = groupBy(
    answers.flatMap(({ judgements }) => judgements),
    ({ id }) => id,
  );
  const says = ({ finding }: UnfixedFinding, state: 'open' | 'fixed'): boolean =>
    judgements.get(finding.id)?.some((judgement) => judgement.state === state) ?? false;

  const rest = told.filter(({ finding }) => !isReported.has(finding.id));
  const calledFixed = rest.filter((item) => says(item, 'fixed') && !says(item, 'open'));
  const credible = calledFixed.filter(({ faulted }) => faulted.every((record) => wasEditedSince(round, record)));
  const covered = isAnswered(
    attempts,
    credible.map(({ finding }) => finding.id),
  );
  const fixed = covered ? credible : [];
  const unproven = covered ? calledFixed.filter((item) => !credible.includes(item)) : [];
  const standing = rest.filter(
    (item) => covered && !item.isInherited && !fixed.includes(item) && item.finding.state === 'open',
  );
  const objections = findObjections(range, attempts, standing);
  const reports = [...joined.filter(({ finding }) => finding.priority !== null), ...objections];
  const [confirmed, unanswered] = [true, false].map((isSaid) =>
    standing.filter((item) => (says(item, 'open') || says(item, 'fixed')) === isSaid).map(({ finding }) => finding.id),
  ) as [string[], string[]];

  return {
    evidence: {
      covered,
      entries: covered ? round.shown : [],
      cause: reports.length + standing.length > 0 ? describeCause(round, reports) : [],
      reports,
      confirmed,
      inherited: rest
        .filter((item) => covered && item.isInherited && says(item, 'open'))
        .map(({ finding }) => finding.id),
      unanswered,
      fix: fixed.length > 0 ? recordFix(round, fixed) : null,
    },
    // A fix that was only checked again is no news.
    fixed: fixed
      .filter(({ fixes, faulted, finding }) => fixes.length === 0 || faulted.length > 1 || !finding.in_doubt)
      .map(({ finding }) => ({ ...finding, state: 'fixed', in_doubt: false, dismissal: null })),
    unproven: unproven.map(({ finding }) => finding),
    unrated: joined.map(({ finding }) => finding).filter(({ priority }) => priority === null),
  };
}

/** The records against whose content a fix of these findings is measured. */
export function recordsBehind(findings: UnfixedFinding[]): RecordedReview[] {
  const { upheld, fresh } = splitByEarlierFixes(findings);
  return [...new Set([...upheld.map(({ record }) => record), ...fresh.flatMap(({ origins }) => origins)])];
}

// Running again, rebasing and merging edit nothing, so they fix nothing, whatever the model says.
function wasEditedSince({ range, patchKey, shown, editsSince }: Round, record: RecordedReview): boolean {
  if (isSameContent(range, record)) return false;
  // On one base, equal lines in another place are an edit.
  const isRebased = record.cause.some(({ path, from }) => versionAt(range, 'base', path) !== from);
  if (isRebased && patchKey !== null && record.patchKey === patchKey) return false;
  const ours = new Set([...range.entries, ...editsOf(range), ...record.cause, ...shown].map(({ path }) => path));
  const isInRange = range.commits.some(({ id }) => id === record.head);
  if (editsSince.get(record.tree)?.every(({ path }) => !ours.has(path)) && hasBaseMoved(range, record)) return false;
  if (!record.committed || !isInRange) return true;

  const later = new Set([record.head]);
  for (const { id, parents } of range.commits) if (parents.some((parent) => later.has(parent))) later.add(id);
  const isOwnFileEdited = record.cause.some(({ path, to }) => versionAt(range, 'head', path) !== to);
  return (
    isOwnFileEdited ||
    editsOf(range).some(({ commit }) => commit === null || (later.has(commit.id) && commit.id !== record.head))
  );
}

// Otherwise a file that differs and is no part of the range was taken out of it, which is an edit.
function hasBaseMoved({ baseCommit }: Range, { base }: RecordedReview): boolean {
  return base !== baseCommit;
}

// "Patch is incorrect" with nothing else to stand on is said of the advice that is still open.
function findObjections(range: Range, attempts: Attempt[], standing: UnfixedFinding[]): ReportedFinding[] {
  const objected = attempts.flatMap(({ answer, earlier }) => {
    const open = standing.map(({ finding }) => finding).filter(({ id }) => earlier.includes(id));
    const hasGrounds = [...answer.reports, ...open].some((finding) => isSevereEnough(finding, 'auto'));
    return answer.incorrect && !hasGrounds ? open.filter(({ patch_incorrect }) => !patch_incorrect) : [];
  });
  return uniqueBy(objected, ({ id }) => id).map((finding) => ({
    id: finding.id,
    version: versionAt(range, 'head', finding.path),
    anchor: createAnchor(range, finding),
    finding: { ...finding, patch_incorrect: true },
  }));
}

// What the reviewer was shown. A finding that points elsewhere may come from any part of the change.
function describeCause({ range, shown }: Round, reports: ReportedFinding[]): RecordedReview['cause'] {
  const paths = new Set(shown.map(({ path }) => path));
  const isWithin = paths.size > 0 && reports.every(({ finding }) => paths.has(finding.path ?? ''));
  const reviewed = new Map(shown.map(({ path, from }) => [path, from]));
  // A file that was reviewed before is sampled twice: this round's edit of it may travel alone.
  return range.entries
    .filter(({ path }) => !isWithin || paths.has(path))
    .flatMap((entry) =>
      [...new Set([entry.from, reviewed.get(entry.path) ?? entry.from])].map((from) => ({
        ...entry,
        snippets: sampleEdit(linesOf(range, from), linesOf(range, entry.to)),
        words: sampleWords(linesOf(range, from), linesOf(range, entry.to)),
      })),
    );
}

function recordFix({ range, shown, editsSince }: Round, fixed: UnfixedFinding[]): RecordedReview['fix'] {
  const { upheld, fresh } = splitByEarlierFixes(fixed);
  const edits = recordsBehind(fixed).flatMap((record) => {
    const paths = new Set([...record.cause, ...(record.fix?.files ?? [])].map(({ path }) => path));
    const isOurs = ({ path }: { path: string }): boolean => changes(range, path) || paths.has(path);
    const since = editsSince.get(record.tree);
    if (since) return since.some(isOurs) ? since.filter(isOurs) : since;
    // Where that content is gone, nothing tells which edits made the fix.
    const unchanged = new Set(
      record.cause.filter(({ path, to }) => versionAt(range, 'head', path) === to).map(({ path }) => path),
    );
    return [...new Set([...paths, ...range.entries.map(({ path }) => path)])]
      .filter((path) => !unchanged.has(path))
      .map((path) => ({ path, from: 'unknown', to: '' }));
  });
  // This round's own edits count too, even where they take back what an earlier round added.
  const latest = shown.filter(({ path, from }) => from !== versionAt(range, 'base', path));
  const titles = titlesOf(fixed.flatMap(({ reports }) => reports)).filter(
    (title) => !upheld.some((fix) => fix.titles.has(title)),
  );
  return {
    findings: fresh.map(({ finding }) => finding.id),
    titles,
    upholds: upheld.map(({ record }) => record.id),
    files: describeFix(range, [...edits, ...latest], upheld),
  };
}

// A record names an earlier fix in place of repeating it, so that the log grows only with the rounds.
function splitByEarlierFixes(findings: UnfixedFinding[]): { upheld: Fix[]; fresh: UnfixedFinding[] } {
  const left = new Set(findings.map(({ finding }) => finding.id));
  const earlier = [...new Set(findings.flatMap(({ fixes }) => fixes))];
  const superseded = new Set(earlier.flatMap(({ record }) => record.fix?.upholds ?? []));
  const upheld: Fix[] = [];
  for (const fix of earlier
    .filter(({ record, files }) => files && !superseded.has(record.id))
    .sort((a, b) => b.findings.size - a.findings.size)) {
    if (![...fix.findings].every((id) => left.has(id))) continue;
    upheld.push(fix);
    for (const id of fix.findings) left.delete(id);
  }
  return { upheld, fresh: findings.filter(({ finding }) => left.has(finding.id)) };
}
