import { statusOf } from '../forges/forge.js';
import { findToken } from '../forges/locate.js';
import type { Caller } from '../schema/options.js';
import { messageOf, shorten } from '../util/words.js';

/** One sentence on a failure of the forge, without the token. */
export function explain(what: string, error: unknown, { env = process.env }: Caller): string {
  const { cause, response } = error as { cause?: unknown; response?: unknown };
  const code = response === undefined && cause ? undefined : statusOf(error);
  const words = [code && `HTTP ${code}`, messageOf(error), cause && messageOf(cause)].filter(Boolean);
  const text = [...new Set(words)].join(': ');
  const token = findToken(env);
  return `${what}: ${shorten(token ? text.replaceAll(token, '[token]') : text, 400).replace(/\.$/, '')}.`;
}
