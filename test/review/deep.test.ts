import { expect, test } from 'vitest';
import { refuse, replyTogether, say } from '../support/model.js';
import { afterReading, answer, finding, honest } from '../support/reviewer.js';
import { sandboxTest, setUp, titles } from '../support/setup.js';
import { filler } from '../support/world.js';

const nameOf = ({ diffCommand, text }) =>
  diffCommand
    ? 'native'
    : text.includes('survive production')
      ? 'challenge'
      : text.includes('what it takes away')
        ? 'callers'
        : 'review';

async function changed(files = { 'new.js': filler(3000) }) {
  const world = await setUp();
  world.commit(files);
  let seen = 0;
  /** Who was asked since the last call of this. */
  const asked = () => {
    const threads = new Map(world.model.requests.slice(seen).map((request) => [request.thread, nameOf(request)]));
    seen = world.model.requests.length;
    return [...threads.values()].sort().join(' ');
  };
  return { world, asked };
}

sandboxTest('three reviewers run at once on one copy, and their findings are joined, never voted on', async () => {
  const { world, asked } = await changed();
  const at = (title, line, priority) => finding({ path: 'new.js', title, line, priority, body: `${title}.` });
  const said = {
    native: [at('Total overflows', 10, 2)],
    review: [at('The total can overflow', 10, 3), at('Rounding loses cents', 10, 3)],
    challenge: [at('Ledger total overflows', 12, 0), at('Two writers race', 40, 1)],
  };
  replyTogether(world.model, 3, (request) => afterReading(() => say(answer(said[nameOf(request)])))(request));
  const { findings } = await world.review('--deep');
  expect([asked(), new Set(world.model.requests.map(({ cwd }) => cwd)).size]).toEqual(['challenge native review', 1]);
  expect(findings).toMatchObject([
    { priority: 0, title: 'Ledger total overflows', also: [{}, {}], seen_by: ['challenge', 'native', 'review'] },
    { priority: 1, title: 'Two writers race', blocking: true, seen_by: ['challenge'] },
    { priority: 3, title: 'Rounding loses cents', seen_by: ['review'] },
  ]);
  expect((await world.cli(['show'])).stdout).toMatch(/deep review.*seen by challenge, native, review/s);
});

sandboxTest(
  'after a plain review only the two others are paid for, and the rounds after that are ordinary',
  async () => {
    const { world, asked } = await changed({ 'new.js': filler(3000), 'bad.js': 'BUG_deep\n' });
    await world.review();
    expect(asked()).toBe('native');
    world.write({ [`${world.state}/config.toml`]: 'deep = true' });
    expect([titles(await world.review()), asked()]).toEqual([['BUG_deep'], 'challenge review']);
    expect([(await world.review()).reused, asked()]).toEqual([true, '']);
    for (const content of ['fine\n', 'finer\n']) {
      world.write({ 'bad.js': content });
      expect([await world.review(), asked()]).toMatchObject([{ code: 0, incremental: true }, 'review']);
    }
    expect([(await world.review()).reused, asked()]).toEqual([true, '']);
  },
);

test('where native cannot take the change, a third angle of our own does', async () => {
  const { world, asked } = await changed();
  expect([(await world.review('--deep', 'a focus')).code, asked()]).toEqual([0, 'callers challenge review']);
  expect([(await world.review('--deep')).reused, asked()]).toEqual([true, '']);
});

sandboxTest.each(['native', 'challenge'])(
  'if %s fails, the run is unverified and the next asks only that one',
  async (failing) => {
    const { world, asked } = await changed({ 'new.js': 'BUG_advice_P3\n' });
    world.model.script = (request) =>
      nameOf(request) === failing ? refuse(400, { message: 'Broken' }) : honest(request);
    expect([(await world.review('--deep')).code, (await world.status()).code, asked()]).toEqual([
      3,
      3,
      'challenge native review',
    ]);
    world.model.script = honest;
    expect([await world.review('--deep'), asked()]).toMatchObject([{ code: 0, findings: [{}] }, failing]);
  },
);
