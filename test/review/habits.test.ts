// Ordinary git habits, against a reviewer that reports each defect once. These need real git, the log's lookups or the
// prompt. A history that needs only the pure assessment belongs in test/gate/scenarios.test.ts.
import { chmodSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { say } from '../support/model.js';
import {
  afterReading,
  answer,
  answering,
  diffIn,
  earlierFindings,
  finding,
  honest,
  liar,
} from '../support/reviewer.js';
import { sandboxTest, setUp } from '../support/setup.js';
import { checkoutAt, filler } from '../support/world.js';

const source = (...lines) => `${filler(400, 1)}${lines.map((line) => `${line}\n`).join('')}${filler(400, 2)}`;
const silent = answering(answer());
const reporting = (fields) => answering(answer([finding({ line: 10, ...fields })]));
const sentFiles = (world) => diffIn(world.model.requests.at(-1)).match(/(?<=^diff --git a\/)\S+/gm);

// Most of these tests are about the log, so their reviewer needs no tools.
async function start(files = {}, { diffOnly = true } = {}) {
  return setUp({ diffOnly, files: { 'app.js': source(), 'caller.js': 'run(input);\n', ...files } });
}

async function reviewWith(world, script, ...args) {
  world.model.script = script;
  return world.review(...args);
}

/** Neither a reviewer that says nothing, nor `status` after it, lets the content through. */
async function expectRemembered(world, checkout = world) {
  world.model.script = silent;
  for (const { verdict, findings } of [await checkout.review(), await checkout.status()]) {
    expect([verdict === 'pass', findings.map(({ state }) => state)]).toEqual([false, ['open']]);
  }
}

describe('a finding is not forgotten', () => {
  test('when it was found beside an untracked file, in content that had passed', async () => {
    const world = await start();
    world.commit({ 'x.ts': 'export const value = BUG_missed;\n' });
    await reviewWith(world, silent);
    world.write({ 'notes.txt': 'Notes\n' });
    world.model.script = honest;
    expect([(await world.json(['challenge', '--gate'])).code, (await world.status('--head', 'HEAD')).code]).toEqual([
      1, 1,
    ]);
  });

  test.each([
    ['with a comment', source('// A comment', 'return items[count];')],
    ['with the line rewritten', source('yield list.at(size);')],
  ])('when it points at an untouched caller, and a detached commit is amended %s', async (_, amended) => {
    const world = await start();
    world.git('checkout', '-q', '--detach');
    world.commit({ 'app.js': source('return items[count];') });
    await reviewWith(world, reporting({ path: 'caller.js', line: 1 }));
    world.write({ 'app.js': amended });
    world.git('commit', '-qa', '--amend', '--no-edit');
    await expectRemembered(world);
  });

  test('when its lines move to another file on another branch', async () => {
    const world = await start();
    world.commit({ 'new.js': 'return inventory[count];\n' });
    await reviewWith(world, reporting({ path: 'new.js', line: 1 }));
    world.git('checkout', '-qb', 'again', 'main');
    world.commit({ 'app.js': source('  return inventory[count];') });
    await expectRemembered(world);
  });

  test('when the folder is renamed, the URL changes, or the repository is forked', async () => {
    const world = await start();
    world.commit({ 'app.js': source('BUG_moved();') });
    await world.review();
    // As the first release left it.
    rmSync(join(dirname(world.logFiles()[0]), 'commits'));
    const renamed = checkoutAt(join(world.dir, 'renamed'), world.env);
    renameSync(world.root, renamed.root);
    await expectRemembered(world, renamed);
    renamed.git('remote', 'add', 'origin', 'git@example.com:team/shop.git');
    await expectRemembered(world, renamed);
    const fork = checkoutAt(join(world.dir, 'fork'), world.env);
    renamed.git('clone', '-q', '.', fork.root);
    fork.git('remote', 'set-head', 'origin', 'main');
    fork.git('remote', 'set-url', 'origin', 'git@example.com:me/shop.git');
    await expectRemembered(world, fork);
  });

  test('when CI reviews a force-pushed branch from a fresh clone', async () => {
    const world = await start();
    world.addRemote();
    const runner = async (name, line) => {
      world.git('reset', '-q', '--hard', 'main');
      world.commit({ 'app.js': source(line) });
      world.git('push', '-qf', 'origin', 'feature');
      const ci = world.clone(name);
      ci.git('checkout', '-q', '--detach', 'origin/feature');
      ci.env.GITHUB_HEAD_REF = 'feature';
      await ci.cli(['sync']);
      return ci;
    };
    const first = await runner('first', 'return items[count];');
    world.model.script = reporting({ path: 'caller.js', line: 1 });
    await first.review();
    await first.cli(['sync']);
    await expectRemembered(world, await runner('second', 'yield list.at(size);'));
  });
});

describe('a fixed finding is not stuck', () => {
  test('when the FAIL came from a clock that was ahead', async () => {
    const world = await start();
    world.commit({ 'app.js': source('use(input);') });
    await reviewWith(world, reporting());
    const [file] = world.logFiles();
    writeFileSync(
      file,
      readFileSync(file, 'utf8').replace(
        /"timestamp":"[^"]+"/,
        `"timestamp":"${new Date(Date.now() + 600_000).toISOString()}"`,
      ),
    );
    world.commit({ 'guard.js': 'guard(input);\n' });
    expect([(await reviewWith(world, liar)).code, (await world.status()).code]).toEqual([0, 0]);
  });
});

test('a finding that is reported again in other words stays one, with all that was said', async () => {
  const world = await start();
  world.commit({ 'app.js': source('use(input);') });
  const { findings } = await reviewWith(world, reporting({ title: 'Null input', body: 'FIRST', priority: 2 }));
  await reviewWith(world, reporting({ title: 'Null input crashes', body: 'SECOND' }), '--full');
  expect((await world.status()).findings).toMatchObject([
    { id: findings[0].id, priority: 1, title: 'Null input crashes', also: [{ title: 'Null input' }] },
  ]);
  for (const command of ['show', 'findings'])
    expect((await world.cli([command])).stdout).toMatch(/input crashes.*SECOND.*Null input.*FIRST/s);

  world.commit({ 'other.js': '1\n' });
  const both = (request) =>
    say(
      answer([finding({ title: 'Slow', line: 10 })], {
        prior_findings: [{ id: earlierFindings(request)[0].id, state: 'fixed' }],
      }),
    );
  expect((await reviewWith(world, afterReading(both))).findings.map(({ title, state }) => `${title} ${state}`)).toEqual(
    ['Null input crashes fixed', 'Slow open'],
  );
  expect(earlierFindings(world.model.requests.at(-1))[0].body).toMatch(/SECOND.*FIRST/s);
});

describe('only what is unread is sent', () => {
  test('for a file that was dropped from a reviewed change: that file', async () => {
    const world = await start();
    world.write({ 'app.js': source(filler(600, 3)), 'guard.js': 'guard();\n' });
    await world.review();
    world.write({ 'guard.js': null });
    expect([
      (await world.status()).code,
      (await world.review()).code,
      sentFiles(world),
      (await world.status()).code,
    ]).toEqual([3, 0, ['guard.js'], 0]);
  });

  test('for a release: the unreviewed edits, without the reviewed ones after them in the same file', {
    tags: ['slow'],
  }, async () => {
    const world = await start({ 'app.js': filler(6000) });
    world.git('tag', 'v1');
    const lines = filler(6000).split('\n');
    for (let index = 0; index < 26; index++) {
      lines[index * 4] = `${index % 2 ? 'reviewed' : 'unread'}${index}();`;
      world.commit({ 'app.js': lines.join('\n') });
      if (index % 2) await world.review('--commit', 'HEAD', '--engine', 'inline');
    }
    expect((await world.cli(['status', '--base', 'v1'])).stdout).toMatch(
      /covers:\n(.* Change\n){9} {2}and 4 more commits\n {4}codex-review review --base v1\n/,
    );
    expect([(await world.review('--base', 'v1')).code, (await world.status('--base', 'v1')).code]).toEqual([0, 0]);
    const added = diffIn(world.model.requests.at(-1)).match(/^\+\w+/gm);
    expect(added).toEqual(Array.from({ length: 13 }, (_, index) => `+unread${2 * index}`));
  });
});

sandboxTest.each([
  [
    'fixes one finding and brings the next',
    (round) => ({ [`f${round - 1}.js`]: `fine(${round});\n`, [`f${round}.js`]: `use(BUG_number${round});\n` }),
  ],
  ['leaves one more finding open', (round) => ({ [`f${round}.js`]: `use(BUG_number${round}_P3);\n` })],
])('the log grows with the rounds, where each %s', { tags: ['slow'], timeout: 180_000 }, async (_, edit) => {
  const world = await start({}, { diffOnly: false });
  const sizes = [];
  for (let round = 1; round <= 30; round++) {
    world.write(edit(round));
    await world.review('--engine', 'inline');
    sizes.push(world.logText().length);
  }
  expect((sizes[29] - sizes[24]) / (sizes[9] - sizes[4])).toBeLessThan(1.35);
  const shown = await world.json(['show']);
  expect(shown.findings.every(({ title, body }) => title.startsWith('BUG_number') && body !== '')).toBe(true);
});

describe('code that moves, or stays as it was', () => {
  const _fault = 'return items[count + 1];';
  const onMain = (world, files) => {
    world.git('checkout', '-q', 'main');
    world.commit(files);
    world.git('checkout', '-q', 'feature');
  };

  test.each(['new.js', 'app.js'])('a reviewed rename of %s does not cover lines that no one saw', async (path) => {
    const world = await start();
    world.commit({ [path]: source('BUG_unseen();') });
    world.git('mv', path, 'pay.js');
    expect((await reviewWith(world, honest, '--staged')).code).toBe(0);
    world.commit();
    expect([(await world.status()).reason, (await world.review()).code]).toEqual(['not_covered', 1]);
  });

  test('a faulted change of mode is known again after a cherry-pick', async () => {
    const world = await start({ 'data.sh': 'echo hi\n' });
    chmodSync(join(world.root, 'data.sh'), 0o755);
    const commit = world.commit();
    await reviewWith(world, reporting({ path: 'data.sh', line: 1 }));
    onMain(world, { 'data.sh': 'echo hello\n' });
    world.git('checkout', '-qb', 'again', 'main');
    world.git('cherry-pick', commit);
    await expectRemembered(world);
  });
});

test('a finding follows an amend that keeps none of the faulted lines', async () => {
  const world = await start();
  world.commit({ 'app.js': source('limit = first(items);') });
  await reviewWith(world, reporting({ path: 'caller.js', line: 1 }));
  world.write({ 'app.js': source('const top = items.at(0);') });
  world.git('commit', '-qa', '--amend', '--no-edit');
  await expectRemembered(world);
});
