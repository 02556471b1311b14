import { setTimeout as sleep } from 'node:timers/promises';
import type { Environment } from '../schema/options.js';
import { withDeadline } from '../util/deadline.js';
import { EnvHttpProxyAgent, fetch } from './clients.js';

type Options = NonNullable<Parameters<typeof fetch>[1]>;
type Reply = Awaited<ReturnType<typeof fetch>>;
export type Send = (url: string, options?: Options) => Promise<Reply>;

const mostTries = 4;
const longestWaitSeconds = 90;

/**
 * A `fetch` for one stretch of work with a forge, which ends after `patienceSeconds`. It uses the proxy variables, waits as
 * long as a rate limit asks, and repeats what is safe to repeat when the server fails.
 */
export function createSend(env: Environment, interrupt: AbortSignal | undefined, patienceSeconds = 240): Send {
  const signal = withDeadline(interrupt, patienceSeconds);
  const dispatcher = new EnvHttpProxyAgent({
    httpProxy: env.http_proxy ?? env.HTTP_PROXY ?? '',
    httpsProxy: env.https_proxy ?? env.HTTPS_PROXY ?? '',
    noProxy: env.no_proxy ?? env.NO_PROXY ?? '',
    proxyTunnel: false,
  });
  return async (url, options = {}) => {
    // A failed post may have had its effect, and a second one would then double a comment.
    const isRepeatable = options.method !== 'POST' || /\/(graphql|statuses\/\w+)$/.test(url);
    for (let tries = 1; ; tries++) {
      const mayRepeat = isRepeatable && tries < mostTries;
      const response = await fetch(url, { ...options, signal, dispatcher }).catch((error) => {
        if (!mayRepeat || signal.aborted) throw error;
      });
      let seconds = 2 ** tries / 8;
      if (response && !(response.status >= 500 && mayRepeat)) {
        const limit = await readRateLimit(response);
        if (limit === null || tries === mostTries) return response;
        if (limit > longestWaitSeconds) throw new Error(`the rate limit lasts for another ${Math.ceil(limit)} s`);
        seconds = limit;
      }
      await response?.arrayBuffer();
      await sleep(seconds * 1000, undefined, { signal });
    }
  };
}

// The seconds to wait, or null if there is no limit. A request that a limit refused had no effect.
async function readRateLimit(response: Reply): Promise<number | null> {
  const { status, headers } = response;
  if (status !== 403 && status !== 429) return null;
  const header = (name: string): string | null => headers.get(`x-${name}`) ?? headers.get(name);
  const [after, reset] = [header('retry-after'), header('ratelimit-reset')];
  if (after !== null && Number(after) >= 0) return Number(after);
  if (reset !== null && header('ratelimit-remaining') === '0') return Math.max(1, Number(reset) - Date.now() / 1000);
  // GitHub asks for a minute where it names no time.
  return status === 429 || /rate limit/i.test(await response.clone().text()) ? 60 : null;
}
