import { fitOf } from '../compare/match.js';
import { changes, type Range, versionAt } from '../coverage/range.js';
import type { Answer, Report } from '../schema/answer.js';
import type { ReportedFinding } from '../schema/evidence.js';
import { bySeverity, type Finding } from '../schema/result.js';
import { digest } from '../util/digest.js';
import { keywords } from '../util/words.js';
import { createAnchor } from './anchor.js';
import { mendPlace } from './place.js';
import type { UnfixedFinding } from './track.js';

/**
 * Turns what the answers report into findings. A report of a defect that is known, from an earlier round or from
 * another answer, joins that finding and adds its words to it. `takenIds` holds the ids that the log has.
 */
export function joinReports(
  range: Range,
  answers: Answer[],
  earlier: UnfixedFinding[],
  takenIds: Set<string>,
): ReportedFinding[] {
  const known = new Map(earlier.map(({ finding }) => [finding.id, finding]));
  // What was dismissed at untouched lines had its cause elsewhere, and after an edit new words may be of a new cause.
  const outdated = new Set(
    earlier
      .filter(({ finding, isJudged }) => finding.dismissal && !isJudged && !changes(range, finding.path ?? ''))
      .map(({ finding }) => finding.id),
  );
  const reported = new Map<string, ReportedFinding>();
  // The most severe answer first, so that a new finding goes by its words.
  const worst = ({ reports }: Answer): number => Math.min(4, ...reports.map(({ priority }) => priority ?? 4));
  for (const { reports, judgements } of answers.toSorted((a, b) => worst(a) - worst(b))) {
    // A reviewer that calls a finding fixed, or lists two on one line, means different defects.
    const apart = new Set(judgements.filter(({ state }) => state === 'fixed').map(({ id }) => id));
    const pending = reports
      .toSorted(bySeverity)
      .map((report) => mendPlace(range, report))
      .map((report) => ({ report, anchor: createAnchor(range, report) }));
    // Equal titles first, so that a second defect on the same lines cannot take their place.
    const isRepeat = ({ report }: (typeof pending)[number]): number =>
      Number([...known.values()].some((finding) => repeats(report, finding)));
    for (const { report, anchor } of pending.sort((a, b) => isRepeat(b) - isRepeat(a))) {
      const version = versionAt(range, 'head', report.path);
      const name = [report.path, wording(report), report.line_start, anchor?.hash ?? (version || range.key)];
      const nearest =
        known.get(idOf(name)) ??
        [...known.values()].find(
          (finding) => repeats(report, finding) && !(apart.has(finding.id) && reported.has(finding.id)),
        ) ??
        findRestated(
          report,
          [...known.values()].filter(({ id }) => !apart.has(id)),
        );
      const same = nearest && outdated.has(nearest.id) && !isSaid(nearest, report) ? undefined : nearest;
      // A finding that was closed and is reported again starts a history of its own.
      while (!same && takenIds.has(idOf(name))) name.push('again');
      const finding = same
        ? merge(same, report)
        : {
            id: idOf(name),
            ...report,
            also: [],
            state: 'open' as const,
            in_doubt: false,
            blocking: false,
            new: true,
            dismissal: null,
          };
      known.set(finding.id, finding);
      reported.set(finding.id, { id: finding.id, version, anchor, finding });
      apart.add(finding.id);
    }
  }
  return [...reported.values()];
}

function merge(finding: Finding, report: Report): Finding {
  const { path, line_start, line_end } = report;
  const priorities = [finding.priority, report.priority].filter((priority) => priority !== null);
  return {
    ...finding,
    seen_by: [...new Set([...finding.seen_by, ...report.seen_by])],
    path,
    line_start,
    line_end,
    priority: priorities.length > 0 ? Math.min(...priorities) : null,
    patch_incorrect: finding.patch_incorrect || report.patch_incorrect,
    ...mergeWords(finding, report),
  };
}

// The title must explain the priority beside it, so the more severe report leads.
function mergeWords(finding: Finding, report: Report): Pick<Finding, 'title' | 'body' | 'also'> {
  const known = { title: finding.title, body: finding.body };
  const added = { title: report.title, body: report.body };
  if (isSaid(finding, report)) return { ...known, also: finding.also };
  const isMoreSevere = bySeverity(report, finding) < 0;
  return isMoreSevere ? { ...added, also: [known, ...finding.also] } : { ...known, also: [...finding.also, added] };
}

function isSaid(finding: Finding, { title, body }: Report): boolean {
  return [finding, ...finding.also].some((words) => words.title === title && (words.body === body || body === ''));
}

// The same title, on the same lines or for a finding whose lines have been edited since.
function repeats(report: Report, finding: Finding): boolean {
  if (report.path !== finding.path || wording(report) !== wording(finding)) return false;
  if (finding.state !== 'open') return report.path !== null && overlaps(report, finding);
  return overlaps(report, finding) || finding.in_doubt || finding.line_start === null;
}

// A dismissed finding absorbs no other words, so that it cannot hide a second fault.
function findRestated(report: Report, findings: Finding[]): Finding | undefined {
  const near = findings.filter(({ state, path }) => state === 'open' && path !== null && path === report.path);
  const fits = near.map((finding) => ({ finding, fit: fitOf(report, finding) })).filter(({ fit }) => fit > 0);
  return fits.sort((a, b) => b.fit - a.fit)[0]?.finding;
}

function overlaps(a: Report, b: Report): boolean {
  if (a.line_start === null || b.line_start === null) return false;
  return a.line_start <= (b.line_end ?? b.line_start) && b.line_start <= (a.line_end ?? a.line_start);
}

function idOf(name: unknown[]): string {
  return `f${digest(name).slice(0, 10)}`;
}

function wording({ title }: Report): string {
  return [...keywords(title)].join(' ');
}
