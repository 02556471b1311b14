import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { say } from '../support/model.js';
import { afterReading, answer, honest } from '../support/reviewer.js';
import { engines, sandboxTest, setUp } from '../support/setup.js';
import { filler } from '../support/world.js';

test('a PASS on dirty content holds through commit and amend, and any edit makes it stale', async () => {
  const world = await setUp({ diffOnly: true });
  world.write({ 'app.js': 'two\n', 'new.js': 'new\n' });
  expect(await world.status()).toMatchObject({ code: 3, reason: 'not_covered' });
  expect((await world.review()).code).toBe(0);
  world.commit();
  world.git('commit', '-q', '--amend', '-m', 'Reworded');
  expect((await world.status()).code).toBe(0);

  for (const [path, content] of [
    ['extra.js', 'x\n'],
    ['app.js', 'three\n'],
    ['new.js', null],
    ['yarn.lock', 'x\n'],
  ]) {
    world.write({ [path]: content });
    expect(await world.status()).toMatchObject({ code: 3, message: expect.stringContaining(path) });
    world.git('stash', '-uq');
  }
  expect(world.model.calls).toBe(1);
});

test('the record has the fields that readers of the log expect', async () => {
  const world = await setUp({ firstStart: true });
  world.git('remote', 'add', 'origin', 'git@example.com:team/shop.git');
  world.git('checkout', '-qb', 'fix/é#1');
  world.write({ 'app.js': 'BUG_minor_P2\n' });
  const result = await world.review();
  expect(world.logFiles()).toEqual([join(world.state, 'projects/team-shop/fix-1-reviews.jsonl')]);
  expect([statSync(world.state).mode & 0o77, statSync(world.logFiles()[0]).mode & 0o77]).toEqual([0, 0]);
  const [head, tree] = [world.git('rev-parse', 'HEAD'), world.git('rev-parse', 'HEAD^{tree}')];
  world.git('add', '-A');
  const wtree = world.git('write-tree');
  expect(world.records()).toEqual([
    {
      skill: 'codex-review',
      timestamp: expect.stringMatching(/^\d{4}-.*Z$/),
      status: 'clean',
      gate: 'pass',
      findings: 1,
      findings_fixed: 0,
      commit: head.slice(0, 7),
      commit_full: head,
      tree,
      dirty: true,
      wtree,
      completed: true,
      converged: true,
      review_binding: { state: 'verified', start_wtree: wtree, end_wtree: wtree, started_at: expect.any(String) },
      review: expect.objectContaining({
        id: result.id,
        branch: 'fix/é#1',
        codex_version: expect.stringMatching(/^0\./),
      }),
    },
  ]);
});

sandboxTest.each(engines)(
  'an edit during a %s review is unverified, and the next run sends only that edit',
  async (engine) => {
    const world = await setUp();
    world.commit({ 'app.js': filler(2000) });
    world.model.script = afterReading(() => {
      world.write({ 'late.js': 'late\n' });
      return say(answer());
    });
    expect(await world.review('--engine', engine)).toMatchObject({
      code: 3,
      reason: 'content_changed',
      message: expect.stringContaining('late.js'),
    });
    expect(world.records()).toMatchObject([{ converged: false, review_binding: { state: 'changed' } }]);
    expect((await world.status()).code).toBe(3);
    expect((await world.status('--head', 'HEAD')).code).toBe(0);

    world.model.script = honest;
    expect(await world.review()).toMatchObject({ code: 0, incremental: true });
  },
);

test('a review of one commit does not vouch for the branch', async () => {
  const world = await setUp({ diffOnly: true });
  world.commit({ 'first.js': 'BUG_first\n' });
  world.commit({ 'second.js': 'fine\n' });
  expect((await world.review('--commit', 'HEAD')).code).toBe(0);
  expect(world.records()).toMatchObject([{ completed: false }]);
  expect([(await world.status()).code, (await world.status('--commit', 'HEAD')).code]).toEqual([3, 0]);
});

test('a looser run vouches for no more than it showed', async () => {
  const world = await setUp({ diffOnly: true });
  world.commit({ 'app.js': 'BUG_serious\n' });
  expect((await world.review('--fail-on', 'P0')).code).toBe(0);
  expect([(await world.status()).code, (await world.status('--fail-on', 'p0')).code]).toEqual([1, 0]);
  expect(await world.review()).toMatchObject({ code: 1, reused: true });

  world.git('checkout', '-qb', 'other', 'main');
  world.commit({ 'gen.js': 'BUG_generated\n', 'b.js': filler(900) });
  world.write({ [`${world.state}/config.toml`]: 'exclude = ["gen.js"]' });
  expect([(await world.review()).code, (await world.status()).code]).toEqual([0, 0]);
  world.write({ [`${world.state}/config.toml`]: '' });
  expect((await world.status()).code).toBe(3);
  world.write({ 'b.js': filler(1000) });
  expect(await world.review()).toMatchObject({ code: 1, incremental: true });
});

test('branches that share a log file do not share a verdict', async () => {
  const world = await setUp({ diffOnly: true });
  world.git('checkout', '-qb', 'a/b');
  world.commit({ 'app.js': 'fine\n' });
  await world.review();
  world.git('checkout', '-qb', 'a-b', 'main');
  world.commit({ 'app.js': 'other\n' });
  expect((await world.status()).code).toBe(3);
  expect((await world.json(['log'])).records).toEqual([]);
});

test('adding a remote loses no finding', async () => {
  const world = await setUp({ diffOnly: true });
  world.commit({ 'app.js': 'BUG_before\n' });
  await world.review();
  world.addRemote();
  expect([await world.review(), (await world.json(['log'])).records.length]).toMatchObject([
    { code: 1, reused: true },
    1,
  ]);
});
