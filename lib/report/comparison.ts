import type { Comparison } from '../compare/match.js';
import type { Remark } from '../compare/parse.js';
import { placeOf } from '../schema/finding.js';
import { line } from './escape.js';

export function agreementOf({ both, onlyOurs, onlyTheirs }: Comparison<Remark>): {
  shared: number;
  total: number;
  percent: number;
} {
  const total = both.length + onlyOurs.length + onlyTheirs.length;
  return { shared: both.length, total, percent: total === 0 ? 100 : Math.round((100 * both.length) / total) };
}

export function renderComparison(comparison: Comparison<Remark>, other: string): string {
  const describe = ({ title, path, line: line_start }: Remark): string => `${title} (${placeOf({ path, line_start })})`;
  const group = (label: string, rows: string[]): string[] => [
    `  ${line(label)}:${rows.length === 0 ? ' nothing' : ''}`,
    ...rows.map((row) => `    - ${line(row)}`),
  ];
  const { shared, total, percent } = agreementOf(comparison);
  const rows = [
    'CROSS-MODEL ANALYSIS:',
    ...group(
      'Both found',
      comparison.both.map(({ ours, theirs }) => `${describe(ours)}; ${other}: ${theirs.title}`),
    ),
    ...group('Only Codex found', comparison.onlyOurs.map(describe)),
    ...group(`Only ${other} found`, comparison.onlyTheirs.map(describe)),
    `  Agreement rate: ${percent}% (${shared}/${total} unique findings overlap)`,
  ];
  return `${rows.join('\n')}\n`;
}
