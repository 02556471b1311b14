import { consult } from '../commands/consult.js';
import type { Invocation } from './invocation.js';
import { present } from './output.js';
import { readStdin } from './stdin.js';

export async function run(invocation: Invocation): Promise<number> {
  const typed = invocation.words.join(' ');
  const question = typed === '-' ? await readStdin(invocation, 4 * 1024 ** 2) : typed;
  return present({ ...invocation, name: 'consult' }, (context) =>
    consult({ ...invocation.options, question, ...context }),
  );
}
