import { expect, test } from 'vitest';
import { defaultPrices } from '../../lib/config/prices.js';
import { estimateRun, habits, tokensIn } from '../../lib/prompt/estimate.js';

const line = `+${'x'.repeat(48)}\n`;
const diffOf = (hunks, lines) => `@@ -1 +1 @@\n${line.repeat(lines)}`.repeat(hunks);

function estimate(prompts, model = null, prices = defaultPrices) {
  const parts = prompts.map((prompt) => ({ files: [], prompt }));
  return estimateRun(
    { files: [], why: '', instructions: 'Review.', also_sent: [], readable: [], parts },
    model,
    prices,
  );
}

test.each([
  ['a question', 'Why?'],
  ['a small fix', diffOf(1, 10)],
  ['a full part', diffOf(50, 20)],
])('the estimate for %s lies inside its range', (_, prompt) => {
  const { estimated_cost_usd: usual, estimated_cost_range_usd: range } = estimate([prompt]);
  expect([range[0] > 0, range[0] < usual, usual < range[1]]).toEqual([true, true, true]);
});

test('the upper end pays for reading around every hunk, and the lower end for none', () => {
  const prompt = diffOf(200, 5);
  const dollarPerNewToken = { flat: { input: 1e6, cached: 0, output: 0 } };
  const { estimated_tokens, estimated_cost_range_usd: range } = estimate([prompt], 'flat', dollarPerNewToken);
  expect(range[0]).toBe(estimated_tokens);
  expect(range[1] - estimated_tokens).toBeGreaterThan(0.9 * tokensIn(200 * 2 * habits.linesAround * line.length));
});

test('each part is a conversation of its own', () => {
  const prompt = diffOf(10, 20);
  expect(estimate([prompt, prompt]).estimated_cost_usd).toBeCloseTo(2 * estimate([prompt]).estimated_cost_usd, 5);
});

test('a model with no price gets tokens and no cost', () => {
  expect(estimate(['Why?'], 'unknown')).toMatchObject({
    estimated_tokens: expect.any(Number),
    estimated_cost_usd: null,
    estimated_cost_range_usd: null,
  });
});
