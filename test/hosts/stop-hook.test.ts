// @module-tag slow
import { copyFileSync, existsSync, lstatSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { refuse } from '../support/model.js';
import { answer, answering, finding } from '../support/reviewer.js';
import { setUp } from '../support/setup.js';
import { bin } from '../support/world.js';

async function stop(
  world,
  event = {},
  input = JSON.stringify({ session_id: 's', cwd: world.root, hook_event_name: 'Stop', ...event }),
) {
  const { exitCode, stdout } = await world.cli(['hook', 'stop'], { cwd: world.home, input });
  expect(exitCode).toBe(0);
  return JSON.parse(stdout);
}

const letGo = (why) => ({ systemMessage: expect.stringMatching(new RegExp(`has NOT passed.*${why}`)) });

const start = (world, event = {}) =>
  world.cli(['hook', 'start'], { input: JSON.stringify({ session_id: 's', cwd: world.root, ...event }) });

test('blocks with the findings, and lets go after a stop with no edit, or after three blocks', async () => {
  const world = await setUp({ diffOnly: true });
  expect(await stop(world)).toEqual({});
  world.write({ 'new.js': 'BUG_blocking\nBUG_minor_P3\n' });
  const reply = await stop(world);
  expect(reply).toEqual({ decision: 'block', reason: expect.stringContaining('new.js:1 BUG_blocking') });
  expect(reply.reason).not.toContain('BUG_minor');
  expect([await stop(world), world.model.calls]).toEqual([letGo('stopped with no edit'), 1]);

  const replies = [];
  for (let round = 0; round < 4; round++) {
    world.write({ 'other.js': `call(BUG_${round});\n` });
    replies.push(await stop(world));
  }
  expect(replies).toMatchObject([
    { decision: 'block' },
    { decision: 'block' },
    { decision: 'block' },
    letGo('3 blocks'),
  ]);
});

test.each([
  ['reviewed', true],
  ['never reviewed', false],
])("does not block on the user's own earlier defect, which was %s", async (_, isReviewed) => {
  const world = await setUp({ diffOnly: true });
  const mine = 'const total = compute(BUG_mine);\n';
  world.write({ 'new.js': mine });
  if (isReviewed) await world.review();
  await start(world);
  world.write({ 'NOTES.md': 'Notes\n' });
  expect(await stop(world)).toEqual(letGo('earlier work'));
  world.write({ 'other.js': 'const other = work(BUG_also_mine);\n' });
  await start(world);
  world.write({
    'other.js': 'const added = line(above);\nconst other = work(BUG_also_mine);\n',
    'new.js': `const above = first(line);\n${mine}`,
  });
  expect(await stop(world)).toEqual(letGo('earlier work'));
  await start(world);
  world.write({ 'new.js': `const above = first(BUG_agent);\n${mine}` });
  const { reason } = await stop(world);
  expect([reason.includes('BUG_agent'), reason.includes('BUG_mine')]).toEqual([true, false]);
});

test.each([
  ['a notification', {}, { prompt: '<task-notification>done</task-notification>' }, 'block'],
  ['a prompt while tasks ran', { background_tasks: [{}] }, { prompt: 'Go on' }, 'block'],
  ['a prompt after plan mode', { permission_mode: 'plan' }, { prompt: 'Go on' }, undefined],
  ['a prompt', {}, { prompt: 'Go on' }, undefined],
])('an edit between a stop and %s', async (_, stopEvent, startEvent, decision) => {
  const world = await setUp({ diffOnly: true });
  await start(world);
  await stop(world, stopEvent);
  world.write({ 'new.js': 'BUG_between\n' });
  await start(world, startEvent);
  expect((await stop(world)).decision).toBe(decision);
});

test('blocks on reviewed lines that the turn broke by removing their guard', async () => {
  const world = await setUp({ diffOnly: true });
  const use = 'const name = user.profile.name;\n';
  world.commit({ 'new.js': `if (!user) return null;\n${use}` });
  await world.review();
  await start(world);
  world.write({ 'new.js': use });
  world.model.script = answering(answer([finding({ path: 'new.js' })]));
  expect((await stop(world)).decision).toBe('block');
});

test('a session above several repositories reviews those that the turn edited', async () => {
  const world = await setUp({ diffOnly: true });
  world.addRemote();
  const other = world.clone('group/other');
  other.write({ 'theirs.js': 'BUG_earlier\n' });
  await start(world, { cwd: world.dir });
  world.write({ 'new.js': 'BUG_below\n' });
  expect((await stop(world, { cwd: world.dir })).reason).toMatch(new RegExp(`In ${world.root}: .*BUG_below`, 's'));
  expect(world.model.calls).toBe(1);
});

test('lets go, and says so, when the review cannot be verified', async () => {
  const world = await setUp({ diffOnly: true });
  world.write({ 'new.js': 'fine\n' });
  world.model.script = () => refuse(401, { message: 'Bad key' });
  expect(await stop(world)).toEqual(letGo('codex login'));
  expect(await stop(world, {}, 'not json')).toEqual(letGo('Stop event'));
  expect(await stop(world, { cwd: world.home })).toEqual({});
});

test("the reason fits Claude Code's limit", async () => {
  const world = await setUp({ diffOnly: true });
  world.write({ 'new.js': Array.from({ length: 200 }, (_, index) => `BUG_${'x'.repeat(200)}${index}\n`).join('') });
  expect((await stop(world)).reason).toMatch(/^.{5000,9900}codex-review show \w+$/s);
});

test.each([
  ['other keys', '{\n  "model": "x",\n  "big": 12345678901234567890\n}\n'],
  [
    'other hooks, a BOM, tabs and CRLF',
    `\uFEFF${JSON.stringify({ hooks: { Stop: [{ hooks: [{ type: 'command', command: 'mine' }] }], PreToolUse: [] } }, null, '\t').replaceAll('\n', '\r\n')}`,
  ],
])('the installer merges into a file with %s, once, and uninstall restores it', async (_, original) => {
  const world = await setUp({ diffOnly: true });
  const [file, real] = [join(world.home, '.claude/settings.json'), join(world.home, 'dotfiles.json')];
  world.write({ [`${world.home}/.claude/.keep`]: '', 'new.js': 'BUG_hooked\n' });
  writeFileSync(real, original, { mode: 0o600 });
  symlinkSync(real, file);
  await world.cli(['install', 'stop-hook']);
  expect((await world.cli(['install', 'stop-hook'])).stdout).toBe('The stop-hook is already installed.');
  const [handler] = JSON.parse(world.read(file).trim()).hooks.Stop.at(-1).hooks;
  expect(JSON.parse((await world.exec('sh', ['-c', handler.command], { input: '{}' })).stdout).decision).toBe('block');
  await world.cli(['uninstall', 'stop-hook']);
  expect([world.read(file), lstatSync(file).isSymbolicLink(), statSync(real).mode & 0o777]).toEqual([
    original,
    true,
    0o600,
  ]);
});

test('both hooks still run after an upgrade has removed the Node that installed them', async () => {
  const world = await setUp({ diffOnly: true });
  world.addRemote();
  world.commit({ 'new.js': 'BUG_hooked\n' });
  const oldNode = join(world.dir, 'node-v20.0.0');
  copyFileSync(process.execPath, oldNode);
  for (const hook of ['stop-hook', 'git-hook']) await world.exec(oldNode, [bin, 'install', hook]);
  rmSync(oldNode);

  const [handler] = JSON.parse(world.read(`${world.home}/.claude/settings.json`)).hooks.Stop[0].hooks;
  expect(handler.command).toContain(oldNode);
  expect(await world.exec('sh', ['-c', handler.command], { input: '{}' })).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('"decision":"block"'),
  });
  expect((await world.exec('git', ['push', 'origin', 'feature'])).stdout).toContain('BUG_hooked');
});

test("a project's settings get no local path, and a file that is not valid is left alone", async () => {
  const world = await setUp();
  await world.cli(['install', 'stop-hook', '--project']);
  expect(JSON.parse(world.read('.claude/settings.json'))).toEqual({
    hooks: {
      UserPromptSubmit: [{ hooks: [{ type: 'command', command: 'codex-review hook start', timeout: 30 }] }],
      Stop: [{ hooks: [{ type: 'command', command: 'codex-review hook stop', timeout: 600 }] }],
    },
  });
  await world.cli(['uninstall', 'stop-hook', '--project']);
  expect(existsSync(join(world.root, '.claude/settings.json'))).toBe(false);
  for (const broken of ['{\n"a": }', '[]', '{"hooks": {"Stop": 1}}']) {
    world.write({ '.claude/settings.json': broken });
    expect([
      (await world.cli(['install', 'stop-hook', '--project'])).exitCode,
      world.read('.claude/settings.json'),
    ]).toEqual([2, broken]);
  }
});

test('acts only on a turn that changed the content', async () => {
  const world = await setUp({ diffOnly: true });
  world.git('checkout', '-qb', 'theirs');
  world.commit({ 'theirs.js': 'BUG_theirs\n' });
  world.git('checkout', '-q', 'feature');
  world.commit({ 'mine.js': 'BUG_mine\n' });
  const turn = async (act) => {
    await start(world);
    await act();
    return (await stop(world)).decision;
  };
  expect(await stop(world, { permission_mode: 'plan' })).toEqual({});
  expect([await turn(() => {}), await turn(() => world.git('checkout', '-q', 'theirs'))]).toEqual([
    undefined,
    undefined,
  ]);
  expect(world.model.calls).toBe(0);
  const interrupted = async () => {
    world.commit({ 'more.js': 'BUG_more\n' });
    await start(world);
  };
  expect(await turn(interrupted)).toBe('block');
});

test('says so where git distrusts the checkout', async () => {
  const world = await setUp();
  world.env.GIT_TEST_ASSUME_DIFFERENT_OWNER = '1';
  expect(await stop(world)).toEqual(letGo('safe.directory'));
  expect([(await world.review()).code, (await world.json(['consult', 'Why?'])).code]).toEqual([3, 3]);
});

test('follows a turn whose commits left the change', async () => {
  const world = await setUp({ diffOnly: true });
  world.addRemote();
  world.git('checkout', '-q', 'main');
  await start(world);
  world.git('checkout', '-qb', 'aside');
  world.commit({ 'a.js': 'BUG_aside\n' });
  world.git('checkout', '-q', 'main');
  expect(await stop(world)).toEqual(letGo('another branch'));
  await start(world);
  world.commit({ 'b.js': 'BUG_pushed\n' });
  world.git('push', '-q', 'origin', 'main');
  world.write({ 'c.js': 'fine\n' });
  expect((await stop(world)).reason).toContain('BUG_pushed');
});

test('follows a pushed commit that the turn amended or rebased', async () => {
  const world = await setUp({ diffOnly: true });
  world.addRemote();
  world.git('checkout', '-q', 'main');
  await start(world);
  world.commit({ 'a.js': 'BUG_amended\n' });
  world.git('commit', '-q', '--amend', '-m', 'Reworded');
  world.git('push', '-q', 'origin', 'main');
  expect((await stop(world)).reason).toContain('BUG_amended');
  await stop(world);

  world.commit({ 'theirs.js': 'BUG_theirs\n' });
  world.git('push', '-q', 'origin', 'main');
  world.git('reset', '-q', '--hard', 'HEAD^');
  await start(world);
  world.commit({ 'b.js': 'BUG_rebased\n' });
  world.git('pull', '-q', '--rebase', 'origin', 'main');
  world.git('push', '-q', 'origin', 'main');
  const { reason } = await stop(world);
  expect(reason).toContain('BUG_rebased');
  expect(reason).not.toContain('BUG_theirs');
});

test("a stop in plan mode leaves the agent's edits to the next turn, and not the user's", async () => {
  const world = await setUp({ diffOnly: true });
  const plan = { permission_mode: 'plan' };
  await start(world);
  expect(await stop(world, plan)).toEqual({});
  world.write({ 'user.js': 'BUG_user\n' });
  await start(world);
  world.write({ 'agent.js': 'BUG_agent\n' });
  expect([await stop(world, plan), world.model.calls]).toEqual([{}, 0]);
  await start(world);
  const { reason } = await stop(world);
  expect(reason).toContain('BUG_agent');
  expect(reason).not.toContain('BUG_user');
});
