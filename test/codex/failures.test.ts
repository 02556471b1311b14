import { describe, expect, test } from 'vitest';
import { refuse, say } from '../support/model.js';
import { afterReading, answer } from '../support/reviewer.js';
import { engines, sandboxTest, setUp } from '../support/setup.js';
import { codexVersions } from '../support/world.js';

const failed = (code, message) => ({
  items: [],
  ending: { type: 'response.failed', response: { id: 'r', error: { code, message } } },
});
const filtered = {
  items: [],
  ending: { type: 'response.incomplete', response: { id: 'r', incomplete_details: { reason: 'content_filter' } } },
};
const capped = { 'x-codex-rate-limit-reached-type': 'workspace_member_usage_limit_reached' };

async function changed(codex) {
  const world = await setUp({ codex });
  world.commit({ 'app.js': 'two\n' });
  return world;
}

describe.each(Object.keys(codexVersions))('the %s Codex', (codex) => {
  test.each([
    ['a flagged request', refuse(400, { code: 'cyber_policy', message: '' }), 'refused', /Reword/],
    ['limited access', failed('invalid_prompt', "Invalid prompt: we've limited access"), 'refused', /Reword/],
    ['a content filter', filtered, 'refused', /Reword/],
    ['a spend cap', refuse(429, { type: 'usage_limit_reached' }, capped), 'quota', /raise the spend cap/],
    ['a plan without Codex', refuse(429, { type: 'usage_not_included' }), 'quota', /plan/],
    ['no credits', failed('insufficient_quota', 'None'), 'quota', /credits/],
    [
      'a tool that the provider rejects',
      refuse(400, { message: "Tool 'web_search' is not supported" }),
      'codex_setup',
      /web_search/,
    ],
    ['an effort that the model lacks', refuse(400, { message: "Unsupported value: 'none'" }), 'codex_setup', /none/],
    ['a wrong base_url', refuse(404, { message: 'No route' }), 'codex_setup', /404/],
  ])('%s has its own cause, and is not worth another try', async (_, reply, reason, next) => {
    const world = await changed(codex);
    world.model.script = () => reply;
    const result = await world.review();
    expect(result).toMatchObject({ code: 3, reason, message: expect.stringMatching(next) });
    expect([
      result.message.includes('may help'),
      new Set(world.model.requests.map(({ thread }) => thread)).size,
    ]).toEqual([false, 1]);
  });

  sandboxTest.each(engines)(
    'records the model that answered a %s run, prices cache writes and passes any effort on',
    async (engine) => {
      const world = await changed(codex);
      const usage = { input_tokens_details: { cached_tokens: 100, cache_write_tokens: 200 } };
      world.model.script = afterReading(() => ({
        items: [say(answer())],
        usage,
        headers: { 'openai-model': 'gpt-6-astra' },
      }));
      const result = await world.review('--engine', engine, '--effort', 'MAX');
      const reading = engine === 'native' ? 1000 * 10 + 50 * 50 : 0;
      const cost_usd = (700 * 10 + 100 * 1 + 200 * 12.5 + 50 * 50 + reading) / 1e6;
      expect(result).toMatchObject({ model: 'gpt-6-astra', usage: { cache_write_input_tokens: 200, cost_usd } });
      expect(world.model.requests[0].body.reasoning.effort).toBe('max');
    },
  );
});
