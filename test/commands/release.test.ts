import { expect, test } from 'vitest';
import { answer, answering, diffIn, earlierFindings, honest } from '../support/reviewer.js';
import { setUp, titles } from '../support/setup.js';
import { filler } from '../support/world.js';

/** A reviewer that must judge an earlier finding needs more than the diff. */
async function released({ diffOnly = true } = {}) {
  const world = await setUp({ diffOnly, files: { 'app.js': filler(1500) } });
  world.git('checkout', '-q', 'main');
  world.git('tag', '-a', 'v1', '-m', 'v1');
  const branch = async (name, ...commits) => {
    world.git('checkout', '-qb', name, 'main');
    const ids = commits.map((files) => world.commit(files, `Work on ${name}`));
    return ids;
  };
  const reviewed = async (name, ...commits) => {
    await branch(name, ...commits);
    const result = await world.review();
    world.git('checkout', '-q', 'main');
    return result;
  };
  return { world, branch, reviewed, release: () => world.status('--base', 'v1') };
}

async function closeGaps(world, { gaps }) {
  for (const command of new Set(gaps.map((gap) => gap.command))) await world.cli(command.split(' ').slice(1));
}

test('reviews chain across merges, squashes and rebases, while main moves in other files', async () => {
  const { world, reviewed, release } = await released();
  const first = await reviewed('merged', { 'a.js': '1\n' }, { 'a.js': '2\n', 'temp.js': '1\n' });
  await reviewed('squashed', { 'b.js': '1\n' }, { 'b.js': '2\n' });
  await reviewed('rebased', { 'c.js': '1\n' });
  world.git('merge', '-q', '--no-ff', 'merged');
  world.git('merge', '-q', '--squash', 'squashed');
  world.commit();
  world.git('cherry-pick', 'rebased');
  await reviewed('later', { 'a.js': '3\n', 'b.js': '3\n', 'temp.js': null });
  world.git('merge', '-q', 'later');
  const calls = world.model.calls;

  const result = await release();
  expect([result.code, result.chain.length, result.gaps, world.model.calls]).toEqual([0, 4, [], calls]);
  expect(result.chain[0]).toMatchObject({
    record: first.id,
    model: first.model,
    timestamp: expect.any(String),
    base_tree: first.change.base_tree,
    tree: first.change.tree,
    carried: false,
    dismissals: [],
  });
  expect(result.chain.filter(({ carried }) => carried)).toHaveLength(2);
});

test('each commit that no review covers is named, and one review of what is unread completes the chain', async () => {
  const { world, branch, reviewed, release } = await released();
  await reviewed('one', { 'a.js': '1\n' }, { 'a.js': '2\n' });
  await reviewed('partly', { 'p.js': '1\n' }, { 'p.js': '2\n' });
  world.git('checkout', '-q', 'partly');
  const afterReview = world.commit({ 'p.js': '3\n' });
  const unreviewed = await branch('never', { 'n.js': '1\n' }, { 'n.js': '2\n' });
  world.git('checkout', '-q', 'main');
  world.git('merge', '-q', 'one');
  const direct = world.commit({ 'a.js': '3\n' }, 'Hotfix');
  world.git('merge', '-q', 'partly');
  world.git('merge', '-q', 'never');
  await reviewed('two', { 'a.js': '4\n' });
  world.git('merge', '-q', 'two');
  world.write({ 'dirty.js': '1\n' });

  const result = await release();
  expect([result.code, result.gaps.map(({ commit }) => commit)]).toEqual([
    3,
    [direct, afterReview, ...unreviewed, null],
  ]);
  const { stdout } = await world.cli(['status', '--base', 'v1']);
  expect(stdout).toMatch(new RegExp(`${direct.slice(0, 12)} Hotfix\n(.*\n){4} +codex-review review --base v1\n`));
  const calls = world.model.calls;
  await closeGaps(world, result);
  expect([
    world.model.calls,
    diffIn(world.model.requests.at(-1))
      .match(/^\+\+\+ .*/gm)
      .join(),
  ]).toEqual([calls + 1, '+++ b/a.js,+++ b/dirty.js,+++ b/n.js,+++ b/p.js']);
  expect((await release()).code).toBe(0);
});

test.each([
  [
    'joins two edits of one file',
    (world) => world.git('merge', '-q', 'bottom'),
    { 'app.js': `${filler(1500)}bottom\n` },
  ],
  [
    'brings content of its own',
    (world) => {
      world.git('merge', '-q', '--no-commit', 'bottom');
      world.commit({ 'smuggled.js': '1\n' });
    },
    { 'b.js': '1\n' },
  ],
])('a merge that %s is a gap', async (_, merge, files) => {
  const { world, reviewed, release } = await released();
  await reviewed('top', { 'app.js': `top\n${filler(1500)}` });
  await reviewed('bottom', files);
  world.git('merge', '-q', 'top');
  merge(world);
  const result = await release();
  expect([result.code, result.gaps.map(({ commit }) => commit)]).toEqual([3, [world.git('rev-parse', 'HEAD')]]);
  await closeGaps(world, result);
  expect((await release()).code).toBe(0);
});

test('half of a reviewed change is not covered', async () => {
  const { world, reviewed, release } = await released();
  await reviewed('both', { 'caller.js': '1\n' }, { 'callee.js': '1\n' });
  world.git('merge', '-q', 'both^');
  expect(await release()).toMatchObject({ code: 3, message: expect.stringContaining('callee.js') });
});

test('a merged P1 blocks the release, and no other branch, until a later review confirms its fix', async () => {
  const { world, reviewed, release } = await released({ diffOnly: false });
  const { findings } = await reviewed('faulty', { 'a.js': 'const value = BUG_merged;\n' });
  world.git('merge', '-q', '--squash', 'faulty');
  world.commit();
  expect((await release()).code).toBe(1);

  expect(await reviewed('unrelated', { 'b.js': '1\n' })).toMatchObject({ code: 0, notes: [] });
  const nearby = await reviewed('nearby', { 'a.js': 'const value = 1 + BUG_merged;\n' });
  expect(earlierFindings(world.model.requests.at(-1))).toMatchObject([{ id: findings[0].id }]);
  expect([nearby.code, nearby.notes.join()]).toEqual([0, expect.stringContaining('Still open in the base')]);
  world.git('merge', '-q', 'unrelated', 'nearby');
  expect((await release()).code).toBe(1);

  expect(titles(await reviewed('fix', { 'a.js': 'const value = 1;\n' }), 'fixed')).toEqual(['BUG_merged']);
  world.git('merge', '-q', 'fix');
  expect((await release()).code).toBe(0);

  world.git('revert', '--no-edit', 'HEAD');
  expect((await release()).code).toBe(1);
});

test('a merged P1 that a later review passed over in silence is asked about again, or dismissed', async () => {
  const { world, reviewed, release } = await released({ diffOnly: false });
  await reviewed('faulty', { 'a.js': 'BUG_merged\n', 'b.js': 'BUG_accepted\n' });
  world.git('merge', '-q', 'faulty');
  world.model.script = answering(answer());
  await reviewed('fix', { 'a.js': 'fine\n' });
  world.git('merge', '-q', 'fix');
  const blocked = await release();
  expect(titles(blocked)).toEqual(['BUG_accepted', 'BUG_merged']);
  await world.cli(['dismiss', blocked.findings.find(({ path }) => path === 'b.js').id, '--reason', 'Known']);
  world.model.script = honest;
  expect([(await world.review('--base', 'v1')).code, (await release()).code]).toEqual([0, 0]);
});

test('a finding on a branch that was never merged does not block the release', async () => {
  const { world, reviewed, release } = await released();
  await reviewed('abandoned', { 'app.js': `BUG_abandoned\n${filler(1500)}` });
  await reviewed('kept', { 'app.js': `kept\n${filler(1500)}` });
  world.git('merge', '-q', 'kept');
  expect(await release()).toMatchObject({ code: 0, findings: [] });
});

test('a merged P1 follows its file through a reviewed rename', async () => {
  const { world, reviewed, release } = await released({ diffOnly: false });
  await reviewed('faulty', { 'a.js': `${filler(900)}const value = BUG_merged;\n` });
  world.git('merge', '-q', 'faulty');
  world.model.script = answering(answer());
  await reviewed('rename', { 'a.js': null, 'b.js': `${filler(900)}const other = BUG_merged;\n` });
  world.git('merge', '-q', 'rename');
  expect((await release()).reason).toBe('in_doubt');
});

test("a release's evidence names each review's commits, person, cost and exceptions, in every format", async () => {
  const world = await setUp();
  world.git('tag', 'v1');
  world.commit({ 'a.js': 'one\n' }, 'Add <b>a</b>');
  world.commit({ 'a.js': 'two\n', 'logo.png': Buffer.from([0, 1, 2]) }, 'Mend a');
  await world.review();
  world.git('branch', '-f', 'main');
  world.commit({ 'a.js': 'call(BUG_b);\n' }, 'Call b');
  const { findings } = await world.json(['review', '--diff-only'], { env: { GITHUB_ACTOR: 'runner' } });
  await world.cli(['dismiss', findings[0].id, '--reason', 'Agreed by all']);

  expect((await world.status('--base', 'v1')).chain).toMatchObject([
    {
      commits: [{ subject: 'Add <b>a</b>' }, { subject: 'Mend a' }],
      by: 'Test <test@example.com>',
      cost_usd: world.records()[0].review.usage.cost_usd,
      omitted: [{ path: 'logo.png' }],
      dismissals: [],
    },
    { commits: [{ subject: 'Call b' }], by: 'runner', diff_only: true, dismissals: [{ reason: 'Agreed by all' }] },
  ]);
  for (const format of ['markdown', 'html']) {
    const { stdout } = await world.cli(['status', '--base', 'v1', '--format', format]);
    expect(stdout).toMatch(
      /2 reviews of 3 commits.*Mend a.*logo\.png.*run by runner.*saw the diff only.*Call b.*Agreed by all/s,
    );
    expect(stdout).not.toContain('<b>a</b>');
  }
});
