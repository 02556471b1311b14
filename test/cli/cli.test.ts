import { readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, inject, test } from 'vitest';
import { terminalOf } from '../../lib/report/terminal.js';
import { renderText } from '../../lib/report/text.js';
import { resultSchema } from '../../lib/schema/result.js';
import { say, think } from '../support/model.js';
import { answer } from '../support/reviewer.js';
import { setUp } from '../support/setup.js';
import { bin, filesUnder } from '../support/world.js';

// util-linux's `script` gives the command a terminal.
const inTerminal = (world, args, input) =>
  world.exec('script', ['-qec', `${process.execPath} ${bin} ${args}`, '/dev/null'], { input, env: { TERM: 'xterm' } });
const onLinux = test.runIf(process.platform === 'linux');

test('a wrong call exits 2 with a suggestion, is one object with --json, and costs nothing', async () => {
  const world = await setUp();
  world.write({ 'app.js': 'two\n' });
  const calls = [
    [['stauts'], /Did you mean `codex-review status`/],
    [['reveiw', 'auth'], /Did you mean `codex-review review`/],
    [['Review'], /Did you mean `codex-review review`/],
    [['instal', 'skill'], /Did you mean `codex-review install`/],
    [['--quiet', 'status'], /Put the command first/],
    [['review', '--bsae', 'main'], /Did you mean --base/],
    [['--ful'], /Did you mean --full/],
    [['review', '--timeout', 'soon'], /--timeout "soon"/],
    [['review', '--fail-on', 'P7'], /--fail-on "P7"/],
    [['review', '--base', ''], /--base ""/],
    [['review', '--format', 'pdf'], /Allowed choices/],
    [['review', '--output', 'no/folder/x'], /cannot be written/],
    [['status', 'extra'], /too many arguments/],
    [['why', 'is', 'this', '--base', 'main'], /takes no --base/],
    [['show', 'abc'], /no run abc/],
    [['log', '--since', '01/02/2027'], /neither a date nor an age/],
  ];
  for (const [args, message] of calls) {
    expect(await world.cli(args)).toMatchObject({ exitCode: 2, stdout: '', stderr: expect.stringMatching(message) });
    expect(resultSchema.parse(JSON.parse((await world.cli([...args, '--json'])).stdout)).verdict).toBe('error');
  }
  expect(world.model.requests).toEqual([]);
});

test('with no command it reviews the change, and with free text it consults', async () => {
  const world = await setUp({ diffOnly: true });
  world.write({ 'app.js': 'BUG_bare\n' });
  expect((await world.cli([])).exitCode).toBe(1);
  expect(JSON.parse((await world.cli(['--json', '--fail-on', 'P0'])).stdout)).toMatchObject({
    mode: 'review',
    verdict: 'pass',
  });
  expect(JSON.parse((await world.cli(['is', 'this', 'safe?', '--json'])).stdout)).toMatchObject({
    mode: 'consult',
    verdict: 'done',
  });
  expect((await world.cli(['help', 'review'])).exitCode).toBe(0);
  expect((await world.cli(['--help'])).stdout).toMatch(/review \[options\].*Exit codes/s);
});

async function withPlans() {
  const world = await setUp({ diffOnly: true });
  world.env.CLAUDE_PLANS_DIR = join(world.dir, 'plans');
  expect(await world.cli([])).toMatchObject({ exitCode: 4, stdout: expect.stringContaining('Usage:') });
  world.write({
    '../plans/ours.md': 'A plan for REPO.\n',
    '../plans/newer.md': 'A plan for the repository of someone else.\n',
  });
  utimesSync(join(world.dir, 'plans/ours.md'), 1, 1);
  return world;
}

test("with no change it names this project's plan, and sends none from a pipe", async () => {
  const world = await withPlans();
  expect(await world.cli([], { input: 'y\n' })).toMatchObject({
    exitCode: 4,
    stdout: expect.stringContaining('ours.md'),
  });
  expect(world.model.requests).toEqual([]);
});

onLinux('at a terminal, the plan is sent only after a yes', async () => {
  const world = await withPlans();
  expect([(await inTerminal(world, '', '\n')).exitCode, world.model.calls]).toEqual([4, 0]);
  expect((await inTerminal(world, '', 'y\n')).exitCode).toBe(0);
  expect(world.model.requests[0].prompt).toContain('A plan for REPO.');
});

test.runIf(process.platform === 'linux' && inject('hasSandbox'))(
  'a terminal shows the elapsed time and what Codex does, a pipe gets plain lines, and --quiet gets none',
  { tags: ['slow'] },
  async () => {
    const world = await setUp();
    world.write({ 'new.js': 'two\n' });
    world.model.script = ({ outputs }) =>
      outputs.length === 0
        ? [
            think('Weighing it'),
            { type: 'function_call', name: 'exec_command', call_id: 'c', arguments: '{"cmd":"sleep 1"}' },
          ]
        : say(answer());
    expect((await inTerminal(world, 'review', '')).stdout).toMatch(
      /\ds reviewing 1 file against main; running .*sleep 1/,
    );
    expect((await world.cli(['review', '--full'])).stderr).toMatch(
      /^\[codex-review \d+s\] reviewing 1 file against main$/,
    );
    expect((await world.cli(['review', '--full', '--quiet'])).stderr).toBe('');
  },
);

onLinux('a closed stdout keeps the verdict and the record, and a full one is not exit 0', async () => {
  const world = await setUp({ diffOnly: true });
  world.write({ 'app.js': 'two\n' });
  const running = world.cli(['review'], { buffer: false });
  running.stdout.destroy();
  expect([(await running).exitCode, world.records().length]).toEqual([0, 1]);
  expect((await world.exec('sh', ['-c', `"${process.execPath}" "${bin}" status >&-`])).exitCode).toBe(0);
  expect((await world.exec('sh', ['-c', `"${process.execPath}" "${bin}" status >/dev/full`])).exitCode).toBe(3);
});

test('--dry-run shows the base, the files, the engine and the exact prompt, and calls nothing', async () => {
  const world = await setUp();
  world.write({ 'app.js': 'two\n', '.env': 'x\n' });
  const { exitCode, stdout } = await world.cli(['review', '--dry-run', '--engine', 'inline'], {
    env: { CODEX_REVIEW_CODEX: 'none' },
  });
  expect([exitCode, stdout]).toEqual([
    4,
    expect.stringMatching(/^Base: main.*Omitted: 1 file.*app.js.*Engine: inline.*Estimate: 1 part/s),
  ]);
  await world.review('--engine', 'inline');
  expect(stdout).toContain(world.model.requests[0].prompt);
});

test('log lists and totals the runs, and show repeats one with its exit code', async () => {
  const world = await setUp({ diffOnly: true });
  world.write({ 'new.js': 'BUG_listed\n' });
  const { id } = await world.review();
  world.git('checkout', '-qb', 'other');
  world.write({ 'new.js': null, 'b.js': 'fine\n' });
  await world.review('-m', 'unpriced');
  expect((await world.cli(['log'])).stdout).toMatch(
    /^ID .*\n\w+ .* pass .* other\nTotal: 1 run \| Tokens: (2,100|1,050) \(1 run with no known price\)$/,
  );
  expect((await world.cli(['log', '--all', '--since', '1h'])).stdout).toMatch(
    /Total: 2 runs \| Tokens: (4,200|2,100) \| Est. cost.*^feature +1 .*^other +1 .*^Test <.*> +2 /ms,
  );
  expect((await world.json(['log', '--all', '--since', '2999-01-01'])).records).toEqual([]);
  expect([(await world.cli(['show'])).exitCode, (await world.cli(['show', id])).exitCode]).toEqual([0, 1]);
});

test('a word or two is a guess at a command, and no paid consult', async () => {
  const world = await setUp({ diffOnly: true });
  for (const [text, nearest] of [
    ['cost', 'log'],
    ['list', 'findings'],
    ['ignore f0123456789', 'dismiss'],
    ['publish it', '\\w+'],
  ]) {
    const { exitCode, stderr } = await world.cli(text.split(' '));
    expect([exitCode, stderr]).toEqual([2, expect.stringMatching(new RegExp(`codex-review ${nearest}\`.*consult`))]);
  }
  expect(world.model.calls).toBe(0);
  for (const text of ['thoughts?', '这段代码有什么问题']) expect((await world.cli([text])).exitCode).toBe(0);
});

test('in a terminal, content that awaits a review is no FAIL, and has one next step', async () => {
  const world = await setUp({ diffOnly: true });
  world.write({ 'new.js': 'fine\n' });
  const text = renderText(await world.status(), { now: 0, color: false, terminal: terminalOf(80) });
  expect(text).toMatch(/^NOT REVIEWED YET$.*^Next: codex-review review$/ms);
  expect([text.includes('FAIL'), text.match(/codex-review review/g).length]).toEqual([false, 1]);
});

test('a damaged cache of compiled code is not run', async () => {
  const world = await setUp({ firstStart: true });
  await world.status();
  const [cache] = filesUnder(join(world.state, 'compiled'));
  writeFileSync(cache, readFileSync(cache).fill(7, 1000, 200_000));
  expect((await world.status()).code).toBe(4);
});
