import { chmodSync } from 'node:fs';
import { expect, test } from 'vitest';
import { say } from '../support/model.js';
import { afterReading, answer, finding, honest } from '../support/reviewer.js';
import { sharedRef, team } from '../support/team.js';
import { checkoutAt } from '../support/world.js';

const idsOf = (checkout) =>
  checkout
    .records()
    .map(({ review }) => review.id)
    .sort();

test('another machine gets the verdict and the dismissal, and none of the private text', async () => {
  const { world, shared } = await team({ diffOnly: false });
  world.commit({ 'app.js': 'SOURCE-CANARY\n' });
  const found = finding({
    title: `Bad value in ${world.root}/app.js and ${world.home}/x`,
    path: `${world.root}/app.js`,
  });
  world.model.script = afterReading(() => say(answer([found], { overall_explanation: 'WORDS-CANARY' })));
  const { findings } = await world.review('FOCUS-CANARY');
  await world.json(['consult', 'CONSULT-CANARY']);
  await world.json(['challenge']);
  await world.json(['review', '--full'], { env: { CODEX_REVIEW_CODEX: `${world.dir}/missing` } });
  world.git('push', '-q', 'origin', 'feature');
  const refsBefore = world.git('for-each-ref');
  expect(await world.json(['sync'])).toMatchObject({ code: 0, sent: 2, received: 0 });
  expect(world.git('for-each-ref')).toBe(refsBefore);
  expect(shared()).not.toMatch(new RegExp(`CANARY|${world.dir}`));

  const ci = world.clone('ci', '--branch', 'feature');
  expect((await ci.status()).code).toBe(3);
  expect(await ci.json(['sync'])).toMatchObject({ sent: 0, received: 2 });
  expect(await ci.status()).toMatchObject({ code: 1, findings: [{ id: findings[0].id }] });
  await ci.cli(['dismiss', findings[0].id, '--reason', 'Agreed']);
  await ci.cli(['sync']);
  await world.cli(['sync']);
  expect((await world.status()).code).toBe(0);
  expect(await world.json(['sync'])).toMatchObject({ sent: 0, received: 0 });
});

test('clones that sync at once lose and duplicate nothing', async () => {
  const { world, shared } = await team();
  const clones = ['a', 'b', 'c'].map((name) => world.clone(name));
  for (const [index, clone] of clones.entries()) {
    clone.commit({ 'new.js': `${index}\n` });
    await clone.review();
    clone.git('push', '-q', 'origin', `HEAD:refs/heads/work${index}`);
  }
  const all = clones.flatMap(idsOf).sort();
  for (let round = 0; round < 2; round++) {
    const results = await Promise.all([...clones, clones[0]].map((clone) => clone.json(['sync'])));
    expect(results.map(({ code }) => code)).toEqual([0, 0, 0, 0]);
  }
  expect(clones.map(idsOf)).toEqual([all, all, all]);
  expect(shared().split('\n')).toHaveLength(3);
});

test('what does not validate is counted and not imported', async () => {
  const { world } = await team();
  world.write({ 'app.js': 'BUG_real\n' });
  await world.review();
  const forged = world.logText().replaceAll('"priority":1', '"priority":3');
  const meddler = world.clone('meddler');
  meddler.git('checkout', '-q', '--orphan', 'log');
  meddler.commit({ 'app.js': null, 'x.jsonl': `${forged}not json\n{"skill":"other"}\n` });
  meddler.git('push', '-q', 'origin', `HEAD:${sharedRef}`);
  const ci = world.clone('ci');
  expect(await ci.json(['sync'])).toMatchObject({ code: 0, received: 0, rejected: 3 });
  expect((await ci.json(['log', '--all'])).records).toEqual([]);
});

test('an unknown remote and a refused push are clear errors', async () => {
  const { world, remote } = await team();
  world.commit({ 'app.js': 'two\n' });
  world.git('push', '-q', 'origin', 'feature');
  world.write({ [`${remote}/hooks/pre-receive`]: '#!/bin/sh\necho not allowed\nexit 1\n' });
  chmodSync(`${remote}/hooks/pre-receive`, 0o755);
  await world.review();
  expect(await world.json(['sync', 'nowhere'])).toMatchObject({ code: 2 });
  expect(await world.json(['sync'])).toMatchObject({ code: 3, message: expect.stringContaining('not allowed') });
});

test('a FAIL that is damaged on the remote does not bring an earlier PASS back, and a new review recovers', async () => {
  const { world, shared } = await team();
  world.commit({ 'new.js': 'BUG_late\n' });
  world.git('push', '-q', 'origin', 'feature');
  world.model.script = afterReading(() => say(answer()));
  await world.review();
  world.model.script = honest;
  await world.review('--full');
  await world.cli(['sync']);
  const meddler = world.clone('meddler');
  meddler.git('checkout', '-q', '--orphan', 'log');
  meddler.commit({ 'app.js': null, 'x.jsonl': shared().slice(0, -30) });
  meddler.git('push', '-qf', 'origin', `HEAD:${sharedRef}`);

  const [first, second] = ['first', 'second'].map((name) => world.clone(name, '--branch', 'feature'));
  await first.cli(['sync']);
  expect((await first.status()).code).toBe(3);
  world.model.script = afterReading(() => say(answer()));
  await first.review();
  for (const clone of [first, second]) await clone.cli(['sync']);
  expect([(await first.status()).code, (await second.status()).code]).toEqual([0, 0]);
});

test("another repository's records under the same slug are not sent, and neither is a local path in a reason", async () => {
  const { world, shared } = await team();
  const other = checkoutAt(`${world.dir}/other/repo`, world.env);
  other.write({ 'a.js': '1\n' });
  other.git('init', '-q');
  other.commit();
  for (const [checkout, name] of [
    [other, 'PRIVATE.js'],
    [world, 'new.js'],
  ]) {
    checkout.write({ [name]: `BUG_found${name.length}\n` });
    await checkout.cli(['dismiss', (await checkout.review()).findings[0].id, '--reason', `See ${world.home}/notes`]);
  }
  world.commit();
  world.git('push', '-q', 'origin', 'feature');
  expect((await world.json(['sync'])).sent).toBe(2);
  expect(shared()).not.toMatch(new RegExp(`PRIVATE|${world.dir}`));
});
