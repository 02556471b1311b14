import { rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { stall } from '../support/model.js';
import { answer, answering, diffIn, earlierFindings, honest, liar } from '../support/reviewer.js';
import { sandboxTest, setUp, titles } from '../support/setup.js';
import { filler } from '../support/world.js';

const source = (line, top = '') => `${top}${filler(600, 1)}${line}\n${filler(600, 2)}`;
const faulty = source('const total = BUG_sum;');
const mended = source('const total = sum;');
const silent = answering(answer());

async function failing(files = {}) {
  const world = await setUp({ files: { 'app.js': source('const total = 0;'), 'other.js': 'other\n' } });
  world.commit({ 'app.js': faulty, 'big.js': filler(5000, 3), ...files });
  const first = await world.review('--diff-only');
  expect(first.code).toBe(1);
  return { world, id: first.findings.find(({ title }) => title === 'BUG_sum').id };
}

function moveMain(world, files) {
  world.git('checkout', '-q', 'main');
  world.commit(files);
  world.git('checkout', '-q', '-');
}

describe('reuse', () => {
  test('answers the same question from the log, on any branch, and adds a line only where one is needed', async () => {
    const world = await setUp();
    world.commit({ 'new.js': 'fine\n' });
    const first = await world.review('--engine', 'inline');
    expect(await world.review()).toMatchObject({
      code: 0,
      reused: true,
      carried: false,
      source: { id: first.id },
      output: first.output,
    });
    expect((await world.cli(['review'])).stdout).toMatch(/Reused: the answer of \w+, \d+ seconds? old/);
    expect(world.records()).toHaveLength(1);
    world.git('checkout', '-qb', 'copy');
    expect((await world.review()).reused).toBe(true);
    moveMain(world, { 'elsewhere.js': '1\n' });
    world.git('rebase', '-q', 'main');
    expect(await world.status()).toMatchObject({ code: 0, carried: true });
    expect(await world.review()).toMatchObject({ code: 0, reused: true, carried: true });
    expect([world.records().length, world.model.calls]).toEqual([3, 1]);
  });

  test('is not used for another question, for --full, or after a run that did not complete', async () => {
    const world = await setUp({ diffOnly: true });
    world.write({ 'new.js': 'fine\n' });
    world.model.script = answering('Continue?');
    await world.review();
    world.model.script = honest;
    for (const args of [[], ['a focus'], ['-m', 'gpt-5.5'], ['--effort', 'low'], ['--full']]) {
      expect(await world.review(...args)).toMatchObject({ code: 0, reused: false, incremental: false });
    }
    // What is not named, any gated review may have had.
    world.configureCodex({ top: 'model = "gpt-5.6-terra"' });
    for (const args of [[], ['a focus'], ['-m', 'gpt-5.5'], ['--effort', 'high']])
      expect((await world.review(...args)).reused).toBe(true);
  });

  test('makes one model call of four identical runs at once', async () => {
    const world = await setUp({ diffOnly: true });
    world.write({ 'new.js': 'BUG_shared\n' });
    world.model.delay = () => 1500;
    const results = await Promise.all([1, 2, 3, 4].map(() => world.review()));
    expect(results.map(({ code }) => code)).toEqual([1, 1, 1, 1]);
    expect([world.model.calls, results.filter(({ reused }) => reused).length]).toEqual([1, 3]);
  });

  test('does not wait for a run that died', { tags: ['slow'] }, async () => {
    const world = await setUp();
    world.write({ 'new.js': 'fine\n' });
    world.model.script = stall;
    const doomed = world.cli(['review']);
    await expect.poll(() => world.model.calls, { timeout: 30_000 }).toBe(1);
    world.model.script = honest;
    const waiting = world.review('--timeout', '30');
    doomed.kill('SIGKILL');
    expect(await waiting).toMatchObject({ code: 0, reused: false });
  });
});

describe('a fix round', () => {
  test('sends only the edits, keeps the ids, and tells fixed from open from new', async () => {
    const { world, id } = await failing({ 'second.js': 'BUG_second\n' });
    world.write({ 'app.js': mended, 'second.js': '// moved down\nBUG_second\n', 'third.js': 'BUG_third\n' });
    const result = await world.review();
    expect(result).toMatchObject({ code: 1, incremental: true });
    expect(
      result.findings.map(({ title, state, new: isNew, line_start }) => [title, state, isNew, line_start]),
    ).toEqual([
      ['BUG_sum', 'fixed', false, expect.any(Number)],
      ['BUG_second', 'open', false, 2],
      ['BUG_third', 'open', true, 1],
    ]);
    expect(result.findings[0].id).toBe(id);
    expect(diffIn(world.model.requests.at(-1))).not.toContain('big.js');
    expect(world.records().at(-1)).toMatchObject({ findings: 3, findings_fixed: 1 });
    expect((await world.cli(['show'])).stdout).toContain('Findings: 1 new, 1 still open, 1 fixed');

    world.write({ 'second.js': null, 'third.js': 'fine\n' });
    expect(titles(await world.review(), 'fixed')).toEqual(['BUG_second', 'BUG_third']);
    world.model.script = silent;
    world.write({ 'app.js': `${mended}// more\n` });
    expect(await world.review()).toMatchObject({ code: 0, findings: [] });
    expect((await world.status()).code).toBe(0);
  });

  test('calls the model for any difference, even in an omitted file', async () => {
    const world = await setUp({ diffOnly: true });
    world.write({ 'new.js': filler(900) });
    await world.review();
    world.write({ 'yarn.lock': 'x\n' });
    expect(await world.review()).toMatchObject({ code: 0, reused: false });
    expect(world.model.calls).toBe(2);
  });

  test('reviews the whole when the earlier tree is gone, or the difference is the larger', async () => {
    const world = await setUp();
    world.write({ 'a.js': filler(3000), 'b.js': 'BUG_gone\n' });
    await world.review();
    rmSync(join(dirname(world.logFiles()[0]), 'objects'), { recursive: true });
    world.write({ 'b.js': 'fine\n' });
    expect(await world.review()).toMatchObject({ code: 0, incremental: false, findings: [{ state: 'fixed' }] });
    world.write({ 'a.js': null });
    expect(await world.review()).toMatchObject({ code: 0, incremental: false });
  });
});

describe('no washing', () => {
  const washes = {
    'another model': () => ['-m', 'gpt-5.5'],
    'a rebase onto an edit of the same file': (world) => {
      moveMain(world, { 'app.js': source('const total = 0;', '// header\n') });
      world.git('rebase', '-q', 'main');
    },
  };
  test.each(Object.entries(washes))('%s stays FAIL, although the model calls the finding fixed', async (_, wash) => {
    const { world, id } = await failing();
    world.model.script = liar;
    const args = wash(world) ?? [];
    expect(await world.review(...args)).toMatchObject({ code: 1, reused: false, findings: [{ id, state: 'open' }] });
    expect((await world.status()).code).toBe(1);
  });

  const edits = {
    'an amended edit of its lines': (world) => {
      world.write({ 'app.js': source('const total = 1 + BUG_sum;') });
      world.git('commit', '-qa', '--amend', '--no-edit');
    },
    'a renamed file on a new branch': (world) => {
      world.git('checkout', '-qb', 'fresh', 'main');
      world.commit({ 'app.js': null, 'moved.js': `// moved\n${faulty}` });
    },
  };
  test.each(Object.entries(edits))(
    'silence after %s leaves the finding in doubt, and the next run asks again',
    async (_, change) => {
      const { world, id } = await failing();
      world.model.script = silent;
      change(world);
      const inDoubt = {
        code: 3,
        reason: 'in_doubt',
        findings: [{ id, state: 'open', in_doubt: true, blocking: false }],
      };
      expect([await world.review(), await world.status()]).toMatchObject([inDoubt, inDoubt]);
      world.model.script = honest;
      expect([(await world.review()).code, (await world.status()).code]).toEqual([1, 1]);
    },
  );

  sandboxTest('other work inherits nothing, even under the same branch name and in the same file', async () => {
    const { world } = await failing();
    world.model.script = silent;
    world.git('checkout', '-q', 'main');
    world.git('branch', '-D', 'feature');
    await sleep(1100);
    world.git('checkout', '-qb', 'feature');
    world.commit({ 'app.js': source('const total = 5;') });
    expect(await world.review()).toMatchObject({ code: 0, findings: [], engine: 'native' });
  });
});

describe('dismiss', () => {
  test('needs a reason and a known finding', async () => {
    const { world, id } = await failing();
    for (const args of [[id], [id, '--reason', ' '], ['f0000000000', '--reason', 'why']])
      expect((await world.json(['dismiss', ...args])).code).toBe(2);
    expect((await world.status()).code).toBe(1);
  });

  test('holds at once, stays visible, is told to the reviewer, and lapses when its lines change', async () => {
    const { world, id } = await failing();
    const calls = world.model.calls;
    expect((await world.cli(['dismiss', id, '--reason', 'It is a constant'])).exitCode).toBe(0);
    const dismissal = { by: 'Test <test@example.com>', at: expect.any(String), reason: 'It is a constant' };
    expect(await world.status()).toMatchObject({
      code: 0,
      findings: [{ id, state: 'dismissed', dismissal }],
      chain: [{ dismissals: [{ finding: id }] }],
    });
    expect((await world.cli(['review'])).stdout).toMatch(/It is a constant.*Dismissed: 1 finding.*GATE: PASS/s);
    expect(world.model.calls).toBe(calls);

    world.write({ 'app.js': `// a line above\n${faulty}` });
    expect((await world.review()).code).toBe(0);
    expect(earlierFindings(world.model.requests.at(-1))).toMatchObject([
      { id, state: 'dismissed', reason: 'It is a constant' },
    ]);

    world.write({ 'app.js': source('const total = 2 * BUG_sum;') });
    expect(await world.review()).toMatchObject({ code: 1, findings: [{ id, state: 'open' }] });
    await world.cli(['dismiss', id, '--reason', 'Still a constant']);
    expect((await world.status()).code).toBe(0);
  });
});

describe('a reviewer closes only what it can see', () => {
  test('a finding in an excluded file is not put to it, and still fails a plain status', async () => {
    const { world, id } = await failing();
    world.commit({ 'other.js': 'edited\n' });
    const excluding = await world.review('--exclude', 'app.js');
    expect(earlierFindings(world.model.requests.at(-1))).toEqual([]);
    expect(excluding).toMatchObject({ code: 1, findings: [{ id, state: 'open' }] });
    expect(excluding.notes.join('\n')).toContain(`not asked about ${id}`);
    expect((await world.status()).code).toBe(1);
  });

  test('a fix made while the file is excluded stays in doubt, until a review sees it', async () => {
    const { world, id } = await failing();
    world.commit({ 'app.js': mended });
    const calls = world.model.requests.length;
    expect(await world.review('--exclude', 'app.js')).toMatchObject({ code: 3, reason: 'in_doubt' });
    expect(world.model.requests).toHaveLength(calls);
    expect(await world.review()).toMatchObject({ code: 0, findings: [{ id, state: 'fixed' }] });
  });

  test('deleting the file is a fix, even where it is excluded', async () => {
    const { world, id } = await failing();
    world.git('rm', '-q', 'app.js');
    world.commit();
    expect(await world.review('--exclude', 'app.js')).toMatchObject({ code: 0, findings: [{ id, state: 'fixed' }] });
  });

  test("with the diff only, it gets the finding's lines, however far away the edit is", async () => {
    const { world, id } = await failing();
    world.commit({ 'app.js': source('const total = BUG_sum;', '// A header\n') });
    expect(await world.review('--diff-only')).toMatchObject({ code: 1, findings: [{ id, state: 'open' }] });
    expect(diffIn(world.model.requests.at(-1))).toContain('+const total = BUG_sum;');
  });
});
