import { statSync, utimesSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

// A holder touches its lock every second. One that has died holds the others up for this long.
const staleMs = 4000;

interface Waiting {
  signal: AbortSignal;
  onWait?: () => void;
}

export async function withLock<Value>(
  path: string,
  waiting: Waiting,
  work: () => Promise<Value> | Value,
): Promise<Value> {
  const release = await waitForLock(path, waiting);
  try {
    return await work();
  } finally {
    await release();
  }
}

/** Returns the function that releases the lock. */
export async function waitForLock(path: string, { signal, onWait }: Waiting): Promise<() => Promise<void>> {
  for (let attempt = 0; ; attempt++) {
    const release = await tryLock(path, staleMs).catch((error: NodeJS.ErrnoException) => {
      // Another waiter removed a stale lock at the same moment.
      if (error.code === 'ENOENT' && attempt < 100) return null;
      throw error;
    });
    if (release) return release;
    if (attempt === 0) onWait?.();
    await sleep(Math.min(5 * 2 ** attempt, 80) * (0.5 + Math.random()));
    signal.throwIfAborted();
  }
}

/** Returns the function that releases the lock, or null if another process holds it. */
export async function tryLock(path: string, stale: number): Promise<(() => Promise<void>) | null> {
  // It patches `fs` and the signals as it loads, which a command that only reads can do without.
  const { lock } = (await import('proper-lockfile')).default;
  try {
    // Losing a lock costs a second model call or an interleaved append, both of which the log survives.
    const release = await lock(path, { realpath: false, stale, update: 1000, onCompromised: () => {} });
    return () => release().catch(() => {});
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ELOCKED') throw error;
    correctFutureDate(`${path}.lock`, stale);
    return null;
  }
}

// After a clock is set back, a dead holder's lock would not go stale until the clock has caught up with it.
function correctFutureDate(lockPath: string, stale: number): void {
  const now = new Date();
  const touched = statSync(lockPath, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (touched > now.getTime() + stale) utimesSync(lockPath, now, now);
}
