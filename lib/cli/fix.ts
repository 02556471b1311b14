import { fix } from '../commands/fix.js';
import type { Invocation } from './invocation.js';
import { present } from './output.js';

export function run(invocation: Invocation): Promise<number> {
  return present(invocation, (context) => fix({ ...invocation.options, finding: invocation.words, ...context }));
}
