import { assumedModel, type Prices, price } from '../config/prices.js';
import type { Preview } from '../schema/result.js';
import { noTokens } from '../schema/usage.js';
import { sum } from '../util/collections.js';

type Planned = Pick<Preview, 'files' | 'why' | 'instructions' | 'also_sent' | 'readable'> & {
  parts: { files: string[]; prompt: string }[];
};

// What Codex sends in front of a prompt: its tools, and for a native run its rubric too.
const preambleBytes = { inline: 17_000, native: 25_000 };
const bytesPerToken = 4;

/** Counts the first request of each part. What the reviewer goes on to read and write comes on top. */
export function estimateRun(planned: Planned, model: string | null, prices: Prices): Preview {
  const fixed =
    planned.instructions === null
      ? preambleBytes.native
      : preambleBytes.inline + Buffer.byteLength(planned.instructions);
  const parts = planned.parts.map((part) => ({
    ...part,
    estimated_tokens: Math.round((fixed + Buffer.byteLength(part.prompt)) / bytesPerToken),
  }));
  const tokens = sum(parts, (part) => part.estimated_tokens);
  const pricedAs = model ?? assumedModel;
  const { cost_usd } = price({ ...noTokens, input_tokens: tokens }, pricedAs, prices);
  return { ...planned, parts, estimated_tokens: tokens, estimated_cost_usd: cost_usd, priced_as: pricedAs };
}
