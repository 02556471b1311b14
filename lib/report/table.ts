import type { LogRecord } from '../schema/record.js';
import type { Usage } from '../schema/result.js';
import { totalUsage } from '../schema/usage.js';
import { count, formatCost, formatNumber, formatTime } from '../util/words.js';
import { line } from './escape.js';
import { formatUsage } from './summary.js';

export function renderLogTable(
  records: LogRecord[],
  running: { id: string; started_at: string; branch: string | null }[],
): string {
  if (records.length + running.length === 0) return 'No runs are on record.\n';
  const rows = records.map(({ timestamp, review }) => {
    const { usage, findings } = review;
    const amount = (state: string): string => String(findings.filter((finding) => finding.state === state).length);
    return [
      review.id,
      formatTime(timestamp),
      review.mode,
      review.verdict + (review.reused ? ' (reused)' : review.reason ? ` (${review.reason})` : ''),
      amount('open'),
      amount('fixed'),
      ...spendCells(usage),
      review.branch ?? '(detached)',
    ].map(line);
  });
  for (const { id, started_at, branch } of running)
    rows.push([id, formatTime(started_at), 'review', 'running', '-', '-', '-', '-', line(branch ?? '(detached)')]);
  const aligned = align([
    ['ID', 'TIME (UTC)', 'MODE', 'VERDICT', 'OPEN', 'FIXED', 'TOKENS', 'COST', 'BRANCH'],
    ...rows,
  ]);
  const usages = records.map(({ review }) => review.usage);
  const unpriced = usages.filter((usage) => usage?.cost_usd === null).length;
  const caveat = unpriced > 0 ? ` (${count(unpriced, 'run')} with no known price)` : '';
  return `${aligned}\nTotal: ${count(records.length, 'run')} | ${formatUsage(totalUsage(usages))}${caveat}\n`;
}

export function renderTotals(records: LogRecord[]): string {
  const table = (heading: string, field: 'branch' | 'by'): string =>
    align([
      [heading, 'RUNS', 'TOKENS', 'COST'],
      ...totalsBy(records, field).map(({ name, runs, usage }) => [
        line(name ?? '(unknown)'),
        String(runs),
        ...spendCells(usage),
      ]),
    ]);
  return records.length === 0 ? '' : `\nAll branches:\n${table('BRANCH', 'branch')}\n\n${table('PERSON', 'by')}\n`;
}

/** The dearest first. */
export function totalsBy(
  records: LogRecord[],
  field: 'branch' | 'by',
): { name: string | null; runs: number; usage: Usage | null }[] {
  return [...Map.groupBy(records, ({ review }) => review[field] ?? null)]
    .map(([name, own]) => ({ name, runs: own.length, usage: totalUsage(own.map(({ review }) => review.usage)) }))
    .sort((a, b) => (b.usage?.cost_usd ?? 0) - (a.usage?.cost_usd ?? 0));
}

function spendCells(usage: Usage | null): string[] {
  return [
    usage ? formatNumber(usage.input_tokens + usage.output_tokens) : '-',
    typeof usage?.cost_usd === 'number' ? formatCost(usage.cost_usd) : '-',
  ];
}

function align(table: string[][]): string {
  const widths = table.reduce(
    (most, row) => row.map((cell, column) => Math.max(cell.length, most[column] ?? 0)),
    [] as number[],
  );
  return table
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}
