import { expect, test } from 'vitest';
import { findings } from '../../lib/index.js';
import { say } from '../support/model.js';
import { answer, answering, finding } from '../support/reviewer.js';
import { setUp, token } from '../support/setup.js';
import { filler } from '../support/world.js';

async function failing() {
  const world = await setUp({ diffOnly: true, files: { 'app.js': 'removed();\n' } });
  world.addRemote();
  world.commit({ 'app.js': `login('${token}');\nuse(BUG_first);\nafter();\n\n\n\n\n\n\n\nuse(BUG_second);\n` });
  const result = await world.review();
  return { world, ids: result.findings.map(({ id }) => id), result };
}

test('findings lists what is open with its masked lines, here and on every branch, and calls no model', async () => {
  const { world, ids } = await failing();
  const excerpt = { start: 1, lines: ["login('[masked github secret]');", 'use(BUG_first);', 'after();'] };
  expect(await findings(world.context)).toMatchObject({
    verdict: 'done',
    findings: [{ id: ids[0], blocking: true, excerpt }, {}],
  });
  expect(await world.cli(['findings'])).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/> 2 │ use\(BUG_first\);.*2 findings are open/s),
  });

  world.git('checkout', '-qb', 'other', 'main');
  expect(await world.json(['findings'])).toMatchObject({ code: 0, findings: [] });
  world.write({ 'b.js': 'BUG_advice\n' });
  await world.json(['challenge']);
  const { branches } = await world.json(['findings', '--all']);
  expect(branches).toMatchObject([
    { branch: 'feature', findings: [{ excerpt }, {}] },
    { branch: 'other', findings: [{ title: 'BUG_advice', blocking: false }] },
  ]);
  expect(world.model.calls).toBe(2);
});

test('any unique start of an id will do, dismiss takes several, and --undo travels through sync', async () => {
  const { world, ids, result } = await failing();
  expect((await world.cli(['show'])).stdout.match(/dismiss/g)).toHaveLength(1);
  expect((await world.json(['show', result.id.slice(0, 8)])).id).toBe(result.id);
  for (const wrong of [['f'], [ids[0], 'f0000000000']])
    expect((await world.json(['dismiss', ...wrong, '--reason', 'No'])).code).toBe(2);
  expect([
    (await world.json(['dismiss', ids[0], '--undo'])).code,
    (await world.status()).findings.filter(({ blocking }) => blocking).length,
  ]).toEqual([2, 2]);

  await world.cli(['dismiss', ...ids.map((id) => id.slice(0, 7).toUpperCase()), '--reason', 'Constants']);
  world.git('push', '-q', 'origin', 'feature');
  const other = world.clone('other', '--branch', 'feature');
  for (const checkout of [world, other]) await checkout.cli(['sync']);
  expect((await other.status()).code).toBe(0);
  await other.cli(['dismiss', ids[1], '--undo']);
  for (const checkout of [other, world]) await checkout.cli(['sync']);
  expect(await world.status()).toMatchObject({ code: 1, findings: [{ state: 'dismissed' }, { state: 'open' }] });

  world.commit({ 'app.js': 'fine();\n' });
  await world.review();
  const shown = await world.json(['show', ids[1].slice(0, 8)]);
  expect([shown.findings[0].state, ...shown.history.map(({ event }) => event)]).toEqual([
    'fixed',
    'reported',
    'dismissed',
    'undismissed',
    'fixed',
  ]);
  expect((await world.cli(['show', ids[1]])).stdout).toMatch(
    /use\(BUG_second\).*It breaks.*History.*Test <test@example.com>: Constants/s,
  );
});

test('a consult that names a finding is given it and its hunk, and never moves the gate', async () => {
  const { world, ids } = await failing();
  world.model.script = () => say(answer([], { prior_findings: [{ id: ids[0], state: 'fixed' }] }));
  expect((await world.json(['consult', `Is ${ids[0]} real, or a facade?`])).code).toBe(0);
  const { prompt } = world.model.requests.at(-1);
  expect(prompt).toMatch(/"title":"BUG_first".*-removed\(\);.*2 \+use\(BUG_first\)/s);
  expect([prompt.includes(token), (await world.status()).findings.map(({ state }) => state)]).toEqual([
    false,
    ['open', 'open'],
  ]);
});

test('a place that is plainly off is mended', async () => {
  const world = await setUp({ diffOnly: true });
  world.write({ 'src/deep/a.js': filler(360) });
  world.model.script = answering(
    answer([
      finding({ title: 'Past the end, with a quote', path: 'src/deep/a.js', line: 900, body: 'See `value0_3 =`.' }),
      finding({ title: 'Beyond the last line', path: 'src/deep/a.js', line: 900 }),
      finding({ title: 'Without its folders', path: 'A.js', line: 2 }),
      finding({ title: 'A file that should be there', path: 'src/missing.js', line: 2 }),
    ]),
  );
  const { findings } = await world.review();
  expect(Object.fromEntries(findings.map(({ title, path, line_start }) => [title, `${path}:${line_start}`]))).toEqual({
    'Past the end, with a quote': 'src/deep/a.js:4',
    'Beyond the last line': 'src/deep/a.js:8',
    'Without its folders': 'src/deep/a.js:2',
    'A file that should be there': 'src/missing.js:2',
  });
});

test("findings --all does not mark a challenge's advice as blocking", async () => {
  const world = await setUp({ diffOnly: true });
  world.commit({ 'gated.js': 'BUG_gated\n' });
  await world.review();
  world.git('checkout', '-qb', 'advised', 'main');
  world.commit({ 'advised.js': 'BUG_advice\n' });
  await world.json(['challenge']);
  expect((await world.json(['findings', '--all'])).findings).toMatchObject([
    { title: 'BUG_advice', blocking: false },
    { title: 'BUG_gated', blocking: true },
  ]);
});
