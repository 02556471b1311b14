import { ci } from '../commands/ci.js';
import type { Result } from '../schema/result.js';
import type { Invocation } from './invocation.js';
import { present } from './output.js';

export async function run(invocation: Invocation): Promise<number> {
  const options = { ...invocation.options, focus: invocation.words.join(' ') };
  let result: Result | undefined;
  const code = await present(invocation, async (context) => {
    result = await ci({ ...options, ...context });
    return result;
  });
  // Where the job itself is the gate, a green job would let an unread request through.
  const isLeftToStatus = invocation.options.commitStatus && ['waiting', 'nothing_to_do'].includes(result?.reason ?? '');
  return isLeftToStatus ? 0 : code;
}
