import { findResult, show } from '../commands/records.js';
import { parseOptions, showOptions, wantsPublishing } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import type { Invocation } from './invocation.js';
import { present } from './output.js';

export function run(invocation: Invocation): Promise<number> {
  const [id] = invocation.words;
  const options = parseOptions(showOptions, invocation.options);
  if (!wantsPublishing(options)) return present(invocation, (context) => show(id, context));
  return present(invocation, async (context) => {
    const result = id ? await show(id, context) : await findResult(context, id, ({ fail_on }) => fail_on !== null);
    if (result.fail_on === null || !['review', 'challenge'].includes(result.mode))
      throw new Problem('usage', 'Only a run with a gate can be published.', '`codex-review log` lists the runs.');
    return (await import('../publish/publish.js')).publish(result, context, options);
  });
}
