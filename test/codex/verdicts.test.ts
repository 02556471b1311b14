import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { cut, refuse, run, runScript, say } from '../support/model.js';
import { afterReading, answer, answering, finding } from '../support/reviewer.js';
import { engines, sandboxTest, setUp, titles } from '../support/setup.js';
import { codexVersions, filesUnder, filler } from '../support/world.js';

async function reviewWith(script, { codex, engine = 'auto', retries = 0 }) {
  // The exit code of each verdict is the real process's.
  const world = await setUp({ codex, commandOnly: true });
  world.configureCodex({ retries });
  world.commit({ 'app.js': 'export const one = 2;\n' });
  world.model.script = script;
  return { world, result: await world.review('--engine', engine) };
}

async function expectUnverified({ world, result }, reason, next) {
  expect(result).toMatchObject({ code: 3, verdict: 'unverified', reason, message: expect.stringMatching(next) });
  expect(world.records()).toMatchObject([{ gate: 'fail', status: 'issues_found', findings: 0, completed: false }]);
  expect((await world.status()).code).toBe(3);
}

const matrix = Object.keys(codexVersions).flatMap((codex) => engines.map((engine) => ({ codex, engine })));

describe.each(matrix)('$engine engine on the $codex Codex', (setting) => {
  // answers.test.ts takes each kind of answer to its verdict. These tests show that none is lost on its way from Codex.
  sandboxTest('passes with no findings, and reports the real token counts and the model', async () => {
    const { world, result } = await reviewWith(answering(answer()), setting);
    expect(result).toMatchObject({ code: 0, verdict: 'pass', reason: null, engine: setting.engine });
    const requests = world.model.requests.length;
    expect(result.usage).toMatchObject({ input_tokens: 1000 * requests, output_tokens: 50 * requests });
    expect(result.usage.cost_usd).toBeGreaterThan(0);
    expect(result.model).toBe(world.model.requests[0].body.model);
  });

  sandboxTest('passes: only P2 and P3, with "patch is correct"', async () => {
    const findings = [
      finding({ title: 'Minor', priority: 3 }),
      finding({ title: 'Moderate', priority: 2 }),
      finding({ title: 'Quoting', priority: 2, body: 'Not a [P1], and not P0: either.' }),
    ];
    const { result } = await reviewWith(answering(answer(findings)), setting);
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

  sandboxTest('fails: a P0 or P1 by its number or by its tag, even with "patch is correct"', async () => {
    const findings = [
      finding({ title: 'Both', line: 1 }),
      finding({ title: 'Only the number', line: 11, priority: 0, tag: '' }),
      finding({ title: 'Only the tag', line: 21, priority: null, tag: '[P1] ' }),
      finding({ title: 'A milder number', line: 31, priority: 3, tag: '[P1] ' }),
    ];
    const world = await setUp({ codex: setting.codex });
    world.commit({ 'app.js': filler(2000) });
    world.model.script = answering(answer(findings, { overall_correctness: 'patch is correct' }));
    const result = await world.review('--engine', setting.engine);
    const blocks = { state: 'open', path: 'app.js', blocking: true };
    expect(result).toMatchObject({ code: 1, verdict: 'fail' });
    expect(Object.fromEntries(result.findings.map((found) => [found.title, found]))).toMatchObject({
      Both: { ...blocks, priority: 1 },
      'Only the number': { ...blocks, priority: 0 },
      'Only the tag': { ...blocks, priority: 1 },
      'A milder number': { ...blocks, priority: 1 },
    });
  });

  sandboxTest('fails: P0: in prose', async () => {
    const { result } = await reviewWith(answering('P0: app.js:1 drops the table.'), setting);
    expect(result).toMatchObject({
      code: 1,
      verdict: 'fail',
      findings: [{ priority: 0, state: 'open', path: 'app.js' }],
    });
  });

  sandboxTest('fails: a clean interim message, then a P1', async () => {
    const script = ({ outputs, diffCommand }) =>
      outputs.length === 0 ? [say(answer()), run(diffCommand ?? 'true')] : say(answer([finding()]));
    expect((await reviewWith(script, setting)).result.code).toBe(1);
  });

  sandboxTest.each([
    ['a question', answering('I looked at half of it. Continue?'), 'no_verdict', /again/],
    ['no answer', afterReading(() => []), 'empty_output', /again/],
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
    ['401', () => refuse(401, { message: 'Bad key' }), 'auth', /codex login.*will not help/],
    ['a stream cut after a clean answer', afterReading(() => cut(say(answer()))), 'network', /may help/],
  ])('is unverified: %s', async (_, script, reason, next) => {
    await expectUnverified(await reviewWith(script, setting), reason, next);
  });
});

// Both engines report a refused request in the same event, as the 401 above shows. The words depend on the version.
describe.each(Object.keys(codexVersions))('a request that is refused, on the %s Codex', (codex) => {
  test.each([
    ['usage limit', 429, { type: 'usage_limit_reached', message: 'Limit' }, 'quota', /resets.*will not help/],
    [
      'unsupported model',
      400,
      { message: "The 'x' model is not supported when using Codex with a ChatGPT account." },
      'model_unavailable',
      /--model/,
    ],
    ['a refusal', 400, { message: 'This content was flagged for possible cybersecurity risk.' }, 'refused', /Reword/],
  ])('is unverified: %s', async (_, status, error, reason, next) => {
    await expectUnverified(await reviewWith(() => refuse(status, error), { codex }), reason, next);
  });
});

test('an inline answer does not pass when it leaves `complete` out', async () => {
  const { result } = await reviewWith(answering(answer([], { complete: undefined })), { engine: 'inline' });
  expect(result).toMatchObject({ code: 3, reason: 'no_verdict' });
});

describe('a native run', { tags: ['slow'] }, () => {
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
