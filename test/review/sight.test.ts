// What the gate reads and stores of a file, and what the reviewer gets of an earlier finding, with real git and Codex.
import { crc32 } from 'node:zlib';
import { expect, test } from 'vitest';
import { fingerprintOf } from '../../lib/findings/fingerprint.js';
import { say } from '../support/model.js';
import { answer, answering, diffIn, earlierFindings, finding, liar } from '../support/reviewer.js';
import { setUp } from '../support/setup.js';
import { filler } from '../support/world.js';

// The first review only has to leave a finding in the log, so its reviewer needs no tools.
const quick = ['--diff-only'];
const reporting = (fields) => answering(answer([finding(fields)]));
const lastEarlier = (world) => earlierFindings(world.model.requests.at(-1));

// A long password is also looked for where it stands bare. Only the masking protects a short one.
const passwords = ['correcthorsebattery9', 'hunter2'];

test.each(passwords)('no hash in the log is of the secret %s, its line, or a single word', async (password) => {
  const world = await setUp({ diffOnly: true });
  const connect = `connect('postgres://admin:${password}@db/shop');`;
  world.write({ '.env': `DB_PASSWORD=${password}\n`, 'db.js': `${connect}\nshutdownEverything();\n` });
  const places = [{ path: '.env' }, { path: 'db.js' }, { path: 'db.js', line: 2 }, { path: 'app.js' }];
  world.model.script = answering(answer(places.map(finding)));
  expect((await world.review(...quick)).findings).toHaveLength(4);
  world.write({ '.env': null, 'db.js': `${connect}\nrestartEverything();\n` });
  world.model.script = liar;
  expect(await world.review()).toMatchObject({ code: 0 });
  expect(world.model.requests.at(-1).prompt).not.toContain(password);

  for (const text of [password, `DB_PASSWORD=${password}`, connect, 'shutdownEverything', 'restartEverything();']) {
    for (const hash of [fingerprintOf(text), String(crc32(text)), crc32(text).toString(36)]) {
      expect(world.logText(), `a hash of ${text}`).not.toContain(hash);
    }
  }
});

test('a finding in a committed secret file is judged only once the file is removed', async () => {
  const world = await setUp();
  world.commit({ '.env': 'TOKEN=one\n', 'new.js': 'fine\n' });
  world.model.script = reporting({ path: '.env' });
  await world.review(...quick);
  world.model.script = liar;
  world.commit({ '.env': 'TOKEN=two\n', 'new.js': 'finer\n' });
  expect(await world.review()).toMatchObject({ reason: 'in_doubt' });
  world.commit({ '.env': null });
  expect(await world.review()).toMatchObject({ code: 0, findings: [{ state: 'fixed' }] });
});

test('a finding in a long lock file gets its real line, and is judged from the lines that stand there now', async () => {
  const lock = (version, host) => {
    const packages = Array.from({ length: 600 }, (_, index) => [
      `node_modules/pkg${index}`,
      { version, resolved: `https://${index === 300 ? host : 'packages.example.com'}/pkg${index}-${version}.tgz` },
    ]);
    return `${JSON.stringify(Object.fromEntries(packages), null, 2)}\n`;
  };
  const world = await setUp({ files: { 'package-lock.json': lock('1.0.0', 'packages.example.com') } });
  world.commit({ 'package-lock.json': lock('2.0.0', 'evil.example.net') });
  world.model.script = reporting({ path: 'package-lock.json', line: 2 });
  expect((await world.review(...quick)).findings).toMatchObject([{ line_start: 1204 }]);

  world.commit({ 'package-lock.json': lock('2.0.0', 'packages.example.com') });
  world.model.script = liar;
  expect(await world.review()).toMatchObject({ code: 0, findings: [{ state: 'fixed' }] });
  const code = expect.stringMatching(/^1204 +"resolved": "https:\/\/packages.example.com\/pkg300-2.0.0.tgz"$/m);
  expect(lastEarlier(world)).toMatchObject([{ gone: true, code }]);
});

test("a small fix round has the finding's lines, and wide context around the edit", async () => {
  const world = await setUp();
  const middle = filler(4000, 1);
  world.commit({ 'new.js': `charge(BUG_twice);\n${middle}${filler(4000, 2)}` });
  await world.review(...quick);
  world.commit({ 'new.js': `charge(BUG_twice);\n${middle}edited();\n${filler(4000, 2)}` });
  await world.review();
  expect(lastEarlier(world)).toMatchObject([{ code: expect.stringMatching(/^1 charge\(BUG_twice\);\n2 export/) }]);
  expect(diffIn(world.model.requests.at(-1)).match(/^ export/gm)).toHaveLength(24);
});

test('the report says in one line that a confirmed fix was edited', async () => {
  const world = await setUp();
  world.commit({ 'new.js': 'charge(BUG_twice);\n' });
  await world.review(...quick);
  world.commit({ 'new.js': 'charge(once);\n' });
  await world.review();
  world.commit({ 'new.js': 'charge(exactlyOnce);\n' });
  for (const command of ['status', 'findings']) {
    const { stdout } = await world.cli([command]);
    expect(stdout).toMatch(/^The fix for f\w+ \(BUG_twice\) was edited/m);
    expect(stdout).not.toMatch(/It breaks|1 finding is open|\[P1\]/);
  }
});

test('the reviewer can reopen a dismissal, and the report says why it ended', async () => {
  const world = await setUp({ files: { 'caller.js': 'takeLock(account);\nrun(input);\n' } });
  world.commit({ 'new.js': 'balance = BUG_race;\n' });
  const [{ id }] = (await world.review(...quick)).findings;
  await world.cli(['dismiss', id, '--reason', 'The caller holds the lock']);
  world.commit({ 'caller.js': 'run(input);\n' });
  const prior_findings = [{ id, state: 'reopened', note: 'caller.js no longer takes it.' }];
  world.model.script = () => say(answer([], { prior_findings, overall_correctness: 'patch is incorrect' }));

  const { stdout, exitCode } = await world.cli(['review']);
  expect(exitCode).toBe(1);
  expect(stdout).toMatch(
    /no longer takes it.*Dismissal ended: f\w+, because Codex found .* The caller holds the lock/s,
  );
  expect(world.model.requests.at(-1).prompt).toContain('give it the state "reopened"');
  expect(await world.status()).toMatchObject({ code: 1, findings: [{ id, ended_dismissal: { why: 'reopened' } }] });
  expect((await world.json(['show', id])).history.at(-1)).toMatchObject({ event: 'reopened' });
});

test('a "fixed" after only a rebase is refused, with the way out', async () => {
  const world = await setUp({ files: { 'app.js': filler(900) } });
  world.commit({ 'app.js': `${filler(900)}charge(BUG_twice);\n` });
  const [{ id }] = (await world.review(...quick)).findings;
  world.git('checkout', '-q', 'main');
  world.commit({ 'app.js': `guard();\n${filler(900)}` });
  world.git('rebase', '-q', 'main', 'feature');
  world.model.script = liar;
  const note = expect.stringMatching(new RegExp(`a rebase or a merge does not count.*codex-review dismiss ${id}`));
  expect(await world.review()).toMatchObject({ code: 1, notes: [note], next: 'codex-review review' });
});

test("on a HEAD that another tool moves, as jj does, one change's finding is not put to another", async () => {
  const world = await setUp();
  world.git('checkout', '-q', '--detach');
  world.commit({ 'app.js': 'charge(BUG_twice);\n' });
  await world.review(...quick);
  world.git('update-ref', '--no-deref', '-m', 'export from jj', 'HEAD', 'main');
  world.git('read-tree', '--reset', '-u', 'HEAD');
  world.commit({ 'app.js': 'export const one = 1;\nexport const two = 2;\n' });
  expect(await world.review(...quick)).toMatchObject({ code: 0, findings: [] });
  expect(lastEarlier(world)).toEqual([]);
});

test('a secret that only another file shows to be one is neither quoted nor hashed', async () => {
  const world = await setUp();
  const use = "login('admin', 'correcthorsebattery9');";
  world.commit({ 'db.js': "connect('postgres://admin:correcthorsebattery9@db/shop');\n", 'use.js': `${use}\n` });
  world.model.script = reporting({ path: 'use.js' });
  await world.review(...quick);
  world.commit({ 'more.js': 'more();\n' });
  await world.review();
  expect(lastEarlier(world)).toMatchObject([{ code: "1 login('admin', '[masked password secret]');" }]);
  expect(world.logText()).not.toContain(fingerprintOf(use));
});

test('dropping a reviewed file while it is excluded is not covered for a plain status', async () => {
  const world = await setUp();
  world.write({ 'use.js': filler(900), 'guard.js': 'guard(input);\n' });
  await world.review(...quick);
  world.write({ 'guard.js': null });
  expect(await world.review('--exclude', 'guard.js')).toMatchObject({ code: 0 });
  expect(await world.status()).toMatchObject({ reason: 'not_covered' });
  expect(await world.review()).toMatchObject({ code: 0 });
});

test('an empty file does not tie a finding to another branch that adds one', async () => {
  const world = await setUp();
  world.commit({ 'a/__init__.py': '', 'a/new.py': 'charge(order)\n' });
  world.model.script = reporting({ path: 'app.js' });
  await world.review(...quick);
  world.git('checkout', '-qb', 'other', 'main');
  world.commit({ 'b/.gitkeep': '' });
  expect(await world.status()).toMatchObject({ findings: [] });
});
