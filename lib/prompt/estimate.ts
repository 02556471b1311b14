import { assumedModel, type Prices, price } from '../config/prices.js';
import type { Preview } from '../schema/preview.js';
import type { Tokens } from '../schema/result.js';
import { addTokens, noTokens } from '../schema/usage.js';
import { sum } from '../util/collections.js';

type Planned = Pick<Preview, 'files' | 'why' | 'instructions' | 'also_sent' | 'readable'> & {
  parts: { files: string[]; prompt: string }[];
};

// What Codex sends in front of a prompt: its tools and the rubric.
const preambleBytes = { inline: 21_000, native: 23_000 };

/** How a reviewer spends tokens. The benchmark's scripted reviewer follows the same figures. */
export const habits = {
  // Real runs take 4 to 12, whatever the size of the diff. One that is handed a small fix can answer at once.
  roundTrips: { few: 1, usual: 8, many: 12 },
  // Set so that a run of usual length splits its cost as real ones do: 54% new input, 25% history and 21% output.
  tokensPerTrip: { read: 2200, written: 240 },
  /** What it reads above and below each hunk. */
  linesAround: 20,
};

export function tokensIn(bytes: number): number {
  return Math.round(bytes / 4);
}

/** Counts the first request of each part, and prices the conversations that follow from them. */
export function estimateRun(planned: Planned, model: string | null, prices: Prices): Preview {
  const fixed = planned.instructions === null ? preambleBytes.native : preambleBytes.inline;
  const parts = planned.parts.map((part) => ({
    ...part,
    estimated_tokens: tokensIn(fixed + Buffer.byteLength(part.prompt)),
  }));
  const pricedAs = model ?? assumedModel;
  const costOf = (trips: number, readsAround: boolean): number | null => {
    const conversations = parts.map(({ estimated_tokens, prompt }) =>
      conversation(estimated_tokens, trips, readsAround ? tokensAroundHunks(prompt) : 0),
    );
    const tokens = conversations.reduce((total, own) => addTokens(total, own), noTokens);
    return price(tokens, pricedAs, prices).cost_usd;
  };
  const { few, usual, many } = habits.roundTrips;
  const [low, high] = [costOf(few, false), costOf(many, true)];
  return {
    ...planned,
    parts,
    estimated_tokens: sum(parts, (part) => part.estimated_tokens),
    estimated_cost_usd: costOf(usual, true),
    estimated_cost_range_usd: low === null || high === null ? null : [low, high],
    priced_as: pricedAs,
  };
}

/** What these calls usually cost in dollars. A model with no known price is priced as the assumed one. */
export function estimateCost(
  prompts: Iterable<string>,
  model: string | null,
  prices: Prices,
): { dollars: number; pricedAs: string } {
  const pricedAs = model !== null && Object.hasOwn(prices, model) ? model : assumedModel;
  let tokens = noTokens;
  for (const prompt of prompts) {
    const first = tokensIn(preambleBytes.inline + Buffer.byteLength(prompt));
    tokens = addTokens(tokens, conversation(first, habits.roundTrips.usual, tokensAroundHunks(prompt)));
  }
  return { dollars: price(tokens, pricedAs, prices).cost_usd ?? 0, pricedAs };
}

// The hunks once more, with lines around them that are as long as the prompt's own.
function tokensAroundHunks(prompt: string): number {
  const lines = prompt.split('\n');
  const hunks = lines.filter((line) => line.startsWith('@@ ')).length;
  if (hunks === 0) return 0;
  return tokensIn(Buffer.byteLength(prompt) * (1 + (hunks * 2 * habits.linesAround) / lines.length));
}

// Each trip sends all that came before it again, as cached input.
function conversation(first: number, trips: number, leastRead: number): Tokens {
  const { read, written } = habits.tokensPerTrip;
  const growth = Math.max(read, Math.ceil(leastRead / Math.max(1, trips - 1))) + written;
  const input_tokens = trips * first + (growth * trips * (trips - 1)) / 2;
  const fresh = first + growth * (trips - 1);
  return {
    ...noTokens,
    input_tokens,
    cached_input_tokens: input_tokens - fresh,
    output_tokens: trips * written,
  };
}
