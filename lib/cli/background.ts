import { runInBackground, startInBackground } from '../commands/background.js';
import { cancelRun, waitForRun } from '../commands/wait.js';
import { json } from '../report/escape.js';
import type { ReviewOptions } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import type { Invocation } from './invocation.js';
import { present, print } from './output.js';
import { readStdin } from './stdin.js';

export function start(invocation: Invocation, options: ReviewOptions): Promise<number> {
  if (options.dryRun || invocation.flags.output) {
    throw new Problem(
      'usage',
      '--background goes with neither --dry-run nor --output.',
      'Give --output to `codex-review wait`.',
    );
  }
  return present(invocation, (context) =>
    startInBackground({ ...options, ...context }, [invocation.script, '(worker)']),
  );
}

export async function run(invocation: Invocation): Promise<number> {
  const { name, words, flags, context } = invocation;
  if (name === 'wait') return present(invocation, (shown) => waitForRun(words[0], shown));
  if (name === 'cancel') {
    const result = await cancelRun(words[0], context);
    const ending =
      result.reason === 'interrupted' ? 'is cancelled' : `had already ended: ${result.reason ?? result.verdict}`;
    await print(flags.json ? json(result) : `Review ${result.id} ${ending}.\n`);
  } else await runInBackground(words[0] ?? '', JSON.parse(await readStdin(invocation)), context);
  return 0;
}
