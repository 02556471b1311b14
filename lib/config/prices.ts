import type { Tokens, Usage } from '../schema/result.js';

/** US dollars for a million tokens. */
export type Prices = Record<string, { input: number; cached?: number; cache_write?: number; output: number }>;

/** What a dry run is priced as when nothing names a model: the default of Codex 0.177. */
export const assumedModel = 'gpt-6.3-astra';

/** OpenAI's standard tier as of January 2027, for requests of up to 272K input tokens. */
export const defaultPrices: Prices = {
  'gpt-6.3-astra': { input: 8, cached: 0.4, cache_write: 10, output: 40 },
  'gpt-6.2-astra': { input: 8, cached: 0.4, cache_write: 10, output: 40 },
  'gpt-6.2-sol': { input: 2, cached: 0.1, cache_write: 2.5, output: 10 },
  'gpt-6.1-sol': { input: 2, cached: 0.1, output: 10 },
  'gpt-6.1-terra': { input: 1, cached: 0.05, output: 5 },
  'gpt-6-astra': { input: 10, cached: 1, cache_write: 12.5, output: 50 },
  'gpt-6-sol': { input: 2, cached: 0.2, cache_write: 2.5, output: 10 },
  'gpt-6-luna': { input: 0.1, cached: 0.01, cache_write: 0.125, output: 0.5 },
  'gpt-5.6-sol': { input: 4, cached: 0.4, output: 20 },
  'gpt-5.6-terra': { input: 2, cached: 0.2, output: 12 },
  'gpt-5.6-luna': { input: 0.2, cached: 0.02, output: 1.2 },
  'gpt-5.5': { input: 5, cached: 0.5, output: 30 },
};

export function price(tokens: Tokens, model: string | null, prices: Prices): Usage {
  const rates = model !== null && Object.hasOwn(prices, model) ? prices[model] : undefined;
  if (!rates) return { ...tokens, cost_usd: null };
  const fresh = (tokens.input_tokens - tokens.cached_input_tokens - tokens.cache_write_input_tokens) * rates.input;
  const written = tokens.cache_write_input_tokens * (rates.cache_write ?? rates.input);
  const cached = tokens.cached_input_tokens * (rates.cached ?? rates.input);
  return { ...tokens, cost_usd: Math.round(fresh + written + cached + tokens.output_tokens * rates.output) / 1e6 };
}
