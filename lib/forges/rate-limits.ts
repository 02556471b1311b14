import { setTimeout as sleep } from 'node:timers/promises';

const mostTries = 4;
const longestWaitSeconds = 90;

/** A `fetch` that waits as long as a forge's rate limit asks. A request that was refused for that had no effect. */
export function patientFetch(signal: AbortSignal): (url: string | URL, init?: RequestInit) => Promise<Response> {
  return async (url, init) => {
    for (let tries = 1; ; tries++) {
      const response = await fetch(url, { ...init, signal });
      const seconds = await secondsToWait(response);
      if (seconds === null || tries === mostTries) return response;
      if (seconds > longestWaitSeconds) throw new Error(`the rate limit lasts for another ${Math.ceil(seconds)} s`);
      await sleep(seconds * 1000, undefined, { signal });
    }
  };
}

async function secondsToWait(response: Response): Promise<number | null> {
  const { status, headers } = response;
  if (status !== 403 && status !== 429) return null;
  const header = (name: string): string | null => headers.get(`x-${name}`) ?? headers.get(name);
  const [after, reset] = [header('retry-after'), header('ratelimit-reset')];
  if (after !== null && Number(after) >= 0) return Number(after);
  if (reset !== null && header('ratelimit-remaining') === '0') return Math.max(1, Number(reset) - Date.now() / 1000);
  // GitHub asks for a minute where it names no time.
  return status === 429 || /rate limit/i.test(await response.clone().text()) ? 60 : null;
}
