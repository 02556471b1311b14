import { release } from '../commands/release.js';
import type { Invocation } from './invocation.js';
import { present } from './output.js';
import { render } from './render.js';

export function run(invocation: Invocation): Promise<number> {
  const { options, words } = invocation;
  return present(invocation, async (context) => {
    const result = await release({ ...options, tag: words[0], ...context });
    if (!options.publish || result.verdict !== 'pass') return result;
    const { attachEvidence } = await import('../publish/evidence.js');
    return attachEvidence(result, await render(result, 'html', invocation), context);
  });
}
