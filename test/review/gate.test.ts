import { describe, expect, test } from 'vitest';
import { say } from '../support/model.js';
import { answer, answering, finding } from '../support/reviewer.js';
import { engines, sandboxTest, setUp, titles } from '../support/setup.js';

const incorrect = { overall_correctness: 'patch is incorrect' };

async function reviewed(content, ...args) {
  // Only a test that names an engine is about how the reviewer is run.
  const world = await setUp({ diffOnly: !args.includes('--engine') });
  world.commit({ 'app.js': 'export const one = 2;\n' });
  world.model.script = answering(content);
  return { world, result: await world.review(...args) };
}

describe.each(engines)('%s engine on the default gate', (engine) => {
  sandboxTest.each([
    ['a P2 in an incorrect patch blocks', 2, incorrect, true],
    ['a P2 in a correct patch is advice', 2, {}, false],
    ['a P3 in an incorrect patch is advice', 3, incorrect, false],
    ['a P1 in a correct patch blocks', 1, { overall_correctness: 'patch is correct' }, true],
  ])('%s', async (_, priority, verdict, blocking) => {
    const { world, result } = await reviewed(answer([finding({ priority })], verdict), '--engine', engine);
    for (const said of [result, await world.status(), await world.review(), await world.json(['show'])]) {
      expect(said).toMatchObject({ code: Number(blocking), fail_on: 'auto', findings: [{ blocking }] });
      expect(said.recommendation.startsWith('Ship')).toBe(!blocking && verdict !== incorrect);
    }
  });
});

test('every format and the Stop hook agree that a P2 blocks, and the report says why', async () => {
  const { world } = await reviewed(answer([finding({ priority: 2 })], incorrect));
  const report = async (format) => (await world.cli(['status', '--format', format])).stdout;
  for (const format of ['text', 'markdown', 'html'])
    expect(await report(format)).toContain('blocking because Codex calls the patch incorrect');
  expect(await report('github')).toMatch(/^::error file=app.js/);
  expect(JSON.parse(await report('sarif')).runs[0].results).toMatchObject([{ level: 'error' }]);
  expect(JSON.parse(await report('gitlab'))).toMatchObject([{ severity: 'critical' }]);
  expect(JSON.parse((await world.cli(['hook', 'stop'], { input: '{}' })).stdout).decision).toBe('block');
});

test('P0 to P3 go by the priority alone, and still do not say "Ship" over an objection', async () => {
  const { world, result } = await reviewed(answer([finding({ priority: 2 })], incorrect), '--fail-on', 'P1');
  expect(result).toMatchObject({ code: 0, recommendation: expect.stringMatching(/^Look into.*incorrect/) });
  expect([(await world.status('--fail-on', 'AUTO')).code, (await world.status('--fail-on', 'p1')).code]).toEqual([
    1, 0,
  ]);
});

test('a P2 that was advice blocks once an answer calls the patch incorrect over it', async () => {
  const { world } = await reviewed(answer([finding({ priority: 2 })]));
  world.model.script = answering(answer([finding({ priority: 2 })], incorrect));
  expect([(await world.review('--full')).code, (await world.status()).code]).toEqual([1, 1]);
});

sandboxTest('a native run that is replaced keeps all of its findings', async () => {
  const { world } = await reviewed('Go on?', '--engine', 'auto');
  const found = [2, 3].map((priority) => finding({ title: `Native ${priority}`, priority }));
  world.model.script = ({ diffCommand }) => say(diffCommand ? answer(found, incorrect) : answer());
  const result = await world.review();
  expect([result.code, result.engine, titles(result)]).toEqual([1, 'inline', ['Native 2', 'Native 3']]);
});
