import { listRecords } from '../commands/records.js';
import { json, line } from '../report/escape.js';
import { renderLogTable } from '../report/table.js';
import { totalUsage } from '../schema/usage.js';
import { count, nameSome } from '../util/words.js';
import type { Invocation } from './invocation.js';
import { print } from './output.js';

export async function run({ options, flags, context }: Invocation): Promise<number> {
  const { records, damage } = await listRecords({ ...options, ...context });
  const totals = { runs: records.length, usage: totalUsage(records.map(({ review }) => review.usage)) };
  await print(
    flags.json ? json({ schema_version: 1, records, totals, damaged_lines: damage }) : renderLogTable(records),
  );
  if (damage.length > 0 && !flags.json)
    process.stderr.write(`Note: the log has ${count(damage.length, 'damaged line')}: ${line(nameSome(damage))}\n`);
  return 0;
}
