import { sync } from '../commands/sync.js';
import { json, line } from '../report/escape.js';
import { count } from '../util/words.js';
import type { Invocation } from './invocation.js';
import { print } from './output.js';

export async function run({ words, flags, context }: Invocation): Promise<number> {
  const report = await sync({ remote: words[0], ...context });
  const rejected =
    report.rejected > 0
      ? ` Passed over ${count(report.rejected, 'line')} there that did not validate. A damaged one voids earlier reviews of its content.`
      : '';
  const newer =
    report.newer > 0
      ? ` ${count(report.newer, 'record')} there came from a later release. Upgrade codex-review to read them.`
      : '';
  const keptBack = report.kept_back > 0 ? ` Kept back ${report.kept_back} for work that is not pushed there.` : '';
  const text = `Sent ${count(report.sent, 'record')} to ${line(report.remote)} and received ${report.received}.${keptBack}${rejected}${newer}\n`;
  await print(flags.json ? json({ schema_version: 1, ...report }) : text);
  return 0;
}
