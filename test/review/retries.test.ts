import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { refuse, run, say, stall } from '../support/model.js';
import { answer, diffIn, honest } from '../support/reviewer.js';
import { engines, sandboxTest, setUp, titles } from '../support/setup.js';
import { codexVersions, filler } from '../support/world.js';

const overflow = {
  items: [],
  ending: {
    type: 'response.failed',
    response: { id: 'r', error: { code: 'context_length_exceeded', message: 'Too long' } },
  },
};
const busy = refuse(429, { message: 'Rate limit reached' });
const defectsIn = (request) => diffIn(request).match(/BUG_\w+/g) ?? [];

async function withFiles(count, bytes, codex) {
  const world = await setUp({ codex });
  const names = Array.from({ length: count }, (_, index) => `BUG_f${index}`);
  world.commit(Object.fromEntries(names.map((name, index) => [`f${index}.js`, `${filler(bytes, index)}${name}\n`])));
  return { world, names };
}

test('with a provider that serves two requests at once, five parts pass in one run', { tags: ['slow'] }, async () => {
  const { world, names } = await withFiles(5, 45_000);
  let serving = 0;
  world.model.script = async (request) => {
    if (serving >= 2) return busy;
    serving++;
    await sleep(1500);
    serving--;
    return honest(request);
  };
  const result = await world.review();
  expect([result.verdict, titles(result), world.model.calls > 5]).toEqual(['fail', names, true]);
});

async function expectTriedAgain(reply) {
  const world = await setUp();
  world.write({ 'app.js': 'two\n' });
  world.model.script = (request) => (world.model.calls % 2 === 1 ? reply : honest(request));
  expect([await world.review(), await world.json(['consult', 'Why?'])]).toMatchObject([
    { code: 0, engine: 'native' },
    { code: 0 },
  ]);
}

sandboxTest('a 429 is tried again, in a native review and in a consult', () => expectTriedAgain(busy));

sandboxTest.each([
  ['a model at capacity', refuse(503, { code: 'server_is_overloaded' })],
  [
    'a lost race for the login',
    refuse(400, { message: 'Your access token could not be refreshed because your refresh token was already used.' }),
  ],
])('%s is tried again, in a native review and in a consult', { tags: ['slow'] }, (_, reply) => expectTriedAgain(reply));

test('a provider that stays busy is named as that, before the deadline', { tags: ['slow'] }, async () => {
  const { world } = await withFiles(1, 100);
  world.model.script = () => busy;
  expect(await world.review('--timeout', '6')).toMatchObject({
    code: 3,
    reason: 'rate_limited',
    message: expect.stringContaining('may help'),
  });
});

describe.each(Object.keys(codexVersions).flatMap((codex) => engines.map((engine) => ({ codex, engine }))))(
  '$engine run on the $codex Codex',
  ({ codex, engine }) => {
    const args = engine === 'inline' ? ['--engine', 'inline'] : [];

    test('a compacted conversation does not count: its part is halved and asked again', async () => {
      const { world, names } = await withFiles(2, 3000, codex);
      world.configureCodex({ top: 'model_auto_compact_token_limit = 50000' });
      world.model.script = (request) => {
        if (world.model.calls > 1) return honest(request);
        // The first conversation fills up with its first command, and ends with a clean answer.
        const usage = { input_tokens: 90_000, total_tokens: 90_050 };
        return world.model.requests.length === 1
          ? { items: [run(request.diffCommand ?? 'true')], usage }
          : say(answer());
      };
      expect(titles(await world.review(...args))).toEqual(names);
      expect(world.model.requests.slice(-2).map(defectsIn).sort()).toEqual(names.map((name) => [name]));
    });

    test('a part that overflows is halved until it fits', async () => {
      const { world, names } = await withFiles(1, 24_000, codex);
      world.model.script = (request) =>
        request.diffCommand || diffIn(request).length > 9000 ? overflow : honest(request);
      const result = await world.review(...args);
      expect([result.verdict, titles(result)]).toEqual(['fail', names]);
    });
  },
);

test('what never fits is not verified, after a bounded number of calls', async () => {
  const { world } = await withFiles(2, 100);
  world.model.script = () => overflow;
  expect([(await world.review()).reason, world.model.calls]).toEqual(['context_overflow', 5]);
});

test.each(engines)('a %s run that timed out is sent in halves the next time', { tags: ['slow'] }, async (engine) => {
  const { world, names } = await withFiles(2, 3000);
  const args = engine === 'inline' ? ['--engine', 'inline'] : [];
  world.model.script = (request) => (request.diffCommand || defectsIn(request).length > 1 ? stall() : honest(request));
  expect((await world.review('--timeout', '5', ...args)).code).toBe(124);
  expect([titles(await world.review(...args)), world.model.calls]).toEqual([names, 3]);
});
