import { findings } from '../commands/findings.js';
import type { Invocation } from './invocation.js';
import { present } from './output.js';

export function run(invocation: Invocation): Promise<number> {
  return present(invocation, (context) => findings({ ...invocation.options, ...context }));
}
