import { assumedModel, type Prices, price } from '../config/prices.js';
import type { Preview, Tokens } from '../schema/result.js';
import { addTokens, noTokens } from '../schema/usage.js';
import { sum } from '../util/collections.js';

type Planned = Pick<Preview, 'files' | 'why' | 'instructions' | 'also_sent' | 'readable'> & {
  parts: { files: string[]; prompt: string }[];
};

// What Codex sends in front of a prompt: its tools and the rubric.
const preambleBytes = { inline: 21_000, native: 25_000 };
const bytesPerToken = 4;

// Real runs take 4 to 12 round trips, whatever the size of the diff. The tokens that a trip reads and writes are set
// so that a run of middling length splits its cost as they do: 54% new input, 25% history and 21% output.
const roundTrips = { few: 4, usual: 8, many: 12 };
const tokensPerTrip = { read: 2200, written: 240 };

/** Counts the first request of each part, and prices the conversations that follow from them. */
export function estimateRun(planned: Planned, model: string | null, prices: Prices): Preview {
  const fixed = planned.instructions === null ? preambleBytes.native : preambleBytes.inline;
  const parts = planned.parts.map((part) => ({
    ...part,
    estimated_tokens: Math.round((fixed + Buffer.byteLength(part.prompt)) / bytesPerToken),
  }));
  const pricedAs = model ?? assumedModel;
  const costOf = (trips: number): number | null => {
    const tokens = parts.reduce(
      (total, part) => addTokens(total, conversation(part.estimated_tokens, trips)),
      noTokens,
    );
    return price(tokens, pricedAs, prices).cost_usd;
  };
  const [low, high] = [costOf(roundTrips.few), costOf(roundTrips.many)];
  return {
    ...planned,
    parts,
    estimated_tokens: sum(parts, (part) => part.estimated_tokens),
    estimated_cost_usd: costOf(roundTrips.usual),
    estimated_cost_range_usd: low === null || high === null ? null : [low, high],
    priced_as: pricedAs,
  };
}

// Each trip sends all that came before it again, as cached input.
function conversation(first: number, trips: number): Tokens {
  const growth = tokensPerTrip.read + tokensPerTrip.written;
  const input_tokens = trips * first + (growth * trips * (trips - 1)) / 2;
  const fresh = first + growth * (trips - 1);
  return {
    ...noTokens,
    input_tokens,
    cached_input_tokens: input_tokens - fresh,
    output_tokens: trips * tokensPerTrip.written,
  };
}
