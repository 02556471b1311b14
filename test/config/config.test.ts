import { expect, test } from 'vitest';
import { mergeConfig, parseConfig } from '../../lib/config/config.js';
import { price } from '../../lib/config/prices.js';
import { slugOf } from '../../lib/state/project.js';
import { setUp } from '../support/setup.js';

const parse = (text, encoding = 'utf8') => parseConfig(Buffer.from(text, encoding), 'config.toml');

test('a file reads the same with a BOM, CRLF, blank lines and other letter case', () => {
  expect(parse('\uFEFF\r\nfail_on = "p2"\r\n\r\neffort = "HIGH"\r\n')).toEqual({ fail_on: 'P2', effort: 'high' });
});

test.each([
  ['fail-on = "P2"', /config.toml: Unrecognized key: "fail-on"/],
  ['fail_on = "P9"', /fail_on "P9"/],
  ['timeout = "long"', /timeout "long"/],
  ['exclude = "dist"', /exclude "dist".*array/],
  ['exclude = [" "]', /exclude.0/],
  ['read = ["~"]', /read.0 "~"/],
  ['read = ["../sdk"]', /read.0/],
  ['\n\nbase = main', /config.toml, line 3/],
  ['[prices.mine]\ninput = 1', /prices.mine.output/],
])('%s is refused by name', (text, message) => {
  expect(() => parse(text)).toThrow(message);
});

test('UTF-16 is refused by name', () => {
  expect(() => parse('\uFEFFjobs = 2', 'utf16le')).toThrow('config.toml is not UTF-8 text');
});

test('prices add to the table, cached tokens cost less, and an unknown model has no cost', () => {
  const { prices } = mergeConfig([parse('[prices.mine]\ninput = 2\ncached = 0.5\noutput = 10')]);
  const tokens = {
    input_tokens: 1_000_000,
    cached_input_tokens: 400_000,
    cache_write_input_tokens: 0,
    output_tokens: 100_000,
  };
  expect(['mine', 'gpt-5.5', 'constructor', null].map((model) => price(tokens, model, prices).cost_usd)).toEqual([
    2.4,
    6.2,
    null,
    null,
  ]);
});

test("flags beat the default branch's file, which beats the home's, and the checkout's is only mentioned", async () => {
  const world = await setUp({ diffOnly: true, files: { '.codex-review.toml': 'fail_on = "P2"\n' } });
  world.write({
    [`${world.state}/config.toml`]: 'fail_on = "P0"\neffort = "low"\n',
    '.codex-review.toml': 'fail_on = "P0"\n',
    'a.js': 'BUG_a_P2\n',
  });
  expect(await world.review()).toMatchObject({
    code: 1,
    fail_on: 'P2',
    notes: [expect.stringContaining('differs from the one on main')],
  });
  expect(world.model.requests[0].body.reasoning.effort).toBe('low');
  expect((await world.status('--fail-on', 'P1')).code).toBe(0);
  world.write({ [`${world.state}/config.toml`]: 'jbos = 1\n' });
  expect(await world.status()).toMatchObject({
    code: 2,
    reason: 'bad_config',
    message: expect.stringContaining('jbos'),
  });
});

test.each([
  ['https://user:secret@example.com/team/shop.git/', 'team-shop'],
  ['ssh://git@example.com:22/group/sub/shop', 'sub-shop'],
  ['git@example.com:team/shop.git', 'team-shop'],
  ['https://user:secret@example.com/shop.git', 'example.com-shop'],
  [undefined, 'myshop'],
])('the slug of %s is %s', (url, slug) => {
  expect(slugOf(url, '/code/my shop/.git')).toBe(slug);
});
