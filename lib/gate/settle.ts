// Turns a round's answers into evidence for the log. This is where we decide which of a reviewer's claims to believe.
import { isSameContent, type Range, versionAt } from '../coverage/range.js';
import { assignBlame } from '../findings/assign-blame.js';
import { describeFix, type Edits, listEditsSince } from '../findings/describe-fix.js';
import { sampleEdit } from '../findings/edit-sample.js';
import { mergeReports } from '../findings/merge.js';
import { bothEnds, textsToTrack } from '../findings/needed-texts.js';
import { correctPath } from '../findings/place.js';
import type { UnfixedFinding } from '../findings/track.js';
import type { Answer } from '../schema/answer.js';
import type { Entry, VersionedFile } from '../schema/change.js';
import type { EditSample, RecordedReview, ReportedFinding, ReviewedEntry, RoundEvidence } from '../schema/evidence.js';
import { type Finding, isSevereEnough } from '../schema/result.js';
import { createEditCheck, type NoEdit } from './edited-since.js';
import { type Attempt, isAnswered } from './judge.js';
import { findAccepted, findObjected } from './latest-verdict.js';

/** One round of review: what the reviewer was shown and told, and what it said. */
export interface Round extends Edits {
  patchKey: string | null;
  shown: ReviewedEntry[];
  /** The earlier findings that the reviewer was told about. */
  told: UnfixedFinding[];
  attempts: Attempt[];
  /** Answers that had to be asked for again. Only their findings count. */
  replaced: Answer[];
  /** The ids of the findings that the log has. */
  takenIds: Set<string>;
}

export interface Settlement {
  evidence: RoundEvidence;
  /** The findings that this round fixed. */
  fixed: Finding[];
  /** The findings that the reviewer called fixed, but that stay open. */
  refused: { finding: Finding; why: NoEdit }[];
  /** Findings with no priority. They leave the run unverified, and are not tracked. */
  unrated: Finding[];
}

/** Only a round that was answered in full covers anything or closes a finding. New findings count in any case. */
export function settle(round: Round): Settlement {
  const { range, told, attempts } = round;
  const answers = answersOf(round);
  const reported = mergeReports(range, answers, told, round.takenIds);
  const reports = describeReports(round, reported);
  const reportedIds = new Set(reported.map(({ id }) => id));
  const claims = collectClaims(attempts.map(({ answer }) => answer));
  const findNoEdit = createEditCheck(round, round.patchKey);

  const calledFixed = told.filter(({ id }) => claims.get(id) === 'fixed' && !reportedIds.has(id));
  const refusals = new Map(calledFixed.map((item) => [item.id, findNoEdit(item.finding, item.openIn)]));
  const credible = calledFixed.filter(({ id }) => refusals.get(id) === undefined);
  const covered = isAnswered(
    attempts,
    credible.map(({ id }) => id),
  );
  const fixed = covered ? credible : [];
  const reopened = findReopened(range, told, answers);

  const settledIds = new Set([...reportedIds, ...fixed.map(({ id }) => id)]);
  const leftOpen = told.filter(({ id, finding }) => covered && finding.state === 'open' && !settledIds.has(id));
  const stillOpen = leftOpen.filter(({ isInherited }) => !isInherited);
  const rewritten = stillOpen.filter(({ isRewritten }) => isRewritten);
  const needsCause = rewritten.length + reopened.length > 0 || reports.some(({ blame }) => blame !== 'lines');
  const wasEdited = (item: UnfixedFinding): boolean => findNoEdit(item.finding, item.openIn) === undefined;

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
      work: reports.length + rewritten.length > 0 ? sampleEdits(round, latestWork(range)) : [],
      // A "fixed" that was refused leaves the finding open on this content too.
      confirmed: idsOf([...stillOpen.filter(({ id }) => claims.has(id)), ...reopened]),
      inherited: idsOf(leftOpen.filter(({ id, isInherited }) => isInherited && claims.get(id) === 'open')),
      unanswered: idsOf(stillOpen.filter(({ id }) => !claims.has(id))),
      rewritten: idsOf(rewritten),
      objected: findObjected(attempts, stillOpen),
      accepted: covered ? findAccepted(attempts, told, wasEdited) : [],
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
  const edits = [...shown, ...chooseCause(round), ...latestWork(range)];
  for (const record of recordsToCompare(round)) edits.push(...listEditsSince(round, record));
  const visibleEdits = edits.filter(({ path }) => !isHidden(path));
  const fixRecords = new Set(told.flatMap(({ fixes }) => fixes.map(({ record }) => record)));
  return [
    ...bothEnds(range, new Set([...reportedPaths, ...visibleEdits.map(({ path }) => path)])),
    ...visibleEdits.flatMap(({ path, from, to }) => [from, to].map((version) => ({ path, version }))),
    ...textsToTrack([...fixRecords], range),
  ];
}

/** The records with whose content `settle` compares this round's. `editsSince` should have each of their trees. */
export function recordsToCompare({ told, attempts }: Pick<Round, 'told' | 'attempts'>): Set<RecordedReview> {
  const claims = collectClaims(attempts.map(({ answer }) => answer));
  const records = new Set<RecordedReview>();
  for (const { id, finding, openIn, fixes } of told) {
    const mayBeAccepted = finding.patch_incorrect && !isSevereEnough(finding, 'P1');
    if (claims.get(id) !== 'fixed' && !mayBeAccepted) continue;
    for (const record of openIn) records.add(record);
    for (const { record } of fixes) records.add(record);
  }
  return records;
}

function answersOf({ attempts, replaced }: Round): Answer[] {
  return [...attempts.map(({ answer }) => answer), ...replaced];
}

function describeReports({ range, shown, isHidden }: Round, reported: Finding[]): ReportedFinding[] {
  const shownByPath = new Map(shown.map((entry) => [entry.path, entry]));
  const reports: ReportedFinding[] = [];
  for (const finding of reported) {
    const { id, path, priority } = finding;
    if (priority === null) continue;
    if (path !== null && isHidden(path)) {
      // Nothing of a hidden file's text may go into the record, not even as a hash.
      const version = versionAt(range, 'head', path);
      reports.push({ id, finding, version, anchor: null, blame: 'both', added: [], before: [] });
    } else {
      reports.push(assignBlame(range, finding, shownByPath.get(path ?? '')));
    }
  }
  return reports;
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

// The edit that was reviewed. If that changes nothing against the base, as when only findings were sent, the change.
function chooseCause({ range, shown }: Round): Entry[] {
  return shown.some(({ path, to }) => to !== versionAt(range, 'base', path)) ? shown : range.entries;
}

function latestWork({ uncommitted, commits }: Range): Entry[] {
  const edits = uncommitted.length > 0 ? uncommitted : (commits.at(-1)?.edits ?? []);
  return edits.slice(0, mostWorkFiles);
}

// A few files are enough to recognise the work by, and keep the record small.
const mostWorkFiles = 20;

function sampleEdits({ range, isHidden }: Round, edits: Entry[]): EditSample[] {
  return edits.map((edit) => {
    const before = isHidden(edit.path) ? null : range.texts.linesOf(edit.path, edit.from);
    const after = isHidden(edit.path) ? null : range.texts.linesOf(edit.path, edit.to);
    return before && after ? sampleEdit(edit, before, after) : sampleEdit(edit, [], []);
  });
}

function markFixed({ ended_dismissal: _ended, ...finding }: Finding): Finding {
  return { ...finding, state: 'fixed', in_doubt: false, dismissal: null };
}

function idsOf(items: { id: string }[]): string[] {
  return items.map(({ id }) => id);
}
