// @module-tag slow
import { describe, expect, test } from 'vitest';
import { keygen } from '../../lib/commands/keygen.js';
import { withChecksum } from '../../lib/log/formats/common.js';
import { answer, answering } from '../support/reviewer.js';
import { setUp } from '../support/setup.js';
import { sharedText } from '../support/team.js';

const [listed, other] = [keygen(), keygen()];
const signers = `[signers]\nci = "${listed.public_key}"\n`;
const signedWith = (keys) => ({ env: { CODEX_REVIEW_SIGNING_KEY: keys.private_key } });

/** A laptop with a pushed branch. Each `machine()` is a fresh clone that has synced. */
async function start(config, files = { 'a.js': 'fine\n' }) {
  const laptop = await setUp({ files: { 'app.js': 'one\n', '.codex-review.toml': `shell = false\n${config}` } });
  const remote = laptop.addRemote();
  const push = (edits) => {
    laptop.commit(edits);
    laptop.git('push', '-q', 'origin', 'feature');
  };
  push(files);
  let count = 0;
  const machine = async () => {
    const clone = laptop.clone(`machine${++count}`, '--branch', 'feature');
    await clone.cli(['sync']);
    return clone;
  };
  return { laptop, remote, push, machine };
}

describe('without signers', () => {
  test.each([
    ['', ['--diff-only'], 'saw the diff only'],
    ['', ['spelling only'], 'had a focus'],
    ['effort = "high"', ['--effort', 'low'], 'effort was not high'],
    ['model = "large"', ['--model', 'small'], 'model was not large'],
  ])('under the config "%s", a shared review with %s does not count', async (config, flags, reason) => {
    const { laptop, machine } = await start(config);
    await laptop.review(...flags);
    await laptop.cli(['sync']);
    const ci = await machine();
    expect(await ci.status()).toMatchObject({ code: 3, notes: [expect.stringContaining(reason)] });
    expect(await ci.review()).toMatchObject({ code: 0, reused: false });
  });

  test('a plain review counts, and a dismissal from a laptop does not look verified', async () => {
    const { laptop, machine } = await start('', { 'a.js': 'call(BUG_a);\n' });
    const { id } = (await laptop.review()).findings[0];
    await laptop.cli(['dismiss', id, '--reason', 'Fine'], { env: { GITHUB_ACTOR: 'security-lead' } });
    await laptop.cli(['sync']);
    const { stdout, exitCode } = await (await machine()).cli(['status', '--format', 'markdown']);
    expect([exitCode, stdout]).toEqual([0, expect.stringContaining('name not verified')]);
    expect(stdout).not.toContain('security-lead');
  });

  test('--signed says what is missing', async () => {
    const { laptop } = await start('');
    expect(await laptop.status('--signed')).toMatchObject({ code: 2, message: expect.stringContaining('[signers]') });
  });
});

describe('with signers', () => {
  test('an unsigned PASS counts only where it was made, and a signed one everywhere, until its key is removed', async () => {
    const { laptop, machine } = await start(signers);
    await laptop.review();
    await laptop.cli(['sync']);
    expect([(await laptop.status()).code, (await laptop.status('--signed')).code]).toEqual([0, 3]);

    const ci = await machine();
    expect(await ci.json(['review'], signedWith(listed))).toMatchObject({ code: 0, reused: false });
    await ci.cli(['sync']);
    await laptop.cli(['sync']);
    expect(await laptop.status('--signed')).toMatchObject({ code: 0, chain: [{ signer: 'ci' }] });

    laptop.git('checkout', '-q', 'main');
    laptop.commit({ '.codex-review.toml': signers.replace(listed.public_key, other.public_key) });
    laptop.git('push', '-q', 'origin', 'main');
    expect((await (await machine()).status()).code).toBe(3);
  });

  test('a run with the key does not build on unsigned reviews, and its dismissal needs no second person', async () => {
    const { laptop, machine } = await start(`dismissals = "second-person"\n${signers}`, { 'a.js': 'call(BUG_a);\n' });
    const { id } = (await laptop.review()).findings[0];
    expect((await laptop.json(['review'], signedWith(listed))).reused).toBe(false);
    await laptop.cli(['dismiss', id, '--reason', 'Fine'], signedWith(listed));
    await laptop.cli(['sync']);
    expect((await (await machine()).status('--signed')).code).toBe(0);
  });

  test("a laptop's finding counts, and its dismissal or fix does not", async () => {
    const { laptop, push, machine } = await start(signers, { 'a.js': 'call(BUG_a);\n' });
    const { id } = (await laptop.review()).findings[0];
    await laptop.cli(['dismiss', id, '--reason', 'Fine']);
    await laptop.cli(['sync']);
    expect((await (await machine()).status()).code).toBe(1);

    await laptop.cli(['dismiss', id, '--undo']);
    push({ 'b.js': 'guard();\n' });
    laptop.model.script = answering(answer([], { prior_findings: [{ id, state: 'fixed', note: '' }] }));
    expect((await laptop.review()).code).toBe(0);
    await laptop.cli(['sync']);
    expect((await (await machine()).status()).findings).toMatchObject([{ id, state: 'open' }]);
  });

  test('a signed record that was edited does not count', async () => {
    const { laptop, remote, machine } = await start(signers, { 'a.js': 'call(BUG_a);\n' });
    await laptop.json(['review'], signedWith(listed));
    await laptop.cli(['sync']);
    const record = JSON.parse(sharedText(laptop, remote));
    record.review = withChecksum({ ...record.review, findings: [], reports: [], verdict: 'pass' });
    laptop.git('switch', '-q', '--orphan', 'forged');
    laptop.commit({ 'forged.jsonl': `${JSON.stringify(record)}\n` });
    laptop.git('push', '-qf', 'origin', 'HEAD:refs/codex-review/log');
    expect((await (await machine()).status()).code).toBe(3);
  });

  test('an edited copy cannot take the place of a signed FAIL', async () => {
    const { laptop, remote, machine } = await start(signers, { 'a.js': 'call(BUG_a);\n' });
    await laptop.json(['review'], signedWith(listed));
    await laptop.cli(['sync']);
    const real = sharedText(laptop, remote).trim();
    const record = JSON.parse(real);
    record.review = withChecksum({ ...record.review, reports: [], verdict: 'pass' });
    laptop.git('switch', '-q', '--orphan', 'forged');
    laptop.commit({ 'both.jsonl': `${JSON.stringify(record)}\n${real}\n` });
    laptop.git('push', '-qf', 'origin', 'HEAD:refs/codex-review/log');
    const clone = await machine();
    expect([(await clone.status('--signed')).code, (await clone.status('--signed')).code]).toEqual([1, 1]);
  });

  test.each([
    ['not a key', 'is not a private key'],
    [listed.public_key, 'is not a private key'],
    [other.private_key, 'not the key of a listed signer'],
  ])('the key %s is refused before any model call', async (key, message) => {
    const { laptop } = await start(signers);
    const result = await laptop.json(['review'], signedWith({ private_key: key }));
    expect([result.code, result.message, laptop.model.requests]).toEqual([2, expect.stringContaining(message), []]);
  });
});

test('a team that moves to a branch keeps its records, and a branch with code is refused', async () => {
  const { laptop, remote, machine } = await start('');
  await laptop.review();
  await laptop.cli(['sync']);
  const useRef = (ref) => {
    laptop.git('checkout', '-q', 'main');
    laptop.commit({ '.codex-review.toml': `shared_ref = "${ref}"\n` });
    laptop.git('push', '-q', 'origin', 'main');
  };
  useRef('refs/heads/feature');
  expect(await laptop.cli(['sync'])).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('is not a log') });
  useRef('refs/heads/review-log');
  await machine();
  laptop.git('--git-dir', remote, 'update-ref', '-d', 'refs/codex-review/log');
  expect((await (await machine()).status()).code).toBe(0);
});

test('files at the top of a shared ref are read and moved into folders, and a rewind is noticed and repaired', async () => {
  const { laptop, remote, push, machine } = await start('');
  await laptop.review();
  await laptop.cli(['sync']);
  const text = sharedText(laptop, remote);
  laptop.git('switch', '-q', '--orphan', 'flat');
  laptop.commit({ 'old.jsonl': `${text}\n` });
  laptop.git('push', '-qf', 'origin', 'HEAD:refs/codex-review/log');
  laptop.git('switch', '-q', 'feature');
  push({ 'b.js': 'more\n' });
  const ci = await machine();
  expect((await ci.review()).incremental).toBe(true);
  await ci.cli(['sync']);
  const paths = laptop.git('--git-dir', remote, 'ls-tree', '-r', '--name-only', 'refs/codex-review/log').split('\n');
  expect(paths).toEqual([expect.stringMatching(/^\w\w\//), expect.stringMatching(/^\w\w\//)]);

  laptop.git('push', '-qf', 'origin', 'flat:refs/codex-review/log');
  expect(await ci.json(['sync'])).toMatchObject({ rewound: true, sent: 1 });
  expect((await (await machine()).status()).code).toBe(0);
});
