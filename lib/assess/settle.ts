import type { Answer, Report } from '../schema/answer.js';
import type { Mark } from '../schema/record.js';
import type { Finding } from '../schema/result.js';
import { groupBy } from '../util/collections.js';
import { digest } from '../util/digest.js';
import { keywords } from '../util/words.js';
import { createAnchor } from './anchor.js';
import { canBeFixed } from './fixes.js';
import type { Ledger, Standing } from './ledger.js';

export interface Round {
  ledger: Ledger;
  patchKey: string | null;
}

export interface Settlement {
  findings: Finding[];
  marks: Mark[];
  /** Findings in the base that this change left open. */
  inherited: Finding[];
  /** Findings that the reviewer called fixed, although their content has not changed. */
  unproven: Finding[];
}

/**
 * Joins the reviewer's answers with the earlier findings. Only a run that was `answered` in full can fix a
 * finding, or record that one stayed open in silence.
 */
export function settle(round: Round, answers: Answer[], answered: boolean, now: string): Settlement {
  const { standing, settled, view } = round.ledger;
  const { lineage, range } = view;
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
    const id = `f${digest([path, wording(report), report.line_start, anchor?.hash ?? (side || range.key)]).slice(0, 10)}`;
    const earlier =
      earlierById.get(id) ?? earlierByPath.get(path)?.find((item) => !repeated.has(item) && restates(report, item));
    if (earlier && !repeated.has(earlier)) repeated.set(earlier, report);
    if (earlier || fresh.has(id)) continue;
    const finding: Finding = { id, ...report, state: 'open', new: true, blocking: false, dismissal: null };
    fresh.set(id, { finding, mark: { id, state: 'open', since: now, path, side, anchor } });
  }

  const settlement: Settlement = { findings: [], marks: [], inherited: [], unproven: [] };
  for (const item of standing) {
    const report = repeated.get(item);
    const said = new Set(judgements.get(item.finding.id)?.map(({ state }) => state));
    const isCalledFixed = answered && !report && said.has('fixed') && !said.has('open');
    if (isCalledFixed && canBeFixed(item, view, round.patchKey)) {
      settlement.findings.push({ ...item.finding, state: 'fixed', dismissal: null });
      settlement.marks.push({ ...item.mark, state: 'fixed', since: now });
    } else if (item.role === 'counts' || report || (item.role === 'withdrawn' && said.has('open'))) {
      const priority = Math.min(item.finding.priority ?? 3, report?.priority ?? 3);
      // No one has dismissed the more severe finding that it has become.
      const reopened = priority === item.finding.priority ? {} : { state: 'open' as const, dismissal: null };
      settlement.findings.push({
        ...item.finding,
        priority,
        patch_incorrect: item.finding.patch_incorrect || Boolean(report?.patch_incorrect),
        body: item.finding.body || (report?.body ?? ''),
        ...reopened,
      });
      if (isCalledFixed && item.finding.state === 'open') settlement.unproven.push(item.finding);
      if (answered || report) settlement.marks.push({ ...item.mark, state: 'open' });
    } else if (item.role === 'inherited') {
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

export function bySeverity(a: Pick<Report, 'priority'>, b: Pick<Report, 'priority'>): number {
  return (a.priority ?? 4) - (b.priority ?? 4);
}

// A dismissed finding absorbs only a report on its own lines, so that it cannot hide a second fault.
function restates(report: Report, { finding, mark }: Standing): boolean {
  if (wording(report) !== wording(finding)) return false;
  if (finding.state === 'open' && mark.anchor === null) return true;
  if (report.path === null || report.line_start === null || finding.line_start === null) return false;
  return report.line_start <= (finding.line_end ?? 0) && finding.line_start <= (report.line_end ?? 0);
}

function wording({ title }: Report): string {
  return [...keywords(title)].join(' ');
}
