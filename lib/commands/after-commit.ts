import { isRebasing } from '../change/change.js';
import { isUnderCodex } from '../codex/settings.js';
import { openCheckout } from '../run/checkout.js';
import type { Caller } from '../schema/options.js';
import type { Result } from '../schema/result.js';
import { startInBackground } from './background.js';

/** Starts the review of a commit that git has just made. Null means that this commit gets none of its own. */
export async function reviewAfterCommit(
  event: 'commit' | 'rebase',
  { env: given = process.env, ...rest }: Caller,
  worker: string[],
): Promise<Result | null> {
  // Codex sets its variables for every command that it runs, however deeply nested.
  if (isUnderCodex(given) || given.CODEX_REVIEW_NO_COMMIT_HOOK) return null;
  // That index may be a temporary one. The variable keeps whatever the review starts from starting another.
  const caller = { ...rest, env: { ...given, GIT_INDEX_FILE: undefined, CODEX_REVIEW_NO_COMMIT_HOOK: '1' } };
  if (event === 'commit' && isRebasing((await openCheckout(caller)).repository)) return null;
  return startInBackground({ ...caller, head: 'HEAD' }, worker, true);
}
