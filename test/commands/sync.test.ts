import { chmodSync } from 'node:fs';
import { expect, test } from 'vitest';
import { say } from '../support/model.js';
import { afterReading, answer, finding, honest } from '../support/reviewer.js';
import { setUp } from '../support/setup.js';
import { checkoutAt } from '../support/world.js';

const ref = 'refs/codex-review/log';
const idsOf = (checkout) =>
  checkout
    .records()
    .map(({ review }) => review.id)
    .sort();

async function team({ diffOnly = true } = {}) {
  const world = await setUp({ diffOnly });
  const remote = world.addRemote();
  const shared = () => world.git('--git-dir', remote, 'grep', '-h', '', ref);
  return { world, remote, shared };
}

test('another machine gets the verdict and the dismissal, and none of the private text', async () => {
  const { world, shared } = await team({ diffOnly: false });
  world.commit({ 'app.js': 'SOURCE-CANARY\n' });
  const found = finding({
    title: `Bad value in ${world.root}/app.js and ${world.home}/x`,
    body: 'SOURCE-CANARY',
    path: `${world.root}/app.js`,
  });
  world.model.script = afterReading(() => say(answer([found], { overall_explanation: 'WORDS-CANARY' })));
  const { findings } = await world.review('FOCUS-CANARY');
  await world.json(['consult', 'CONSULT-CANARY']);
  await world.json(['challenge']);
  await world.json(['review', '--full'], { env: { CODEX_REVIEW_CODEX: `${world.dir}/missing` } });
  const refsBefore = world.git('for-each-ref');
  expect(await world.json(['sync'])).toMatchObject({ code: 0, sent: 2, received: 0 });
  expect(world.git('for-each-ref')).toBe(refsBefore);
  expect(shared()).not.toMatch(new RegExp(`CANARY|${world.dir}`));

  world.git('push', '-q', 'origin', 'feature');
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
    clone.write({ 'new.js': `${index}\n` });
    await clone.review();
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
  meddler.git('push', '-q', 'origin', `HEAD:${ref}`);
  const ci = world.clone('ci');
  expect(await ci.json(['sync'])).toMatchObject({ code: 0, received: 0, rejected: 3 });
  expect((await ci.json(['log', '--all'])).records).toEqual([]);
});

test('an unknown remote and a refused push are clear errors', async () => {
  const { world, remote } = await team();
  world.write({ 'app.js': 'two\n', [`${remote}/hooks/pre-receive`]: '#!/bin/sh\necho not allowed\nexit 1\n' });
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
  meddler.git('push', '-qf', 'origin', `HEAD:${ref}`);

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
  expect((await world.json(['sync'])).sent).toBe(2);
  expect(shared()).not.toMatch(new RegExp(`PRIVATE|${world.dir}`));
});

test("a finding's body follows its content to the remote, and never goes ahead of it", async () => {
  const { world, shared } = await team();
  const reporting = (path, body) =>
    afterReading(() => say(answer([finding({ path, title: body, body: `${body}-BODY` })])));
  world.commit({ 'a.js': 'one\n' });
  world.model.script = reporting('a.js', 'PUSHED');
  await world.review();
  world.write({ 'private.js': 'two\n' });
  world.model.script = reporting('private.js', 'UNCOMMITTED');
  await world.review();
  world.write({ 'private.js': null });
  await world.cli(['sync']);
  expect(shared()).not.toContain('-BODY');
  const mate = world.clone('mate');
  await mate.cli(['sync']);

  world.git('checkout', '-q', 'main');
  world.commit({ 'other.js': 'three\n' });
  world.git('rebase', 'main', 'feature');
  world.git('push', '-q', 'origin', 'main', 'feature');
  expect([(await world.json(['sync'])).sent, (await world.json(['sync'])).sent]).toEqual([1, 0]);
  expect(shared().match(/\w+-BODY/g)).toEqual(['PUSHED-BODY']);
  mate.git('fetch', '-q');
  expect([(await mate.json(['sync'])).received, (await mate.json(['sync'])).received]).toEqual([1, 0]);
  const { findings } = await mate.status('--head', 'origin/feature');
  expect(findings.map(({ body }) => body)).toContain('PUSHED-BODY');
});

test.each(['a rewound branch', 'another push URL'])(
  'no body goes to a remote that lacks its content: %s',
  async (how) => {
    const { world, remote } = await team();
    const target = how === 'a rewound branch' ? remote : `${world.dir}/public.git`;
    world.commit({ 'a.js': 'call(BUG_a);\n' });
    world.git('push', '-q', 'origin', 'feature');
    await world.review();
    if (target === remote) world.git('--git-dir', remote, 'branch', '-f', 'feature', 'main');
    else world.git('init', '-q', '--bare', target);
    world.git('remote', 'set-url', '--push', 'origin', target);
    await world.cli(['sync']);
    expect(world.git('--git-dir', target, 'grep', '-h', 'BUG_a', ref)).not.toContain('It breaks');
  },
);
