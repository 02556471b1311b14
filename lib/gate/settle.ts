import type { Answer, Report } from '../core/answer.js';
import { groupBy } from '../core/collections.js';
import { digest } from '../core/digest.js';
import type { LogRecord, Mark } from '../core/record.js';
import type { Finding } from '../core/result.js';
import { keywords } from '../core/words.js';
import { createAnchor } from './anchor.js';
import type { Ledger, Sighting, Standing } from './ledger.js';
import type { Range } from './range.js';

export interface Round {
  range: Range;
  ledger: Ledger;
  previous: LogRecord[];
  patchKey: string | null;
}

export interface Settlement {
  findings: Finding[];
  marks: Mark[];
  /** Findings in the base that this change left open. */
  inherited: Finding[];
}

/**
 * Joins the reviewer's answers with the earlier findings. Only a run that was `answered` in full can fix a
 * finding, or record that one stayed open in silence.
 */
export function settle(round: Round, answers: Answer[], answered: boolean, now: string): Settlement {
  const { standing, settled, lineage } = round.ledger;
  const judgements = groupBy(
    answers.flatMap((answer) => answer.judgements),
    ({ id }) => id,
  );
  const earlierByPath = groupBy(standing, ({ finding }) => finding.path);
  const earlierById = new Map(standing.map((item) => [item.finding.id, item]));
  const repeated = new Map<Standing, Report>();
  const fresh = new Map<string, { finding: Finding; mark: Mark }>();

  // The most severe of two reports of one finding comes first, and is the one that is kept.
  for (const report of answers.flatMap((answer) => answer.reports).sort(bySeverity)) {
    const { path } = report;
    const side = lineage.side(path ?? '');
    const anchor = createAnchor(
      lineage.linesOf(side),
      lineage.linesOf(lineage.baseSide(path ?? '')),
      report.line_start,
      report.line_end,
    );
    const id = `f${digest([path, wording(report), report.line_start, anchor?.hash ?? (side || round.range.key)]).slice(0, 10)}`;
    const earlier =
      earlierById.get(id) ?? earlierByPath.get(path)?.find((item) => !repeated.has(item) && restates(report, item));
    if (earlier && !repeated.has(earlier)) repeated.set(earlier, report);
    if (earlier || fresh.has(id)) continue;
    const finding: Finding = { id, ...report, state: 'open', new: true, dismissal: null };
    fresh.set(id, { finding, mark: { id, state: 'open', since: now, path, side, anchor } });
  }

  const settlement: Settlement = { findings: [], marks: [], inherited: [] };
  for (const item of standing) {
    const report = repeated.get(item);
    const said = new Set(judgements.get(item.finding.id)?.map(({ state }) => state));
    if (answered && !report && said.has('fixed') && !said.has('open') && canBeFixed(item, round)) {
      settlement.findings.push({ ...item.finding, state: 'fixed', dismissal: null });
      settlement.marks.push({ ...item.mark, state: 'fixed', since: now });
    } else if (item.counts || report) {
      const priority = Math.min(item.finding.priority ?? 3, report?.priority ?? 3);
      settlement.findings.push({ ...item.finding, priority, body: item.finding.body || (report?.body ?? '') });
      if (answered || report) settlement.marks.push({ ...item.mark, state: 'open' });
    } else {
      settlement.inherited.push(item.finding);
      if (answered) settlement.marks.push({ ...item.mark, state: 'inherited' });
    }
  }
  for (const { finding, mark } of fresh.values()) {
    settlement.findings.push(finding);
    if (finding.priority !== null) settlement.marks.push(mark);
  }
  if (answered) settlement.marks.push(...settled.filter(({ id }) => !fresh.has(id)));
  settlement.findings.sort(bySeverity);
  return settlement;
}

/** No washing: a claim that a finding is fixed counts only if the content that was faulted has changed. */
export function canBeFixed({ sightings, mark }: Standing, { range, ledger, previous, patchKey }: Round): boolean {
  const isSameContent = ({ record: { review } }: Sighting): boolean =>
    review.change_key === range.key ||
    review.change?.tree === range.tree ||
    (patchKey !== null && review.patch_key === patchKey);
  if (sightings.some(isSameContent)) return false;

  // Within one piece of work, the fix may lie in any file. Once other work is merged in, it must touch this one.
  const commits = new Set(range.commits.map(({ id }) => id));
  const mergesWork = range.commits.some(
    ({ parents }) => parents.length > 1 && parents.every((parent, index) => index === 0 || commits.has(parent)),
  );
  const isSameWork = ({ record }: Sighting): boolean =>
    previous.includes(record) && !commits.has(record.review.change?.merge_base ?? '');
  if (!mergesWork && sightings.some(isSameWork)) return true;
  return sightings.every(({ record, mark: seen }) => {
    const { entries } = record.review;
    const liesOutside = !entries.some(({ path }) => path === seen.path);
    return seen.side !== mark.side || (liesOutside && entries.some(({ path, to }) => ledger.lineage.side(path) !== to));
  });
}

export function bySeverity(a: Pick<Report, 'priority'>, b: Pick<Report, 'priority'>): number {
  return (a.priority ?? 4) - (b.priority ?? 4);
}

// A dismissed finding absorbs only a report on its own lines, so that it cannot hide a second fault.
function restates(report: Report, { finding, mark }: Standing): boolean {
  if (wording(report) !== wording(finding)) return false;
  const overlaps =
    (report.line_start ?? 0) <= (finding.line_end ?? 0) && (finding.line_start ?? 0) <= (report.line_end ?? 0);
  return overlaps || (mark.anchor === null && finding.state === 'open');
}

function wording({ title }: Report): string {
  return [...keywords(title)].join(' ');
}
