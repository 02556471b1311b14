// @module-tag slow
import { join } from 'node:path';
import { expect } from 'vitest';
import { claude, runClaude, runClaudeUntil } from '../support/claude.js';
import { testWith } from '../support/programs.js';
import { putOnPath, setUp } from '../support/setup.js';
import { checkoutAt, projectRoot } from '../support/world.js';

const test = testWith('claude');

async function start() {
  const world = await setUp();
  putOnPath(world);
  world.write({ 'new.js': 'BUG_hosted\n' });
  return world;
}

const readSkill = (skill) => [
  () => ({ name: 'Skill', input: { skill } }),
  ({ messages }) => {
    const [, folder] = /Base directory for this skill: ([^\\"]+)/.exec(JSON.stringify(messages));
    return { name: 'Read', input: { file_path: `${folder}/sections/review.md` } };
  },
];

test("the plugin validates and installs, its skill's pages open unasked, and its MCP server reviews", async () => {
  const world = await start();
  for (const folder of [projectRoot, join(projectRoot, 'plugin')])
    expect((await claude(world, ['plugin', 'validate', folder, '--strict'])).stdout).toContain('Validation passed');
  await claude(world, ['plugin', 'marketplace', 'add', projectRoot]);
  expect((await claude(world, ['plugin', 'install', 'codex-review@codex-review'])).exitCode).toBe(0);

  const name = 'mcp__plugin_codex-review_codex-review__review';
  const steps = [...readSkill('codex-review:codex-review'), () => ({ name, input: { base: null, focus: '' } })];
  const { heard, permission_denials } = await runClaude(world, steps, '--allowedTools', `Skill,${name}`);
  expect(permission_denials).toEqual([]);
  expect(heard).toMatch(/review --background.*\{\\"verdict\\":\\"fail.*BUG_hosted/);
});

test("the installed skill's pages open unasked, and its command reviews", async () => {
  const world = await start();
  await world.cli(['install', 'skill']);
  const steps = [...readSkill('codex-review'), () => ({ name: 'Bash', input: { command: 'codex-review review' } })];
  const { heard, permission_denials } = await runClaude(world, steps, '--allowedTools', 'Skill,Bash(codex-review *)');
  expect(permission_denials).toEqual([]);
  expect(heard).toMatch(/review --background.*GATE: FAIL \(1 critical/);
});

test('the Stop hook lets a question go, and blocks a turn that wrote a defect', async () => {
  const world = await start();
  await world.cli(['install', 'stop-hook']);
  expect([(await runClaude(world, [])).requests.length, world.model.calls]).toEqual([1, 0]);
  const write = () => ({ name: 'Write', input: { file_path: join(world.root, 'b.js'), content: 'BUG_written\n' } });
  const { heard, requests } = await runClaude(world, [write], '--permission-mode', 'acceptEdits');
  expect(heard).toContain('b.js:1 BUG_written');
  // The write, the stop that is blocked, and the stop with no edit that is let go.
  expect(requests).toHaveLength(3);
  expect(world.model.calls).toBe(1);
});

test("with the skill, status and findings need no permission, and a dismissal is marked as the agent's", async () => {
  const world = await start();
  await world.cli(['install', 'skill']);
  const { id } = (await world.review()).findings[0];
  const commands = ['status', 'findings --json', 'review --full', `dismiss ${id} --reason Fine`];
  const steps = commands.map((words) => () => ({ name: 'Bash', input: { command: `codex-review ${words}` } }));
  const allowed = ['--allowedTools', 'Skill,Bash(codex-review dismiss *)'];
  const { permission_denials } = await runClaude(world, [readSkill('codex-review')[0], ...steps], ...allowed);
  expect(permission_denials).toMatchObject([{ tool_input: { command: 'codex-review review --full' } }]);
  expect((await world.status()).findings).toMatchObject([{ dismissal: { agent: 'Claude Code' } }]);
});

test('the Stop hook reviews what a background shell wrote, in a session above the repository', async () => {
  const world = await start();
  await world.cli(['install', 'stop-hook']);
  const command = `sleep 3; echo 'call(BUG_background)' > ${join(world.root, 'late.js')}`;
  const steps = [() => ({ name: 'Bash', input: { command, run_in_background: true } })];
  const above = checkoutAt(world.dir, world.env);
  const { heard } = await runClaudeUntil(
    { ...world, exec: above.exec },
    steps,
    'This turn introduced',
    '--allowedTools',
    'Bash',
  );
  expect(heard).toMatch(/task-notification.*introduced 1 blocking finding.*BUG_background/);
});

test("the Stop hook lets a turn that wrote only notes go, although the user's own work fails", async () => {
  const world = await start();
  await world.cli(['install', 'stop-hook']);
  const write = () => ({ name: 'Write', input: { file_path: join(world.root, 'NOTES.md'), content: 'Notes\n' } });
  const { requests } = await runClaude(world, [write], '--permission-mode', 'acceptEdits');
  expect([requests.length, (await world.status()).code]).toEqual([2, 1]);
});

test('the Stop hook reviews what a background agent wrote', async () => {
  const world = await start();
  await world.cli(['install', 'stop-hook']);
  const prompt = 'Write the late file';
  const command = `sleep 3; echo 'call(BUG_delegated)' > ${join(world.root, 'late.js')}`;
  // The two agents' requests come in any order, and each agent makes one tool call.
  const step = ({ messages }) => {
    if (messages.some(({ role }) => role === 'assistant')) return undefined;
    if (JSON.stringify(messages).includes(prompt)) return { name: 'Bash', input: { command } };
    return { name: 'Agent', input: { description: 'Late file', prompt, run_in_background: true } };
  };
  const { heard } = await runClaudeUntil(
    world,
    Array(5).fill(step),
    'This turn introduced',
    '--allowedTools',
    'Bash,Agent',
  );
  expect(heard).toMatch(/task-notification.*introduced 1 blocking finding.*BUG_delegated/);
});
