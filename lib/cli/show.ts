import { show } from '../commands/records.js';
import type { Invocation } from './invocation.js';
import { present } from './output.js';

export function run(invocation: Invocation): Promise<number> {
  return present(invocation, (context) => show(invocation.words[0], context));
}
