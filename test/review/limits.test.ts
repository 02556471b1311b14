import { expect, test } from 'vitest';
import { setUp } from '../support/setup.js';
import { filler } from '../support/world.js';

test('a run that is estimated above the limit calls no model, and what is on record stays free', async () => {
  const world = await setUp({ diffOnly: true, files: { '.codex-review.toml': 'max_cost = 50\n' } });
  world.write({ 'a.js': 'fine\n', [`${world.state}/config.toml`]: 'max_cost = 0.01\n' });
  for (const args of [['review'], ['challenge'], ['consult', 'Why?'], ['review', '--model', 'unpriced']])
    expect(await world.json(args)).toMatchObject({
      code: 3,
      reason: 'over_budget',
      message: expect.stringContaining('$0.01'),
    });
  expect(world.model.calls).toBe(0);
  expect([(await world.review('--max-cost', '5')).code, (await world.review('--max-cost', '0')).code]).toEqual([0, 0]);
  expect((await world.review('--max-cost', '$1')).reason).toBe('usage');
});

test("a large run shows the dry run's estimate before it calls the model, and a small one does not", async () => {
  const world = await setUp({ diffOnly: true });
  world.write({ 'a.js': 'fine\n' });
  expect((await world.cli(['review'])).stderr).not.toContain('estimated');
  world.write({ 'large.js': filler(130_000) });
  const { preview } = await world.review('--dry-run');
  expect((await world.cli(['review'])).stderr.split('\n')[0]).toContain(
    `estimated cost: $${preview.estimated_cost_usd.toFixed(2)}`,
  );
});

test('a stacked branch is told of its nearest parent, and not of its own pushed commits', async () => {
  const world = await setUp({ diffOnly: true });
  world.addRemote();
  const notes = async (...flags) => (await world.review('--dry-run', ...flags)).notes;
  world.commit({ 'a.js': '1\n' });
  world.git('push', '-q', 'origin', 'feature');
  world.commit({ 'a.js': '2\n' });
  expect(await notes()).toEqual([]);
  for (const name of ['middle', 'top']) {
    world.git('checkout', '-qb', name);
    world.commit({ [`${name}.js`]: '1\n' });
  }
  expect([await notes(), await notes('--base', 'main')]).toEqual([[expect.stringContaining('--base middle')], []]);
});

test('from the fourth failed round on, the report counts them and names the ways out', async () => {
  const world = await setUp({ diffOnly: true });
  const notes = [];
  for (let round = 1; round <= 4; round++) {
    world.write({ 'a.js': `call(BUG_${round});\n` });
    notes.push((await world.review()).notes.join());
    await world.review();
  }
  expect(notes).toEqual(['', '', '', expect.stringMatching(/round 4.*fix.*dismiss/)]);
  expect((await world.review()).notes).toEqual([notes[3]]);
});

test.each([
  ['notes.txt', 'fine\n', 0],
  ['scratch.js', 'fine\n', 0],
  ['tmp/try it.py', 'fine\n', 0],
  ['scratch.js', "import './scratch';\n", 3],
  ['tmp/index.js', "import './tmp';\n", 3],
  ['words.txt', "read('words.txt');\n", 3],
  ['requirements-dev.txt', 'fine\n', 3],
  ['server/debug.go', 'dumpState();\n', 3],
  ['app/notes/page.tsx', 'fine\n', 3],
  ['patches/left-pad.patch', 'fine\n', 3],
  ['todo.go', 'var x = Todo{}\n', 3],
  ['middleware.ts', 'fine\n', 3],
])('after a review with the untracked %s, a commit of %j has the status %i', async (path, code, expected) => {
  const world = await setUp({ diffOnly: true });
  world.commit({ 'a.js': code });
  world.write({ [path]: 'something\n' });
  await world.review();
  expect((await world.status('--head', 'HEAD')).code).toBe(expected);
});

test('a finding in a scratch file does not count against the commit', async () => {
  const world = await setUp({ diffOnly: true });
  world.commit({ 'a.js': 'fine\n' });
  world.write({ 'scratch.js': 'attempt(BUG_scratch);\n' });
  expect([(await world.review()).code, (await world.status('--head', 'HEAD')).code]).toEqual([1, 0]);
});
