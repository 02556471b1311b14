import { reviewAfterCommit } from '../commands/after-commit.js';
import { judgePush } from '../commands/push.js';
import { parsePushes, pushFromPreCommit } from '../hosts/pre-push.js';
import { answerStart, answerStop } from '../hosts/stop-hook.js';
import { line } from '../report/escape.js';
import { Problem } from '../schema/reasons.js';
import type { Invocation } from './invocation.js';
import { present, print } from './output.js';
import { readStdin } from './stdin.js';

export async function run(invocation: Invocation): Promise<number> {
  const [event] = invocation.words;
  if (event === 'post-commit' || event === 'post-rewrite') return afterCommit(invocation);
  if (event === 'pre-push') return beforePush(invocation);
  refuseTerminal();
  const answer = event === 'stop' ? answerStop : answerStart;
  await print(`${JSON.stringify(await answer(() => readStdin(invocation), invocation.context))}\n`);
  return 0;
}

// It says nothing unless the user has something to correct.
async function afterCommit({ words: [event, cause], context, script }: Invocation): Promise<number> {
  // An amend runs both hooks.
  if (event === 'post-rewrite' && cause !== 'rebase') return 0;
  const result = await reviewAfterCommit(event === 'post-commit' ? 'commit' : 'rebase', context, [script, '(worker)']);
  if (result && result.verdict !== 'skipped')
    process.stderr.write(`codex-review: no review was started. ${line(result.message)}\n`);
  return 0;
}

async function beforePush(invocation: Invocation): Promise<number> {
  const { words, context } = invocation;
  const fromPreCommit = pushFromPreCommit(context.env);
  if (!fromPreCommit) refuseTerminal();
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

function refuseTerminal(): void {
  if (process.stdin.isTTY)
    throw new Problem(
      'usage',
      'A hook reads its event from stdin, which is a terminal here.',
      'See `codex-review install --help`.',
    );
}
