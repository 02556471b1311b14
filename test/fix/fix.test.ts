import { chmodSync, existsSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { say } from '../support/model.js';
import { asksForEdits, editing, honest, liar } from '../support/reviewer.js';
import { setUp, token } from '../support/setup.js';
import { sharedText } from '../support/team.js';

const slow = { tags: ['slow'] };
const bug = 'const a = call(BUG_a);\n';
const edit = (old, replacement, path = 'a.js') => ({ path, old, new: replacement });

async function failed(files = { 'a.js': bug }, options = {}) {
  const world = await setUp({ diffOnly: true, ...options });
  world.commit(files);
  const { findings } = await world.review();
  const fix = async (...args) => {
    const before = world.model.calls;
    return { ...(await world.json(['fix', ...args])), calls: world.model.calls - before };
  };
  return { world, fix, findings };
}

test('a proposal changes nothing and is not shared, and --apply reuses it so that status passes', async () => {
  const { world, fix, findings } = await failed(undefined, { diffOnly: false });
  const remote = world.addRemote();
  world.git('push', '-q', 'origin', 'feature');
  const objects = world.git('count-objects');
  expect(await fix()).toMatchObject({
    code: 0,
    calls: 2,
    applied: false,
    patch: expect.stringContaining('+const a = call(fixed_a)'),
  });
  expect([world.git('status', '--porcelain'), world.git('count-objects')]).toEqual(['', objects]);
  expect(await world.status()).toMatchObject({
    code: 1,
    findings: [{ id: findings[0].id, state: 'open', in_doubt: false }],
  });
  expect((await world.json(['show'])).code).toBe(1);
  await world.cli(['sync']);
  expect(sharedText(world, remote).trim().split('\n')).toHaveLength(1);

  expect(await fix('--apply')).toMatchObject({ code: 0, calls: 0, applied: true, reused: true });
  expect([world.git('diff', '--name-only'), world.git('diff', '--cached')]).toEqual(['a.js', '']);
  expect((await world.status()).code).toBe(0);
  expect((await world.json(['log'])).totals.usage.input_tokens).toBe(1000 * world.model.requests.length);
  expect((await fix()).reason).toBe('nothing_to_do');
});

test('--output writes a patch that git apply takes, with secrets, line ends and modes as they were', async () => {
  const text = (word) => `\uFEFFconst key = '${token}';\r\nconst é = call(${word});\r\nlast();`;
  const { world, fix } = await failed({ 'my é.js': text('BUG_a') });
  chmodSync(join(world.root, 'my é.js'), 0o755);
  await world.review();
  const seen = "'[masked github secret]';\nconst é = call(BUG_a);\n";
  world.model.script = editing([edit(seen, seen.replace('BUG_a', 'fine'), './my é.js'), edit('', 'new\n', 'lib/b.js')]);
  const result = await fix('--output', 'fix.patch');
  expect(result.code).toBe(0);
  chmodSync(join(world.root, 'fix.patch'), 0o644);
  await fix('--output', 'fix.patch');
  expect(statSync(join(world.root, 'fix.patch')).mode & 0o777).toBe(0o600);
  expect(JSON.stringify([result, world.logText(), world.model.requests.map(({ text }) => text)])).not.toContain(token);

  world.git('apply', 'fix.patch');
  expect([world.read('my é.js'), world.read('lib/b.js')]).toEqual([text('fine'), 'new\n']);
  expect([statSync(join(world.root, 'my é.js')).mode & 0o111, (await world.status()).code]).toEqual([0o111, 0]);
});

test('a patch that fails gets one more try, with its findings', slow, async () => {
  const { world, fix } = await failed();
  world.model.script = editing([edit('BUG_a', 'BUG_b')], [edit('BUG_b', 'fine')]);
  expect(await fix('--apply')).toMatchObject({ code: 0, calls: 4 });
  expect([world.read('a.js'), (await world.status()).code]).toEqual(['const a = call(fine);\n', 0]);
});

test(
  'a patch that fails twice is not applied, leaves no finding, and cannot pass by being proposed again',
  slow,
  async () => {
    const { world, fix } = await failed();
    const script = () => editing([edit('BUG_a', 'BUG_b')], [edit('BUG_b', 'BUG_c')]);
    world.model.script = script();
    expect(await fix('--apply')).toMatchObject({ code: 1, calls: 4, applied: false });
    expect([world.read('a.js'), (await world.status()).findings]).toMatchObject([bug, [{ title: 'BUG_a' }]]);
    const again = script();
    world.model.script = (request) => (asksForEdits(request) ? again(request) : liar(request));
    expect(await fix('--apply')).toMatchObject({ code: 1, calls: 2 });
  },
);

test(
  'an edit that does not match or names a forbidden path is refused, and nothing is half applied',
  slow,
  async () => {
    const files = {
      '.env': 'KEY=1\n',
      '.gitignore': 'build/\n',
      '.gitattributes': 'gen.js linguist-generated\n',
      'gen.js': 'one\n',
      'image.png': '\0\0one',
      'package-lock.json': 'one',
      'twice.js': 'x x',
      '.codex-review.toml': 'exclude = ["vendor/"]\n',
    };
    const { world, fix } = await failed(undefined, { files });
    symlinkSync(world.home, join(world.root, 'link'));
    world.write({ 'build/old.js': 'one\n' });
    await world.review();
    const before = world.git('status', '--porcelain', '--ignored');
    const refused = [
      [edit('nowhere', 'x'), 'not in the file'],
      [edit('x', 'y', 'twice.js'), 'more than once'],
      [edit('', 'y', 'twice.js'), 'exists'],
      [edit('x', 'y', 'missing.js'), 'no such file'],
      ...['.env', 'build/old.js', 'gen.js'].map((path) => [
        edit(path === '.env' ? 'KEY' : 'one', 'two', path),
        'cannot see',
      ]),
      ...['.env.local', 'build/new.js', 'vendor/new.js'].map((path) => [edit('', 'x', path), 'cannot see']),
      [edit('one', 'two', 'image.png'), 'binary'],
      [edit('one', 'two', 'package-lock.json'), 'lock file'],
      ...['../out.js', `${world.home}/out.js`, '.git/hooks/pre-commit', 'x/.GIT/config', ''].map((path) => [
        edit('', 'x', path),
        'no plain path',
      ]),
      ...['link/out.js', 'A.js', 'a.js/b.js'].map((path) => [edit('', 'x', path), 'clashes']),
      [edit(world.home, '/etc', 'link'), 'a link'],
    ];
    for (const [bad, why] of refused) {
      world.model.script = editing([edit('BUG_a', 'fine'), bad]);
      expect(await fix('--apply'), bad.path).toMatchObject({
        code: 3,
        reason: 'bad_edit',
        calls: 1,
        message: expect.stringContaining(why),
      });
    }
    expect([world.git('status', '--porcelain', '--ignored'), existsSync(`${world.home}/out.js`)]).toEqual([
      before,
      false,
    ]);
  },
);

test(
  '--apply does not write over an edit that was made meanwhile, and then reuses the patch if it still fits',
  slow,
  async () => {
    const { world, fix } = await failed();
    world.model.script = (request) => {
      world.write({ 'b.js': 'mine\n' });
      return honest(request);
    };
    expect([await fix('--apply'), world.read('a.js')]).toMatchObject([
      { code: 3, reason: 'content_changed', applied: false },
      bug,
    ]);
    expect([await fix('--apply'), await world.status()]).toMatchObject([{ code: 0, calls: 1 }, { code: 0 }]);
  },
);

test('named findings: advice can be fixed, and a patch is not applied while another blocks', slow, async () => {
  const { world, fix, findings } = await failed({ 'a.js': bug, 'b.js': 'const b = other(BUG_b_P3);\n' });
  const [blocker, advice] = findings.map(({ id }) => id);
  expect(await fix(advice, '--apply')).toMatchObject({ code: 1, calls: 2, patch_fixes: true, applied: false });
  world.model.script = editing([edit('BUG_a', 'fine')], []);
  expect(await fix(blocker, advice, '--apply')).toMatchObject({ code: 3, reason: 'no_patch', applied: false });
  world.model.script = honest;
  expect(await fix(blocker, advice.slice(0, 6), '--apply')).toMatchObject({ code: 0 });
  expect((await fix(advice)).reason).toBe('usage');
});

test('without a usable patch, a review or the budget, there is no PASS', slow, async () => {
  const { world, fix } = await failed();
  expect(await fix('--max-cost', '0.3')).toMatchObject({ reason: 'over_budget', calls: 0 });
  expect(await fix('--output', 'no/such/folder')).toMatchObject({ code: 2, calls: 0 });
  for (const reply of [
    'I would rather not.',
    { edits: [], explanation: 'It is right.' },
    { edits: [{ path: 'a.js', old: 'BUG_a' }] },
  ]) {
    world.model.script = () => say(reply);
    expect(await fix('--apply')).toMatchObject({ code: 3, reason: 'no_patch' });
  }
  world.model.script = (request) => (asksForEdits(request) ? honest(request) : say('Looks fine.'));
  expect(await fix('--apply')).toMatchObject({ code: 3, reason: 'no_verdict', applied: false });
  world.write({ 'a.js': 'unread\n' });
  expect(await fix()).toMatchObject({ code: 3, next: 'codex-review review', calls: 0 });
});

test('with autocrlf, from a subfolder, --apply keeps the line ends of the working tree', slow, async () => {
  const { world } = await failed({
    '.gitattributes': '*.js text eol=crlf\n',
    'a.js': bug.replace('\n', '\r\n'),
    'sub/b.txt': 'b\n',
  });
  expect((await world.json(['fix', '--apply'], { cwd: join(world.root, 'sub') })).code).toBe(0);
  expect([readFileSync(join(world.root, 'a.js'), 'utf8'), (await world.status()).code]).toEqual([
    'const a = call(fixed_a);\r\n',
    0,
  ]);
});

test(
  'a name that the prompt has to disguise is written as it was, and --apply refuses another commit',
  slow,
  async () => {
    const { world, fix } = await failed({ 'a.js': 'call(PLAN_START_DATE, BUG_a);\n' });
    world.model.script = editing([edit('PLAN＿START_DATE, BUG_a', 'PLAN＿START_DATE')]);
    expect([(await fix('--apply')).code, world.read('a.js')]).toEqual([0, 'call(PLAN_START_DATE);\n']);
    world.commit();
    expect(await fix('--head', 'HEAD^', '--apply')).toMatchObject({ code: 2, calls: 0 });
  },
);

test(
  '--apply keeps permissions, line ends and what a filter keeps out of git, and --output overwrites no source',
  slow,
  async () => {
    const text = (word) => `first();\r\nOUTPUT precious\r\nconst a = call(${word});\r\n`;
    const world = await setUp({ diffOnly: true, files: { '.gitattributes': '* text=auto\na.js filter=strip\n' } });
    world.git('config', 'filter.strip.clean', "sed '/^OUTPUT/d'");
    world.commit({ 'a.js': text('BUG_a') });
    chmodSync(join(world.root, 'a.js'), 0o600);
    await world.review();
    expect((await world.json(['fix', '--output', 'a.js'])).code).toBe(2);
    expect([(await world.json(['fix', '--apply'])).code, (await world.status()).code]).toEqual([0, 0]);
    expect([world.read('a.js'), statSync(join(world.root, 'a.js')).mode & 0o777]).toEqual([text('fixed_a'), 0o600]);
  },
);

test('the patch masks a secret that only another file of the change gives away', slow, async () => {
  const value = 'Zx9qLm42Tt7vWp1Rk8sd';
  const { fix } = await failed({
    'conf.js': `const password = "${value}";\n`,
    'a.js': `call(BUG_a); login("admin", "${value}");\n`,
  });
  const result = await fix();
  expect([result.code, JSON.stringify(result)]).toEqual([0, expect.not.stringContaining(value)]);
});

test('--output replaces its own patch, and not one that is source code', slow, async () => {
  const { world, fix } = await failed({ 'a.js': 'BUG_a\n', 'vendor.patch': 'diff --git a/x b/x\n' });
  expect(await fix('--output', 'vendor.patch')).toMatchObject({ code: 2, calls: 0 });
  expect([(await fix('--output', 'fix.patch')).code, (await fix('--output', 'fix.patch')).code]).toEqual([0, 0]);
  expect(world.read('vendor.patch')).toBe('diff --git a/x b/x\n');
});
