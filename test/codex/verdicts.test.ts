import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { cut, refuse, run, runScript, say } from '../support/model.js';
import { afterReading, answer, answering, finding } from '../support/reviewer.js';
import { engines, sandboxTest, setUp, titles } from '../support/setup.js';
import { codexVersions, filesUnder } from '../support/world.js';

async function reviewWith(script, { codex, engine = 'auto', retries = 0 }) {
  const world = await setUp({ codex });
  world.configureCodex({ retries });
  world.commit({ 'app.js': 'export const one = 2;\n' });
  world.model.script = script;
  return { world, result: await world.review('--engine', engine) };
}

const matrix = Object.keys(codexVersions).flatMap((codex) => engines.map((engine) => ({ codex, engine })));

describe.each(matrix)('$engine engine on the $codex Codex', (setting) => {
  sandboxTest.each([
    ['no findings', answer()],
    ['only P3', answer([finding({ priority: 3 })], { overall_correctness: 'patch is correct' })],
    ['only P2, with "patch is correct"', answer([finding({ priority: 2 })])],
    ['a P2 whose body quotes [P1]', answer([finding({ priority: 2, body: 'Not a [P1], and not P0: either.' })])],
  ])('passes: %s', async (_, content) => {
    const { result } = await reviewWith(answering(content), setting);
    expect(result).toMatchObject({ code: 0, verdict: 'pass', reason: null, engine: setting.engine });
  });

  sandboxTest('passes: a dropped stream that recovers', async () => {
    let drops = 0;
    const { result } = await reviewWith(
      afterReading(() => (drops++ === 0 ? cut() : say(answer()))),
      { ...setting, retries: 2 },
    );
    expect([drops, result.code]).toEqual([2, 0]);
  });

  sandboxTest.each([
    ['a P1', answer([finding()]), 1],
    ['priority 0 with no tag', answer([finding({ priority: 0, tag: '' })]), 0],
    ['[P1] with priority null', answer([finding({ priority: null, tag: '[P1] ' })]), 1],
    [
      '[P1] with priority 3 and "patch is correct"',
      answer([finding({ priority: 3, tag: '[P1] ' })], { overall_correctness: 'patch is correct' }),
      1,
    ],
    ['P0: in prose', 'P0: app.js:1 drops the table.', 0],
  ])('fails: %s', async (_, content, priority) => {
    const { result } = await reviewWith(answering(content), setting);
    expect(result).toMatchObject({ code: 1, verdict: 'fail', findings: [{ priority, state: 'open', path: 'app.js' }] });
  });

  sandboxTest('fails: a clean interim message, then a P1', async () => {
    const script = ({ outputs, diffCommand }) =>
      outputs.length === 0 ? [say(answer()), run(diffCommand ?? 'true')] : say(answer([finding()]));
    expect((await reviewWith(script, setting)).result.code).toBe(1);
  });

  const failure = (status, error) => () => refuse(status, error);
  sandboxTest.each([
    ['a question', answering('I looked at half of it. Continue?'), 'no_verdict', /again/],
    ['prose with a P2', answering('I could not read the change. [P2] Try again.'), 'no_verdict', /again/],
    ['no answer', afterReading(() => []), 'empty_output', /again/],
    [
      '"patch is incorrect" with no finding',
      answering(answer([], { overall_correctness: 'patch is incorrect' })),
      'no_verdict',
      /no finding/,
    ],
    [
      'a finding with no priority',
      answering(answer([finding({ priority: null, tag: '' })])),
      'no_verdict',
      /no priority/,
    ],
    [
      'a clean interim message, then silence',
      ({ outputs, diffCommand }) => (outputs.length === 0 ? [say(answer()), run(diffCommand ?? 'true')] : []),
      'empty_output',
      /again/,
    ],
    ['401', failure(401, { message: 'Bad key' }), 'auth', /codex login.*will not help/],
    ['usage limit', failure(429, { type: 'usage_limit_reached', message: 'Limit' }), 'quota', /resets.*will not help/],
    [
      'unsupported model',
      failure(400, { message: "The 'x' model is not supported when using Codex with a ChatGPT account." }),
      'model_unavailable',
      /--model/,
    ],
    [
      'a refusal',
      failure(400, { message: 'This content was flagged for possible cybersecurity risk.' }),
      'refused',
      /Reword/,
    ],
    ['a stream cut after a clean answer', afterReading(() => cut(say(answer()))), 'network', /may help/],
  ])('is unverified: %s', async (_, script, reason, next) => {
    const { world, result } = await reviewWith(script, setting);
    expect(result).toMatchObject({ code: 3, verdict: 'unverified', reason, message: expect.stringMatching(next) });
    expect(world.records()).toMatchObject([{ gate: 'fail', status: 'issues_found', findings: 0, completed: false }]);
    expect((await world.status()).code).toBe(3);
  });

  sandboxTest('reports the real token counts and the model', async () => {
    const { world, result } = await reviewWith(answering(answer()), setting);
    const requests = world.model.requests.length;
    expect(result.usage).toMatchObject({ input_tokens: 1000 * requests, output_tokens: 50 * requests });
    expect(result.usage.cost_usd).toBeGreaterThan(0);
    expect(result.model).toBe(world.model.requests[0].body.model);
  });
});

describe('an inline answer', () => {
  test.each([
    ['says that it is incomplete', answer([], { complete: false })],
    ['leaves `complete` out', answer([], { complete: undefined })],
    ['is wrapped in an apology', `I could not read it, but: ${JSON.stringify(answer())}`],
  ])('does not pass when it %s', async (_, content) => {
    expect((await reviewWith(answering(content), { engine: 'inline' })).result).toMatchObject({
      code: 3,
      reason: 'no_verdict',
    });
  });
});

describe('a native run', () => {
  sandboxTest.each([
    ['never looks at the change', () => say(answer())],
    [
      'looks only at the file names',
      ({ outputs, diffCommand }) =>
        diffCommand && outputs.length === 0 ? run(`${diffCommand} --stat`) : say(answer()),
    ],
    [
      'has its output cut short',
      ({ outputs, diffCommand }) =>
        diffCommand && outputs.length === 0 ? run(diffCommand, { max_output_tokens: 10 }) : say(answer()),
    ],
  ])('that %s is replaced under auto, and unverified when forced', async (_, script) => {
    expect((await reviewWith(script, { engine: 'native' })).result).toMatchObject({ code: 3, reason: 'not_covered' });
    const { world, result } = await reviewWith(script, {});
    expect(result).toMatchObject({ code: 0, engine: 'inline' });
    expect(world.model.requests.at(-1).prompt).toContain('1 +export const one = 2;');
  });

  const printed = [
    ['text(result.output)', 0],
    ['text(result)', 0],
    ['text(JSON.stringify({ diff: result }, null, 2))', 0],
    ['text(result.exit_code)', 3],
  ];
  sandboxTest.each(Object.keys(codexVersions).flatMap((codex) => printed.map((row) => [codex, ...row])))(
    'on the %s Codex counts what a script prints, not what it runs: %s',
    async (codex, print, code) => {
      const script = ({ outputs, diffCommand }) =>
        outputs.length === 0
          ? runScript(`const result = await tools.exec_command({ cmd: '${diffCommand}' }); ${print}`)
          : say(answer());
      expect((await reviewWith(script, { codex, engine: 'native' })).result.code).toBe(code);
    },
  );

  sandboxTest('that is replaced keeps its blocking finding', async () => {
    const { result } = await reviewWith(
      ({ diffCommand }) => say(diffCommand ? answer([finding({ title: 'Native' })]) : answer()),
      {},
    );
    expect([result.code, result.engine, titles(result)]).toEqual([1, 'inline', ['Native']]);
  });

  sandboxTest('is not replaced after a failed login', async () => {
    const { world } = await reviewWith(() => refuse(401, { message: 'Bad key' }), {});
    expect(world.model.requests.filter(({ hasSchema }) => hasSchema)).toEqual([]);
  });

  sandboxTest.each([
    ['a tagged list', answer([finding({ priority: 3 })]), 0, 'native'],
    [
      'a P2, which may block',
      answer([finding({ priority: 2 })], { overall_correctness: 'patch is incorrect' }),
      1,
      'inline',
    ],
    ['a P1', answer([finding()]), 1, 'native'],
    ['bare prose', answer(), 0, 'inline'],
    ['an item with no tag', answer([finding({ priority: 0, tag: '' })]), 1, 'inline'],
  ])("survives the loss of Codex's record: %s", async (_, content, code, engine) => {
    const world = await setUp();
    world.commit({ 'app.js': 'export const one = 2;\n' });
    world.model.script = afterReading(() => {
      for (const file of filesUnder(join(world.env.CODEX_HOME, 'sessions'))) rmSync(file);
      return say(content);
    });
    expect(await world.review()).toMatchObject({ code, engine });
  });

  sandboxTest('takes the model and the effort, whatever review_model says', async () => {
    const world = await setUp();
    world.configureCodex({ top: 'review_model = "other"' });
    world.commit({ 'app.js': 'changed\n' });
    const result = await world.review('-m', 'gpt-5.5', '--xhigh');
    expect([result.engine, result.code]).toEqual(['native', 0]);
    expect(world.model.requests[0].body).toMatchObject({ model: 'gpt-5.5', reasoning: { effort: 'xhigh' } });
  });
});
