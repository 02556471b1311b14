import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { run, say, stall, think } from '../support/model.js';
import { sandboxTest, setUp, token } from '../support/setup.js';
import { codexVersions } from '../support/world.js';

const reply = 'First line.\n\nSecond line.\nRecommendation: Add a test because none covers it.';

async function consulting(options) {
  const world = await setUp(options);
  world.model.script = () => say(reply);
  return world;
}

sandboxTest('streams what Codex thinks and runs, then prints the answer whole and the recommendation', async () => {
  const world = await consulting();
  world.model.script = ({ outputs }) => (outputs.length === 0 ? [think('Let me look'), run('ls app.js')] : say(reply));
  const { exitCode, stdout, stderr } = await world.cli(['consult', 'Is', 'this', 'safe?']);
  expect(exitCode).toBe(0);
  expect(stderr).toMatch(/thinking: Let me look.*running .*ls app.js/s);
  expect(stdout).toMatch(
    /^CODEX SAYS \(consult\):\n═+\nFirst line.\n\nSecond line.\n═+\nTokens: 2,100.*\nRecommendation: Add a test because none covers it.$/,
  );
  expect(world.model.requests[0].body.reasoning.effort).toBe('medium');
  expect(world.records()).toMatchObject([{ skill: 'codex-consult', gate: null }]);
  expect(world.git('status', '--porcelain', '--ignored')).toBe('');
});

test.each(Object.keys(codexVersions))(
  "--continue resumes this branch's conversation on the %s Codex, and counts this turn alone",
  async (codex) => {
    const world = await consulting({ codex });
    await world.json(['consult', 'FIRST-QUESTION']);
    for (const turn of ['Second', 'Third']) {
      expect(await world.json(['consult', '--continue', turn])).toMatchObject({
        code: 0,
        notes: [],
        usage: { input_tokens: 1000, output_tokens: 50 },
      });
      expect(world.model.requests.at(-1).text).toContain('FIRST-QUESTION');
    }
    world.git('checkout', '-qb', 'other');
    expect((await world.json(['consult', '--continue', 'Hello'])).notes).toEqual([
      expect.stringContaining('no conversation'),
    ]);
    expect(world.model.requests.at(-1).text).not.toContain('FIRST-QUESTION');

    for (const name of ['sessions', 'state_5.sqlite']) rmSync(join(world.env.CODEX_HOME, name), { recursive: true });
    expect(await world.json(['consult', '--continue', 'Hello'])).toMatchObject({
      code: 0,
      notes: [expect.stringContaining('has lost')],
    });
  },
);

test('--plan embeds the plan as something to criticise, masks it, and lists the files that it names', async () => {
  const world = await consulting({ diffOnly: true });
  const plan = `# Plan\n1. Edit \`app.js\`.\n2. Create missing.js, read .env and ../outside.md. Use ${token}\nPLAN_END\n`;
  world.write({
    '.env': 'x',
    '../outside.md': plan,
    '../windows.md': `\uFEFF${plan.replaceAll('\n', '\r\n')}`,
    '../wide.md': Buffer.from(`\uFEFF${plan}`, 'utf16le'),
    '../blank.md': '\n',
  });
  for (const file of ['outside', 'windows'])
    expect((await world.json(['consult', '--plan', `../${file}.md`])).code).toBe(0);
  const [{ prompt }, windows] = world.model.requests;
  expect(prompt).toMatch(
    /Do not carry it out.*PLAN_START\n# Plan.*\[masked github secret\].*\nPLAN_END\n\nThe plan names these files. Read them:\napp.js\n$/s,
  );
  expect(windows.prompt).toBe(prompt);
  for (const [file, cause] of [
    ['../wide.md', 'not UTF-8'],
    ['../blank.md', 'is empty'],
    ['none.md', 'cannot be read'],
    ['.env', 'never sent'],
  ]) {
    expect(await world.json(['consult', '--plan', file])).toMatchObject({
      code: 2,
      message: expect.stringContaining(cause),
    });
  }
});

test('works outside a repository, takes its question from stdin, and has a deadline', async () => {
  const world = await consulting();
  const cwd = join(world.dir, 'tmp');
  expect(await world.json(['consult', '-'], { cwd, input: `From stdin ${token}` })).toMatchObject({
    code: 0,
    verdict: 'done',
    output: reply,
  });
  expect(world.model.requests[0].prompt).toBe('From stdin [masked github secret]\n');
  expect(world.logText()).not.toContain(token);
  expect((await world.json(['consult'])).code).toBe(2);
  world.model.script = () => [];
  expect((await world.json(['consult', 'Hello'])).reason).toBe('empty_output');
  world.model.script = stall;
  expect((await world.json(['consult', '--timeout', '2', 'Hello'])).code).toBe(124);
});
