import { describe, expect, test } from 'vitest';
import { parseAnswer } from '../../lib/codex/answers.js';
import { judge } from '../../lib/gate/judge.js';
import { answer, answering, finding } from '../support/reviewer.js';
import { engines, sandboxTest, setUp } from '../support/setup.js';

const clean = JSON.stringify(answer());
const faulty = JSON.stringify(answer([finding({ body: 'It strips </think> and { from the text.' })]), null, 2);
const read = (message) => {
  const { form, reports } = parseAnswer(message, 'inline');
  return [form, reports.length];
};

test.each([
  ['after a think block', (json) => `<think>Let me see {"a": 1</think>\n${json}`],
  [
    'after a draft in a think block',
    (json) => `<think>${JSON.stringify(answer([finding(), finding()]))}</think>${json}`,
  ],
  ['after two blocks', (json) => `<Thinking>${clean}</Thinking>\n<analysis>Hm</analysis>\n\`\`\`json\n${json}\n\`\`\``],
  ['after a block whose opening tag is lost', (json) => `Hm. ${clean}\n</think>\n\n${json}`],
  [
    'in a fence, with a greeting',
    (json) =>
      `Here is my review of \`if (a) { b }\`:\r\n\`\`\`JSON\r\n${json}\r\n\`\`\`\r\nLet me know if you want more.`,
  ],
  ['in a fence, with a sign-off', (json) => `\`\`\`JSON\n${json}\n\`\`\`\nThat is all.`],
  ['before several sign-offs', (json) => `~~~\n${json}\n~~~\n\n---\n**That’s it!** Review complete. Thanks 👍`],
  ['before a closing line', (json) => `${json}\nThis concludes my review.`],
  ['after a few words', (json) => `I read the diff. ${json}`],
  ['after finding nothing', (json) => `I could not find any defects. ${json}`],
  ['after naming what was read', (json) => `I checked the template rendering and the example app. ${json}`],
  ['in a tag', (json) => `<answer>${json}</answer>`],
])('an answer is read %s', (_, wrap) => {
  expect([read(wrap(clean)), read(wrap(faulty))]).toEqual([
    ['structured', 0],
    ['structured', 1],
  ]);
});

test.each([
  ['only thinking', `<think>${clean}</think>`, ['empty', 0]],
  ['thinking that never ends', `<think>${clean}`, ['empty', 0]],
  ['thinking, then prose', `<think>${clean}</think>I need more time.`, ['prose', 0]],
  ['a draft by its own word', `A first draft:\n${clean}`, ['prose', 0]],
  ['an excuse in a sign-off', `${clean}\nLet me know when you can resend the diff, as it is empty.`, ['prose', 0]],
  ['a review that was not made', `I did not review the change. The format is:\n${clean}`, ['prose', 0]],
  ['a warning before a clean answer', `Critical: f.js leaks the password.\n${clean}`, ['prose', 0]],
  ['second thoughts', `${clean}\nWait, the caller passes null.`, ['prose', 0]],
  ['a sign-off, then a defect', `${clean}\nThat is all. The caller passes null.`, ['prose', 0]],
  ['a sign-off that is denied', `${clean}\nThat is not all.`, ['prose', 0]],
  ['a finding inside a sign-off', `${clean}\nLet me know about [P1] the dropped table`, ['prose', 1]],
  ['a draft, then a torn answer', `${clean}\n${faulty.slice(0, 200)}`, ['prose', 1]],
  ['a draft, then the answer', `${clean}\nOn a closer look:\n${faulty}`, ['structured', 1]],
  ['an answer, then a clean one', `${faulty}\n${clean}`, ['prose', 1]],
  ['a finding beside a clean answer', `[P1] app.js:1 drops the table.\n${clean}`, ['prose', 1]],
])('a draft is not taken for the answer: %s', (_, message, expected) => {
  expect(read(message)).toEqual(expected);
});

test('one malformed entry does not discard the others', () => {
  const prior_findings = [
    { id: 'f1', state: 'Fixed' },
    { id: 'f2', state: 'partly' },
    null,
    { id: 'f3', state: 'open', note: 7 },
  ];
  const parsed = parseAnswer(
    JSON.stringify(answer([finding()], { findings: [null, finding()], prior_findings })),
    'inline',
  );
  expect(parsed.judgements.map(({ id, state }) => `${id} ${state}`)).toEqual(['f1 fixed', 'f3 open']);
  expect(parsed.reports.map(({ priority }) => priority)).toEqual([null, 1]);
});

/** What the default gate makes of a run that read the whole change and ended with this message. */
function verdictOn(content, engine) {
  const parsed = parseAnswer(typeof content === 'string' ? content : JSON.stringify(content), engine);
  const findings = parsed.reports.map((report) => ({ ...report, id: 'f1', state: 'open' }));
  const verdict = judge({
    attempts: [{ failure: null, answer: parsed, earlier: [] }],
    findings,
    threshold: 'auto',
    coverage: { omitted: 0, wasAnyReviewed: true },
    moved: [],
  });
  return { ...verdict, findings };
}

describe.each(engines)('an answer of the %s engine', (engine) => {
  const correct = { overall_correctness: 'patch is correct' };

  test.each([
    ['no findings', answer()],
    ['only P3', answer([finding({ priority: 3 })], correct)],
    ['only P2, with "patch is correct"', answer([finding({ priority: 2 })], correct)],
    ['a P2 whose body quotes [P1]', answer([finding({ priority: 2, body: 'Not a [P1], and not P0: either.' })])],
  ])('passes: %s', (_, content) => {
    expect(verdictOn(content, engine)).toMatchObject({ verdict: 'pass', reason: null });
  });

  test.each([
    ['a P1', answer([finding()]), 1],
    ['priority 0 with no tag', answer([finding({ priority: 0, tag: '' })]), 0],
    ['[P1] with priority null', answer([finding({ priority: null, tag: '[P1] ' })]), 1],
    ['[P1] with priority 3 and "patch is correct"', answer([finding({ priority: 3, tag: '[P1] ' })], correct), 1],
    ['P0: in prose', 'P0: app.js:1 drops the table.', 0],
  ])('fails: %s', (_, content, priority) => {
    expect(verdictOn(content, engine)).toMatchObject({ verdict: 'fail', findings: [{ priority, path: 'app.js' }] });
  });

  test.each([
    ['a question', 'I looked at half of it. Continue?', /again/],
    ['prose with a P2', 'I could not read the change. [P2] Try again.', /again/],
    ['"patch is incorrect" with no finding', answer([], { overall_correctness: 'patch is incorrect' }), /no finding/],
    ['a finding with no priority', answer([finding({ priority: null, tag: '' })]), /no priority/],
  ])('is unverified: %s', (_, content, next) => {
    expect(verdictOn(content, engine)).toMatchObject({
      verdict: 'unverified',
      reason: 'no_verdict',
      message: expect.stringMatching(next),
    });
  });
});

test.each([
  ['says that it is incomplete', answer([], { complete: false })],
  ['leaves `complete` out', answer([], { complete: undefined })],
  ['is wrapped in an apology', `I could not read it, but: ${clean}`],
])('an inline answer does not pass when it %s', (_, content) => {
  expect(verdictOn(content, 'inline')).toMatchObject({ verdict: 'unverified', reason: 'no_verdict' });
});

describe.each(engines)('on the %s engine', (engine) => {
  sandboxTest.each([
    [`<think>${faulty.replace('</think>', '')}</think>${clean}`, 0],
    [`<think>${clean}</think>${faulty}`, 1],
    [`<think>${clean}</think>I am not done.`, 3],
  ])('the answer counts, and the thinking does not (%#)', async (message, code) => {
    const world = await setUp();
    world.commit({ 'app.js': 'two\n' });
    world.model.script = answering(message);
    expect((await world.review('--engine', engine)).code).toBe(code);
  });
});

test('the prompt names every field of the answer, for gateways that drop the schema', async () => {
  const world = await setUp();
  world.commit({ 'app.js': 'two\n' });
  await world.review('--engine', 'inline');
  const { text, ...rest } = world.model.requests[0].body;
  const fields = JSON.stringify(text.format.schema)
    .match(/(?<="required":\[)[^\]]+/g)
    .join()
    .match(/\w+/g);
  expect(fields.filter((field) => !JSON.stringify(rest).includes(`\\"${field}\\":`))).toEqual([]);
  expect(fields.length).toBeGreaterThan(15);
});
