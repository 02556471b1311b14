import * as z from 'zod';
import { tokensSchema } from '../codex/events.js';
import type { Run } from '../codex/run.js';
import { createThrottle } from '../codex/throttle.js';
import type { Reviewer } from '../reviewer/reviewer.js';
import type { ReviewerOptions } from '../reviewer/setup.js';
import type { CheckoutOrFolder } from '../run/checkout.js';
import { addTokens } from '../schema/usage.js';
import { openJsonStore } from '../state/json-store.js';
import { digest } from '../util/digest.js';
import type { Prompts } from './prompts.js';

const conversationSchema = z.object({
  thread: z.uuid(),
  tokens: tokensSchema.nullable(),
  profile: z.string().optional(),
});

type Conversation = z.infer<typeof conversationSchema>;

/** Each branch of a checkout remembers its last conversation. */
export function readLastConversation(checkout: CheckoutOrFolder): Conversation | undefined {
  return openJsonStore(checkout.project, 'conversations', conversationSchema).read(nameOf(checkout));
}

/** Continues the conversation `last`, or else starts one. The tokens are those of this turn alone. */
export async function converse(
  { context, checkout, profile }: ReviewerOptions,
  reviewer: Reviewer,
  { instructions, prompts, last }: { instructions: string; prompts: Prompts; last: Conversation | undefined },
): Promise<Run & { isContinued: boolean }> {
  const throttle = createThrottle(1, context.signal, context.deadline);
  const ask = async (prompt: string, resume?: string): Promise<Run> => {
    const task = { kind: 'conversation', instructions, prompt, resume } as const;
    return (await throttle(() => reviewer.run(task, context.signal))).at(-1) as Run;
  };

  context.onProgress({ kind: 'step', text: 'consulting Codex' });
  const resumed = last && (await ask(prompts.continuing, last.thread));
  const isContinued = resumed !== undefined && !/no rollout found/.test(resumed.failure?.message ?? '');
  const run = isContinued ? resumed : await ask(prompts.opening);
  if (run.threadId && !run.failure) {
    const store = openJsonStore(checkout.project, 'conversations', conversationSchema);
    store.write(nameOf(checkout), { thread: run.threadId, tokens: run.tokens, profile });
  }

  // After a resume, Codex counts the whole conversation.
  const before = run.threadId === last?.thread ? last.tokens : null;
  if (run.tokens && before && run.tokens.input_tokens > before.input_tokens)
    return { ...run, tokens: addTokens(run.tokens, before, -1), isContinued };
  return { ...run, isContinued };
}

function nameOf({ root, repository }: CheckoutOrFolder): string {
  return digest([root, repository?.branch]);
}
