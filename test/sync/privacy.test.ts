import { expect, test } from 'vitest';
import { say } from '../support/model.js';
import { answer, earlierFindings, finding, liar } from '../support/reviewer.js';
import { sharedText, team } from '../support/team.js';
import { filler } from '../support/world.js';

const bug = 'const total = charge(order, BUG_twice);\n';
const push = (world, ...refs) => world.git('push', '-qf', 'origin', ...(refs.length > 0 ? refs : ['feature']));

async function verdictElsewhere(world, name = 'ci') {
  const clone = world.clone(name, '--branch', 'feature');
  await clone.cli(['sync']);
  return { clone, ...(await clone.status()) };
}

/** The ids in the shared records that name an object which this clone or its state folder has, and the remote lacks. */
function unpushedIds(world, remote) {
  const own = new Set(world.logText().match(/\b[0-9a-f]{40}\b/g));
  const reachable = world.git('--git-dir', remote, 'rev-list', '--objects', '--branches');
  return (sharedText(world, remote).match(/\b[0-9a-f]{40}\b/g) ?? []).filter(
    (id) => own.has(id) && !reachable.includes(id),
  );
}

test('nothing of unpushed work is sent, until it is pushed', async () => {
  const { world, shared } = await team();
  world.git('checkout', '-qb', 'PRIVATE-branch');
  world.commit({ 'PRIVATE.js': 'call(BUG_PRIVATE);\n' });
  await world.cli(['dismiss', (await world.review()).findings[0].id, '--reason', 'PRIVATE']);
  expect(await world.json(['sync'])).toMatchObject({ code: 0, sent: 0, kept_back: 2 });
  expect((await world.cli(['sync'])).stdout).toContain('Kept back 2 for work that is not pushed');

  world.git('checkout', '-q', 'feature');
  world.commit({ 'a.js': 'one\n' });
  await world.review();
  push(world);
  world.git('checkout', '-q', 'PRIVATE-branch');
  await world.review('--commit', 'feature^{commit}', '--full');
  expect(await world.json(['sync'])).toMatchObject({ sent: 2, kept_back: 2 });
  expect(shared()).not.toContain('PRIVATE');

  push(world, 'PRIVATE-branch:refs/pull/7/head');
  expect(await world.json(['sync'])).toMatchObject({ kept_back: 0 });
  expect(shared()).toMatch(/BUG_PRIVATE.*It breaks/);
});

test('unpushed rounds that a PASS rests on are sent, with no id of their content and no body', async () => {
  const { world, remote, shared } = await team({ diffOnly: false });
  world.write({
    'b.js': filler(2000),
    'a.js': `const password = 'hunter2!x';\n${bug}`,
    '.env': 'DB_PASSWORD=sunshine\n',
  });
  const failed = await world.review();
  world.write({ 'a.js': 'const total = charge(order, once);\n', '.env': null });
  world.model.script = liar;
  await world.review();
  world.commit();
  push(world);
  world.write({ 'PRIVATE.js': 'call(draft);\n' });
  await world.review();

  expect(await world.json(['sync'])).toMatchObject({ sent: 2, kept_back: 1 });
  expect(await verdictElsewhere(world)).toMatchObject({ code: 0, chain: [{ record: failed.id }, {}] });
  expect(unpushedIds(world, remote)).toEqual([]);
  const { change_key, patch_key } = world.records()[0].review;
  expect(shared()).not.toMatch(new RegExp(`PRIVATE|It breaks|${change_key}|${patch_key}|"bytes":\\d`));
  expect(await world.json(['sync'])).toMatchObject({ sent: 0, received: 0 });
});

test('a finding that pushed content still has is sent with its body, although that content was never reviewed', async () => {
  const { world, remote } = await team();
  world.write({ 'a.js': bug });
  const { findings } = await world.review();
  world.commit({ 'a.js': `${bug}ship(order);\n` });
  push(world);
  await world.cli(['sync']);
  expect(await verdictElsewhere(world)).toMatchObject({
    code: 3,
    findings: [{ id: findings[0].id, body: 'It breaks.' }],
  });
  expect(unpushedIds(world, remote)).toEqual([]);
});

test.each(['feature', 'main'])('a review from before a rebase counts elsewhere, once it is on %s', async (branch) => {
  const { world } = await team();
  world.commit({ 'a.js': bug });
  await world.review();
  world.git('checkout', '-q', 'main');
  const base = world.commit({ 'other.js': 'three\n' });
  world.git('rebase', 'main', 'feature');
  push(world, 'main');
  push(world, `feature:${branch}`);
  expect(await world.json(['sync'])).toMatchObject({ sent: 1 });

  const clone = world.clone('ci', '--branch', branch);
  clone.env.CODEX_REVIEW_DIFF_ONLY = '1';
  await clone.cli(['sync']);
  expect(await clone.review('--base', base)).toMatchObject({
    code: 1,
    reused: true,
    findings: [{ body: 'It breaks.' }],
  });
});

test('a record is sent again with its real ids once its content is pushed', async () => {
  const { world } = await team();
  const first = world.commit({ 'a.js': 'one\n' });
  await world.review();
  world.git('reset', '-q', '--hard', 'main');
  world.commit({ 'a.js': 'one\ntwo\n' });
  await world.review();
  push(world);
  await world.cli(['sync']);
  const { clone, code } = await verdictElsewhere(world);
  expect(code).toBe(0);

  push(world, `${first}:refs/heads/first`);
  await world.cli(['sync']);
  clone.git('fetch', '-q');
  await clone.cli(['sync']);
  expect(await clone.status('--head', first)).toMatchObject({ code: 0 });
  expect(await clone.status()).toMatchObject({ code: 0 });
});

test('a finding whose id comes from unpushed content goes under another, and can be dismissed and fixed by it', async () => {
  const { world, shared } = await team();
  world.write({ 'a.js': 'const ready = start(server);\n', '.env': 'DB_PASSWORD=sunshine\n' });
  const unplaced = (title) => ({ ...finding({ title }), code_location: null });
  world.model.script = () => say(answer([unplaced('No test'), unplaced('Slow start')]));
  const ids = (await world.review()).findings.map(({ id }) => id);
  world.commit({ '.env': null, 'a.js': 'const ready = start(server);\nwarmUp(cache);\n' });
  const judge = ({ id, title }) => ({ id, state: title === 'No test' ? 'open' : 'fixed', note: '' });
  world.model.script = (request) => say(answer([], { prior_findings: earlierFindings(request).map(judge) }));
  await world.review();
  push(world);
  await world.cli(['sync']);
  expect(shared()).not.toMatch(new RegExp(ids.join('|')));

  const { clone, code, findings } = await verdictElsewhere(world);
  expect({ code, findings }).toMatchObject({ code: 1, findings: [{ title: 'No test' }] });
  await clone.cli(['dismiss', findings[0].id, '--reason', 'Covered by the smoke test']);
  for (const checkout of [clone, world]) await checkout.cli(['sync']);
  expect(await world.status()).toMatchObject({ code: 0, findings: [{ state: 'dismissed' }] });
});

test('a review that starts from unpushed content is not sent, although the remote has its result', async () => {
  const { world } = await team();
  world.commit({ 'PRIVATE.js': 'draft\n', 'a.js': 'one\n' });
  world.write({ 'PRIVATE.js': null });
  await world.review('--uncommitted');
  world.git('reset', '-q', '--soft', 'main');
  world.commit();
  push(world);
  expect(await world.json(['sync'])).toMatchObject({ sent: 0, kept_back: 1 });
});

test('a PASS counts for the commit, although an untracked secret file lay beside the edits', async () => {
  const { world, remote } = await team();
  world.write({ 'app.js': 'two\n', '.env': 'DB_PASSWORD=sunshine\n' });
  await world.review();
  world.git('commit', '-qam', 'Edit');
  push(world);
  await world.cli(['sync']);
  expect(await verdictElsewhere(world)).toMatchObject({ code: 0 });
  expect(unpushedIds(world, remote)).toEqual([]);
});

test("a stacked branch's FAIL against its parent is sent after a rebase", async () => {
  const { world } = await team();
  world.commit({ 'app.js': 'checkAccess(user);\nexport const one = 1;\n' });
  world.git('checkout', '-qb', 'child');
  world.commit({ 'app.js': 'export const one = 1;\n' });
  world.model.script = () => say(answer([finding({ title: 'The guard is gone' })]));
  await world.review('--base', 'feature');
  world.git('checkout', '-q', 'feature');
  world.commit({ 'b.js': 'more\n' });
  world.git('rebase', 'feature', 'child');
  push(world, 'feature', 'child');
  await world.cli(['sync']);
  const { clone } = await verdictElsewhere(world);
  expect(await clone.status('--base', 'feature', '--head', 'origin/child')).toMatchObject({ code: 1 });
});

test("a finding on a colleague's branch is sent, although no local branch has that code", async () => {
  const { world } = await team();
  const mate = world.clone('mate');
  mate.commit({ 'a.js': bug });
  push(mate, 'HEAD:refs/heads/feature');
  world.git('fetch', '-q');
  world.git('checkout', '-q', '--detach', 'origin/feature');
  world.write({ 'notes.txt': 'scratch\n' });
  await world.review();
  world.git('checkout', '-q', 'main');
  await world.cli(['sync']);
  expect(await verdictElsewhere(world)).toMatchObject({ code: 1 });
});

test('a finding that only the reflog ties to the pushed content is in doubt elsewhere too', async () => {
  const { world } = await team();
  world.git('checkout', '-qb', 'draft');
  world.commit({ 'a.js': bug });
  await world.review();
  world.git('reset', '-q', '--hard', 'main');
  world.commit({ 'a.js': 'bill(customer);\n' });
  world.git('branch', '-M', 'feature');
  push(world);
  await world.cli(['sync']);
  expect(await verdictElsewhere(world)).toMatchObject({ findings: [{ in_doubt: true }] });
});

test('a record is sent although someone has since pushed on top of its content', async () => {
  const { world } = await team();
  world.commit({ 'a.js': bug });
  push(world);
  const mate = world.clone('mate', '--branch', 'feature');
  mate.commit({ 'b.js': 'more\n' });
  push(mate);
  await world.review();
  expect(await world.json(['sync'])).toMatchObject({ sent: 1 });
});

test.each(['a rewound branch', 'another push URL', 'one of two push URLs'])(
  'no record goes to a remote that lacks its content: %s',
  async (how) => {
    const { world, remote } = await team();
    const target = how === 'a rewound branch' ? remote : `${world.dir}/public.git`;
    world.commit({ 'a.js': bug });
    push(world);
    await world.review();
    if (target === remote) world.git('--git-dir', remote, 'branch', '-f', 'feature', 'main');
    else world.git('init', '-q', '--bare', target);
    if (how === 'one of two push URLs') world.git('remote', 'set-url', '--add', '--push', 'origin', remote);
    world.git('remote', 'set-url', '--add', '--push', 'origin', target);
    expect(await world.json(['sync'])).toMatchObject({ code: 0, kept_back: 1 });
    expect(sharedText(world, target)).toBe('');
  },
);
