import { judgePush } from '../commands/push.js';
import { parsePushes, pushFromPreCommit } from '../hosts/pre-push.js';
import { answerStart, answerStop } from '../hosts/stop-hook.js';
import { line } from '../report/escape.js';
import { Problem } from '../schema/reasons.js';
import type { Invocation } from './invocation.js';
import { present, print } from './output.js';
import { readStdin } from './stdin.js';

export async function run(invocation: Invocation): Promise<number> {
  const { words, context } = invocation;
  const fromPreCommit = words[0] === 'pre-push' ? pushFromPreCommit(context.env) : null;
  if (process.stdin.isTTY && !fromPreCommit)
    throw new Problem(
      'usage',
      'A hook reads its event from stdin, which is a terminal here.',
      'See `codex-review install --help`.',
    );
  if (words[0] !== 'pre-push') {
    const answer = words[0] === 'stop' ? answerStop : answerStart;
    await print(`${JSON.stringify(await answer(() => readStdin(invocation), context))}\n`);
    return 0;
  }

  let worst = 0;
  for (const push of fromPreCommit ?? parsePushes(await readStdin(invocation), words[1] ?? 'origin')) {
    await print(`codex-review: judging ${line(push.branch)}\n`);
    let isEmpty = false;
    const code = await present(invocation, async (shown) => {
      const result = await judgePush(push, shown);
      isEmpty = result.reason === 'no_changes';
      return result;
    });
    if (code === 130) return code;
    if (!isEmpty) worst ||= code;
  }
  if (worst !== 0) await print('codex-review: the push is stopped.\n');
  return worst;
}
