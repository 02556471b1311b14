import { readCodexSettings } from '../codex/settings.js';
import type { Config } from '../config/config.js';
import { estimateCost } from '../prompt/estimate.js';
import { Problem } from '../schema/reasons.js';
import { formatCost } from '../util/words.js';
import type { ReviewerOptions } from './setup.js';

// A small review is estimated at about a third of this.
const announcedFromDollars = 1;

/**
 * Call this before the first of these prompts is sent. It refuses a run that is estimated above the limit, and tells
 * the user the estimate of a large one.
 */
export function checkBudget(
  { context, model, profile }: ReviewerOptions,
  prompts: Iterable<string>,
  { prices, max_cost }: Config,
  limit: number | undefined = max_cost,
): void {
  const chosen = model ?? readCodexSettings({ env: context.env, profile }).model ?? null;
  const { dollars, pricedAs } = estimateCost(prompts, chosen, prices);
  const isGuessed = chosen !== null && chosen !== pricedAs;
  const rates = isGuessed ? `at the price of ${pricedAs}, since \`prices\` has none for ${chosen}` : `on ${pricedAs}`;
  const estimate = `${formatCost(dollars)} ${rates}`;
  if (limit !== undefined && dollars > limit)
    throw new Problem(
      'over_budget',
      `The estimate is ${estimate}, and the limit leaves ${formatCost(limit)}, so the call was not made.`,
    );
  if (dollars >= announcedFromDollars)
    context.onProgress({ kind: 'warning', text: `estimated cost: ${estimate}; --max-cost sets a limit` });
}
