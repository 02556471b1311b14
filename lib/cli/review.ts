import { challenge, review } from '../commands/review.js';
import type { Invocation } from './invocation.js';
import { present } from './output.js';

export async function run(invocation: Invocation): Promise<number> {
  const options = { ...invocation.options, focus: invocation.words.join(' ') };
  if (invocation.flags.background) return (await import('./background.js')).start(invocation, options);
  const mode = invocation.name === 'challenge' ? challenge : review;
  return present(invocation, (context) => mode({ ...options, ...context }));
}
