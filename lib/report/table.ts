import type { LogRecord } from '../schema/record.js';
import { totalUsage } from '../schema/usage.js';
import { count, formatNumber } from '../util/words.js';
import { line } from './escape.js';
import { formatCost, formatUsage } from './summary.js';

export function renderLogTable(records: LogRecord[]): string {
  if (records.length === 0) return 'No runs are on record.\n';
  const rows = records.map(({ timestamp, review }) => {
    const { usage, findings } = review;
    const amount = (state: string): string => String(findings.filter((finding) => finding.state === state).length);
    return [
      review.id,
      timestamp.slice(0, 16).replace('T', ' '),
      review.mode,
      review.verdict + (review.reused ? ' (reused)' : review.reason ? ` (${review.reason})` : ''),
      amount('open'),
      amount('fixed'),
      usage ? formatNumber(usage.input_tokens + usage.output_tokens) : '-',
      typeof usage?.cost_usd === 'number' ? formatCost(usage.cost_usd) : '-',
      review.branch ?? '(detached)',
    ].map(line);
  });
  const table = [['ID', 'TIME (UTC)', 'MODE', 'VERDICT', 'OPEN', 'FIXED', 'TOKENS', 'COST', 'BRANCH'], ...rows];
  const widths = table.reduce(
    (most, row) => row.map((cell, column) => Math.max(cell.length, most[column] ?? 0)),
    [] as number[],
  );
  const aligned = table.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );

  const usages = records.map(({ review }) => review.usage);
  const unpriced = usages.filter((usage) => usage?.cost_usd === null).length;
  const caveat = unpriced > 0 ? ` (${count(unpriced, 'run')} with no known price)` : '';
  return `${aligned.join('\n')}\nTotal: ${count(records.length, 'run')} | ${formatUsage(totalUsage(usages))}${caveat}\n`;
}
