import { status } from '../commands/status.js';
import type { Invocation } from './invocation.js';
import { present } from './output.js';

export function run(invocation: Invocation): Promise<number> {
  return present(invocation, (context) => status({ ...invocation.options, ...context }));
}
