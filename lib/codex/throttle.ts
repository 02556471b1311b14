import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { isRetryable } from './failures.js';
import type { Run } from './run.js';

/** Runs a call to Codex when there is room for it. Returns each try. `onLast` sees the last before the next call starts. */
export type Throttle = (call: () => Promise<Run>, onLast?: (run: Run) => void) => Promise<Run[]>;

// In a row, while no other call gets through either. A login that loses three races is not in one.
const mostRetries = { rate_limited: 6, auth: 3 };
const firstWaitMs = 1000;

/** Runs up to `jobs` calls at once. When the provider is busy, it runs fewer and tries again until `deadline`. */
export function createThrottle(jobs: number, signal: AbortSignal, deadline: () => number): Throttle {
  const limit = pLimit(jobs);
  let successes = 0;
  return async (call, onLast) => {
    const runs: Run[] = [];
    let [retries, seen] = [0, successes];
    // Returns how long to wait before the next try, or null if there is none.
    const attempt = async (): Promise<number | null> => {
      const run = await call();
      runs.push(run);
      const { failure } = run;
      if (!failure) successes++;
      // The other calls that are under way are as many as the provider takes.
      if (failure?.reason === 'rate_limited')
        limit.concurrency = Math.max(1, Math.min(limit.concurrency, limit.activeCount - 1));
      if (successes > seen) [retries, seen] = [0, successes];
      const waitMs = firstWaitMs * 2 ** retries * (0.5 + Math.random() / 2);
      const hasTime = Date.now() + waitMs + firstWaitMs < deadline();
      if (
        failure &&
        isRetryable(failure) &&
        hasTime &&
        retries++ < (failure.reason === 'auth' ? mostRetries.auth : mostRetries.rate_limited)
      )
        return waitMs;
      onLast?.(run);
      return null;
    };
    for (let waitMs = await limit(attempt); waitMs !== null; waitMs = await limit(attempt)) {
      if (!(await sleep(waitMs, true, { signal }).catch(() => false))) break;
    }
    return runs;
  };
}
