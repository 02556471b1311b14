import { listRecords } from '../commands/records.js';
import { json, line } from '../report/escape.js';
import { renderLogTable, renderTotals, totalsBy } from '../report/table.js';
import { totalUsage } from '../schema/usage.js';
import { count, nameSome } from '../util/words.js';
import type { Invocation } from './invocation.js';
import { print } from './output.js';

export async function run({ options, flags, context }: Invocation): Promise<number> {
  const { records, damage, running } = await listRecords({ ...options, ...context });
  // The totals for a span of time are the team's, whichever branch is checked out.
  const everyone = options.all
    ? records
    : options.since
      ? (await listRecords({ ...options, ...context, all: true })).records
      : [];
  const totals = {
    runs: records.length,
    usage: totalUsage(records.map(({ review }) => review.usage)),
    ...((options.all || options.since) !== undefined && {
      by_branch: totalsBy(everyone, 'branch'),
      by_person: totalsBy(everyone, 'by'),
    }),
  };
  await print(
    flags.json
      ? json({ schema_version: 1, records, running, totals, damaged_lines: damage })
      : renderLogTable(records, running) + renderTotals(everyone),
  );
  if (damage.length > 0 && !flags.json)
    process.stderr.write(`Note: the log has ${count(damage.length, 'damaged line')}: ${line(nameSome(damage))}\n`);
  return 0;
}
