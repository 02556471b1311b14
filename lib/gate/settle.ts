// Turns a round's answers into evidence for the log. This is where we decide which of a reviewer's claims to believe.
import { isSameContent, type Range, versionAt } from '../coverage/range.js';
import { assignBlame } from '../findings/assign-blame.js';
import { describeFix, type Edits, listWorkEditsSince } from '../findings/describe-fix.js';
import { sampleEdit } from '../findings/edit-sample.js';
import { mergeReports } from '../findings/merge.js';
import { bothEnds, textsToTrack } from '../findings/needed-texts.js';
import { correctPath } from '../findings/place.js';
import type { UnfixedFinding } from '../findings/track.js';
import type { Answer } from '../schema/answer.js';
import { ABSENT, type Entry, type Texts, type VersionedFile } from '../schema/change.js';
import type { EditSample, RecordedReview, ReportedFinding, ReviewedEntry, RoundEvidence } from '../schema/evidence.js';
import { bySeverity, type Finding } from '../schema/finding.js';
import { createEditCheck, type NoEdit } from './edited-since.js';
import { type Attempt, isAnswered } from './judge.js';
import { blocksOnlyByVerdict, findAccepted, findObjected } from './latest-verdict.js';

const mostWorkFiles = 5;

/** One round of review: what the reviewer was shown and told, and what it said. */
export interface Round extends Edits {
  patchKey: string | null;
  shown: ReviewedEntry[];
  /** The earlier findings that the reviewer was told about. */
  told: UnfixedFinding[];
  attempts: Attempt[];
  /** Answers that had to be asked for again. They can report or reopen a finding, but close none. */
  replaced: Answer[];
  /** The ids of the findings in the records that were loaded. */
  takenIds: Set<string>;
}

export interface Settlement {
  evidence: RoundEvidence;
  /** The findings that this round fixed. */
  fixed: Finding[];
  /** The findings that the reviewer called fixed, but that stay open. */
  refused: { finding: Finding; why: NoEdit }[];
  /** Findings with no priority. They are shown but not tracked, and the answer that gave them does not count. */
  unrated: Finding[];
}

/** Only a round that was answered in full covers anything or closes a finding. New findings count in any case. */
export function settle(given: Round): Settlement {
  const round = withoutHiddenTexts(given);
  const { range, told, attempts } = round;
  const answers = answersOf(round);
  const reported = mergeReports(range, answers, told, round.takenIds);
  const claims = collectClaims(attempts.map(({ answer }) => answer));
  const { reports, repeatsOfBase } = separateRepeatsOfBase(describeReports(round, reported), told);
  for (const id of repeatsOfBase) claims.set(id, 'open');
  const reportedIds = new Set(idsOf(reports));
  const editCheck = createEditCheck(round, round.patchKey);
  const findNoEdit = ({ finding, openIn, inheritedIn }: UnfixedFinding): NoEdit | undefined =>
    editCheck(finding, [...openIn, ...inheritedIn]);

  const calledFixed = told.filter(({ id }) => claims.get(id) === 'fixed' && !reportedIds.has(id));
  const refusals = new Map(calledFixed.map((item) => [item.id, findNoEdit(item)]));
  const credible = calledFixed.filter(({ id }) => refusals.get(id) === undefined);
  const covered = isAnswered(attempts, idsOf(credible));
  const fixed = covered ? credible : [];
  const reopened = findReopened(range, told, answers);

  const settledIds = new Set([...reportedIds, ...idsOf(fixed)]);
  const leftOpen = told.filter(({ id, finding }) => covered && finding.state === 'open' && !settledIds.has(id));
  const openInBase = leftOpen.filter(({ isInherited }) => isInherited);
  const openInChange = leftOpen.filter(({ isInherited }) => !isInherited);
  const rewritten = openInChange.filter(({ isRewritten }) => isRewritten);
  const accepted = covered ? findAccepted(attempts, told, (item) => findNoEdit(item) === undefined) : [];
  const needsCause = rewritten.length + reopened.length > 0 || reports.some(({ blame }) => blame !== 'lines');
  const needsWork = reports.length + rewritten.length + accepted.length > 0;

  const refused: Settlement['refused'] = [];
  for (const { id, finding } of leftOpen) {
    const why = refusals.get(id);
    if (why) refused.push({ finding, why });
  }
  return {
    evidence: {
      covered,
      entries: covered ? round.shown : [],
      reports,
      cause: needsCause ? sampleEdits(round, chooseCause(round)) : [],
      work: needsWork ? sampleEdits(round, latestWork(round)) : [],
      // A "fixed" that was refused leaves the finding open on this content too.
      confirmed: idsOf([...openInChange.filter(({ id }) => claims.has(id)), ...reopened]),
      inherited: idsOf(openInBase.filter(({ id }) => claims.get(id) === 'open')),
      unanswered: idsOf(openInChange.filter(({ id }) => !claims.has(id))),
      located: covered ? locateUnfixed(round, settledIds) : [],
      rewritten: idsOf(rewritten),
      objected: findObjected(attempts, openInChange),
      accepted,
      reopened: reopened.map(({ id, dismissals }) => ({ id, dismissals: idsOf(dismissals) })),
      fix: fixed.length > 0 ? describeFix(round, fixed) : null,
    },
    // A fix that was only confirmed again is not news.
    fixed: fixed.filter(({ finding }) => !finding.fix_edited).map(({ finding }) => markFixed(finding)),
    refused,
    unrated: reported.filter(({ priority }) => priority === null),
  };
}

/** Every text that `settle` can ask for. */
export function textsToSettle(round: Round): VersionedFile[] {
  const { range, told, shown, isHidden } = round;
  const reports = answersOf(round).flatMap((answer) => answer.reports);
  if (reports.length + told.length === 0) return [];

  const reportedPaths = reports.flatMap(({ path }) => correctPath(range, path) ?? []);
  const edits = [...shown, ...chooseCause(round), ...latestWork(round)];
  for (const record of recordsToCompare(round)) edits.push(...listWorkEditsSince(round, record));
  const visibleEdits = edits.filter(({ path }) => !isHidden(path));
  const earlierRecords = new Set(
    told.flatMap(({ reports, fixes }) => [...reports, ...fixes].map(({ record }) => record)),
  );
  return [
    ...bothEnds(range, new Set([...reportedPaths, ...visibleEdits.map(({ path }) => path)])),
    ...visibleEdits.flatMap(({ path, from, to }) => [from, to].map((version) => ({ path, version }))),
    ...textsToTrack([...earlierRecords], range),
  ];
}

/** The records with whose content `settle` compares this round's. `editsSince` should have each of their trees. */
export function recordsToCompare({ told, attempts }: Pick<Round, 'told' | 'attempts'>): Set<RecordedReview> {
  const claims = collectClaims(attempts.map(({ answer }) => answer));
  const records = new Set<RecordedReview>();
  for (const { id, finding, openIn, inheritedIn, fixes } of told) {
    if (claims.get(id) !== 'fixed' && !blocksOnlyByVerdict(finding)) continue;
    for (const record of [...openIn, ...inheritedIn]) records.add(record);
    for (const { record } of fixes) records.add(record);
  }
  return records;
}

// Nothing of a hidden file's text may go into the record, not even as a hash.
function withoutHiddenTexts(round: Round): Round {
  const { range, isHidden } = round;
  const linesOf: Texts['linesOf'] = (path, version) => (isHidden(path) ? null : range.texts.linesOf(path, version));
  return { ...round, range: { ...range, texts: { linesOf } } };
}

function answersOf({ attempts, replaced }: Round): Answer[] {
  return [...attempts.map(({ answer }) => answer), ...replaced];
}

function describeReports({ range, shown }: Round, reported: Finding[]): ReportedFinding[] {
  const shownByPath = new Map(shown.map((entry) => [entry.path, entry]));
  const rated = reported.filter(({ priority }) => priority !== null);
  return rated.map((finding) => assignBlame(range, finding, shownByPath.get(finding.path ?? '')));
}

// Reviewers sometimes list an earlier finding again. If it is the base's, and is no worse here, that only confirms it.
function separateRepeatsOfBase(
  all: ReportedFinding[],
  told: UnfixedFinding[],
): { reports: ReportedFinding[]; repeatsOfBase: string[] } {
  const inBase = new Map(told.filter(({ isInherited }) => isInherited).map(({ id, finding }) => [id, finding]));
  const isRepeat = ({ id, blame, finding }: ReportedFinding): boolean => {
    const earlier = inBase.get(id);
    return earlier !== undefined && blame === 'edit' && bySeverity(finding, earlier) >= 0;
  };
  return { reports: all.filter((report) => !isRepeat(report)), repeatsOfBase: idsOf(all.filter(isRepeat)) };
}

// The log would otherwise know a finding only by the file version in which it was first reported.
function locateUnfixed({ range, told, shown }: Round, settledIds: Set<string>): RoundEvidence['located'] {
  const shownPaths = new Set(shown.map(({ path }) => path));
  const located: RoundEvidence['located'] = [];
  for (const { id, finding } of told) {
    const { path } = finding;
    const version = versionAt(range, 'head', path);
    if (path !== null && version !== ABSENT && shownPaths.has(path) && !settledIds.has(id))
      located.push({ id, path, version });
  }
  return located;
}

// What the reviewers said of each earlier finding. If they disagree, it is open.
function collectClaims(answers: Answer[]): Map<string, 'open' | 'fixed'> {
  const claims = new Map<string, 'open' | 'fixed'>();
  for (const { id, state } of answers.flatMap(({ judgements }) => judgements)) {
    claims.set(id, state === 'fixed' && claims.get(id) !== 'open' ? 'fixed' : 'open');
  }
  return claims;
}

// On the content where the finding was reported, the user has the last word. Only an edit can make a reason untrue.
function findReopened(range: Range, told: UnfixedFinding[], answers: Answer[]): UnfixedFinding[] {
  const judgements = answers.flatMap((answer) => answer.judgements);
  const ids = new Set(judgements.filter(({ state }) => state === 'reopened').map(({ id }) => id));
  return told.filter(
    ({ id, finding, openIn }) =>
      ids.has(id) && finding.state === 'dismissed' && !openIn.some((record) => isSameContent(range, record)),
  );
}

// The edit that this round showed. Use the whole change if the round showed no edit against the base.
function chooseCause({ range, shown }: Round): Entry[] {
  return shown.some(({ path, to }) => to !== versionAt(range, 'base', path)) ? shown : range.entries;
}

// A few files are enough to recognise the work by, and keep the record small. Those of this round go first.
function latestWork({ range, shown }: Round): Entry[] {
  const edits = range.uncommitted.length > 0 ? range.uncommitted : (range.commits.at(-1)?.edits ?? []);
  const shownPaths = new Set(shown.map(({ path }) => path));
  return edits
    .toSorted((a, b) => Number(shownPaths.has(b.path)) - Number(shownPaths.has(a.path)))
    .slice(0, mostWorkFiles);
}

function sampleEdits({ range }: Round, edits: Entry[]): EditSample[] {
  return edits.map((edit) => {
    const before = range.texts.linesOf(edit.path, edit.from);
    const after = range.texts.linesOf(edit.path, edit.to);
    return before && after ? sampleEdit(edit, before, after) : sampleEdit(edit, [], []);
  });
}

function markFixed({ ended_dismissal: _ended, ...finding }: Finding): Finding {
  return { ...finding, state: 'fixed', in_doubt: false, dismissal: null };
}

function idsOf(items: { id: string }[]): string[] {
  return items.map(({ id }) => id);
}
