import { sum } from '../util/collections.js';
import type { Tokens, Usage } from './result.js';

export const noTokens: Tokens = {
  input_tokens: 0,
  cached_input_tokens: 0,
  cache_write_input_tokens: 0,
  output_tokens: 0,
};

export function addTokens(a: Tokens, b: Tokens, times = 1): Tokens {
  return {
    input_tokens: a.input_tokens + times * b.input_tokens,
    cached_input_tokens: a.cached_input_tokens + times * b.cached_input_tokens,
    cache_write_input_tokens: a.cache_write_input_tokens + times * b.cache_write_input_tokens,
    output_tokens: a.output_tokens + times * b.output_tokens,
  };
}

/** The total of what is known. Null when nothing is. */
export function totalUsage(usages: (Usage | null)[]): Usage | null {
  const known = usages.filter((usage) => usage !== null);
  if (known.length === 0) return null;
  const priced = known.filter((usage) => usage.cost_usd !== null);
  const cost = Math.round(sum(priced, (usage) => usage.cost_usd ?? 0) * 1e6) / 1e6;
  const tokens = known.reduce<Tokens>((total, usage) => addTokens(total, usage), noTokens);
  return { ...tokens, cost_usd: priced.length > 0 ? cost : null };
}
