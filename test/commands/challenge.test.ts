import { expect, test } from 'vitest';
import { answer, answering } from '../support/reviewer.js';
import { setUp, titles } from '../support/setup.js';

test('a challenge is advice: it exits 0, and neither satisfies nor blocks status', async () => {
  const world = await setUp();
  world.commit({ 'app.js': 'const value = BUG_race;\n' });
  const { exitCode, stdout } = await world.cli(['challenge', 'two', 'writers']);
  expect([exitCode, stdout]).toEqual([
    0,
    expect.stringMatching(/CODEX SAYS \(adversarial challenge\):.*BUG_race.*Recommendation: .* because /s),
  ]);
  expect(stdout).not.toContain('GATE');
  expect(world.model.requests[0].text).toMatch(/survive production.*two writers/s);
  expect(world.records()).toMatchObject([{ skill: 'codex-challenge', gate: null }]);
  expect((await world.status()).code).toBe(3);

  world.model.script = answering(answer());
  expect(await world.review()).toMatchObject({ code: 0, reused: false, findings: [] });
  expect(await world.status()).toMatchObject({ code: 0, notes: [expect.stringContaining('BUG_race')] });
});

test('with --gate it counts like a review, and reuses the advisory answer', async () => {
  const world = await setUp({ diffOnly: true });
  world.commit({ 'app.js': 'const value = BUG_race;\n' });
  await world.json(['challenge']);
  expect(await world.json(['challenge', '--gate'])).toMatchObject({ code: 1, reused: true });
  expect([(await world.status()).code, world.records().at(-1).skill]).toEqual([1, 'codex-review']);
  world.commit({ 'app.js': 'const value = 1;\n' });
  expect(titles(await world.json(['challenge', '--gate']), 'fixed')).toEqual(['BUG_race']);
  expect((await world.status()).code).toBe(0);
});

test('a challenge that does not complete is not exit 0', async () => {
  const world = await setUp({ diffOnly: true });
  world.commit({ 'app.js': 'two\n' });
  world.model.script = answering('Shall I go on?');
  expect(await world.json(['challenge'])).toMatchObject({ code: 3, reason: 'no_verdict' });
});
