import {
  changes,
  continuesWork,
  isSameContent,
  linesAt,
  passesThrough,
  type Range,
  versionAt,
} from '../coverage/range.js';
import { ABSENT } from '../schema/change.js';
import type { Dismissal, RecordedReview, ReportedFinding } from '../schema/evidence.js';
import type { Finding } from '../schema/result.js';
import { memoize, uniqueBy } from '../util/collections.js';
import { findBroughtIn, locate, locateExactly, pathsByWord, relocate } from './anchor.js';
import { addsMostOf, repeatsEdit } from './fingerprint.js';
import { type Fix, holdsFix, holdsPartOf, knewAllOf, undoesFix } from './fixes.js';
import { collectHistories, type FindingHistory } from './history.js';

/** An earlier finding that bears on a range, and that no fix in it closes. */
export interface UnfixedFinding extends FindingHistory {
  finding: Finding;
  /** It lies in the base, in a file that the range edits: the range may fix it, and is not to blame for it. */
  isInherited: boolean;
  /** A reviewer called it open on this very content. */
  isJudged: boolean;
}

/** The findings that the range has to answer for. `chain` holds the reviews on which its coverage relies. */
export function findUnfixed(records: RecordedReview[], range: Range, chain: RecordedReview[]): UnfixedFinding[] {
  const reliedOn = new Set(chain);
  const wasReviewedAsIs = records.some(({ covered, changeKey }) => covered && changeKey === range.key);
  const isHeld = memoize(
    (record: RecordedReview) => reliedOn.has(record) || holdsCause(range, record, wasReviewedAsIs),
  );

  return collectHistories(records).flatMap((history) => {
    const isJudged = history.faulted.some((record) => isSameContent(range, record));
    if (!isJudged && isClosed(range, history)) return [];
    const isInherited = !isCandidate(range, history, isHeld);
    if (isInherited && !canBeFixedHere(range, history)) return [];
    const finding = describe(range, history);
    const isCertain = isJudged || isUntouched(range, history, finding.path);
    return {
      ...history,
      finding: { ...finding, in_doubt: finding.state === 'open' && !isCertain },
      isInherited,
      isJudged,
    };
  });
}

function isClosed(range: Range, { reports, fixes }: FindingHistory): boolean {
  // Lines that have come back in another file are none that a fix was about.
  const isBack = ({ files, record }: Fix): boolean =>
    !isSameContent(range, record) &&
    reports.some((report) => {
      const path = findBroughtIn(range, report);
      return path !== undefined && path !== report.finding.path && !files?.has(path);
    });
  return fixes.some((fix) => holdsFix(range, 'head', fix) && knewAllOf(fix, reports) && !isBack(fix));
}

function isCandidate(range: Range, history: FindingHistory, isHeld: (record: RecordedReview) => boolean): boolean {
  const { reports, faulted, silences, fixes } = history;
  // A finding that points into the base may point at the wrong place, so only a slice is let off by that.
  const isBelowSlice =
    range.isSlice && reports.every((report) => liesInBase(range, report) && !changes(range, report.finding.path ?? ''));
  return (
    [...faulted, ...silences].some((record) => record.changeKey === range.key || (!isBelowSlice && isHeld(record))) ||
    reports.some((report) => findBroughtIn(range, report) !== undefined) ||
    fixes.some((fix) => undoesFix(range, fix))
  );
}

function canBeFixedHere(range: Range, { reports, faultedFiles, fixes }: FindingHistory): boolean {
  const path = reports[0]?.finding.path ?? '';
  const hasLanded =
    reports.some((report) => liesInBase(range, report)) ||
    faultedFiles.some((file) => file.path === path && file.to === versionAt(range, 'base', path));
  return changes(range, path) && hasLanded && !fixes.some((fix) => holdsFix(range, 'base', fix));
}

// Its file is as it was faulted, and nothing hints at a fix in another.
function isUntouched(
  range: Range,
  { reports, faultedFiles, fixes, silences }: FindingHistory,
  path: string | null,
): boolean {
  const version = versionAt(range, 'head', path);
  return (
    (reports.some((report) => report.version === version) ||
      faultedFiles.some((file) => file.path === path && file.to === version)) &&
    !fixes.some((fix) => holdsPartOf(range, fix)) &&
    !silences.some((record) => isSameContent(range, record))
  );
}

function liesInBase(range: Range, { anchor, finding }: ReportedFinding): boolean {
  return anchor?.distinct === true && locate(anchor, linesAt(range, 'base', finding.path)).length > 0;
}

// Generous, since a wrong guess costs only a few lines of prompt.
function holdsCause(range: Range, record: RecordedReview, wasReviewedAsIs: boolean): boolean {
  const pending = record.cause.filter(({ path, to }) => versionAt(range, 'base', path) !== to);
  if (pending.some((file) => versionAt(range, 'head', file.path) === file.to || bringsSnippets(range, file)))
    return true;
  // The work went back to a change that was reviewed, and nothing of the faulted one is left in it.
  const isTakenBack = wasReviewedAsIs && pending.every(({ path, from }) => versionAt(range, 'head', path) === from);
  return (
    pending.length > 0 &&
    !isTakenBack &&
    (pending.some((file) => passesThrough(range, file)) || continuesWork(range, record, pending))
  );
}

function bringsSnippets(
  range: Range,
  { path, from, to, snippets, words = [] }: RecordedReview['cause'][number],
): boolean {
  const ends = (at: string): [string[], string[]] => [linesAt(range, 'base', at), linesAt(range, 'head', at)];
  // A file that is gone may live on under another name.
  const isGone = versionAt(range, 'head', path) === ABSENT;
  const paths = isGone ? range.entries.map((entry) => entry.path) : changes(range, path) ? [path] : [];
  const modes = (versions: string[]): string => versions.map((version) => version.slice(0, 6)).join();
  const setsMode =
    from !== ABSENT &&
    modes([from]) !== modes([to]) &&
    modes([from, to]) === modes([versionAt(range, 'base', path), versionAt(range, 'head', path)]);
  return (
    setsMode ||
    paths.some((at) => versionAt(range, 'head', at) === to || repeatsEdit(snippets, ...ends(at))) ||
    words.some((word) =>
      pathsByWord(range)
        .get(word)
        ?.some((file) => addsMostOf(snippets, ...ends(file.path))),
    )
  );
}

// One finding out of all that reviewers said of it: at its most severe, and at the place where it stands now.
function describe(range: Range, { reports, dismissals }: FindingHistory): Finding {
  // A record that came through sync may have no body.
  const said = reports
    .map(({ finding }) => finding)
    .sort(
      (a, b) =>
        (a.priority ?? 3) - (b.priority ?? 3) ||
        Number(b.new) - Number(a.new) ||
        Number(b.body !== '') - Number(a.body !== ''),
    );
  const first = said[0] as Finding;
  const wordings = uniqueBy(
    said.flatMap((finding) => [finding, ...finding.also]),
    ({ title, body }) => `${title}\n${body}`,
  );
  const finding = {
    ...first,
    ...reports.map((report) => relocate(range, report)).find(Boolean),
    priority: Math.min(...said.map(({ priority }) => priority ?? 3)),
    patch_incorrect: said.some(({ patch_incorrect }) => patch_incorrect),
    also: wordings
      .slice(1)
      .filter(({ title, body }) => body !== '' || title !== first.title)
      .map(({ title, body }) => ({ title, body })),
    seen_by: [...new Set(said.flatMap(({ seen_by }) => seen_by))],
    new: false,
  };
  const given = dismissals.find((dismissal) => stillHolds(range, dismissal, finding));
  return {
    ...finding,
    state: given ? 'dismissed' : 'open',
    dismissal: given ? { by: given.by, at: given.at, reason: given.reason } : null,
  };
}

// Without lines to hold on to, a dismissal holds for that version of the file.
function stillHolds(range: Range, { anchor, versions, priority }: Dismissal, finding: Finding): boolean {
  if ((finding.priority ?? 0) < priority) return false;
  if (finding.path === null || versions.includes(versionAt(range, 'head', finding.path))) return true;
  return anchor !== null && locateExactly(anchor, linesAt(range, 'head', finding.path)).length === anchor.copies;
}
