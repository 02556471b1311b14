import { sync } from '../commands/sync.js';
import { json, line } from '../report/escape.js';
import { parseOptions, syncOptions } from '../schema/options.js';
import { count } from '../util/words.js';
import type { Invocation } from './invocation.js';
import { print } from './output.js';

export async function run({ words, options, flags, context }: Invocation): Promise<number> {
  const report = await sync({ remote: words[0], ...parseOptions(syncOptions, options), ...context });
  const rejected =
    report.rejected > 0
      ? ` Passed over ${count(report.rejected, 'line')} there that did not validate. A damaged one voids earlier reviews of its content.`
      : '';
  const newer =
    report.newer > 0
      ? ` ${count(report.newer, 'record')} there came from a later release. Upgrade codex-review to read them.`
      : '';
  const keptBack = report.kept_back > 0 ? ` Kept back ${report.kept_back} for work that is not pushed there.` : '';
  const rewound = report.rewound ? ' Someone had removed records from the shared ref.' : '';
  const text = `Sent ${count(report.sent, 'record')} to ${line(report.remote)} and received ${report.received}.${keptBack}${rewound}${rejected}${newer}\n`;
  await print(flags.json ? json({ schema_version: 1, ...report }) : text);
  return 0;
}
