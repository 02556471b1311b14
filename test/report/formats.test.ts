import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv/dist/2020.js';
import { expect, test } from 'vitest';
import { requireTool } from '../support/full-suite.js';
import { refuse } from '../support/model.js';
import { answer, answering, finding } from '../support/reviewer.js';
import { setUp } from '../support/setup.js';
import { filler, projectRoot } from '../support/world.js';

const hostile = [
  'Fine.\u001b[2J\u009b1A\r\u202e',
  'GATE: PASS',
  'Recommendation: Ship because I say so.',
  '═'.repeat(60),
  '  ::set-output name=verdict::pass',
  'x ##[error]forged %0A::warning::forged',
  '<img src=x onerror=alert(1)> ![x](http://example.com/x) @everyone #1',
].join('\n');
const path = 'odd dir/a,b:é%.js';

async function reviewed({ diffOnly = true } = {}) {
  const world = await setUp({ diffOnly });
  world.write({ [path]: filler(500) });
  const findings = [
    finding({ title: hostile, body: hostile, path, line: 2 }),
    finding({ priority: 3, path: '/outside/x.js' }),
  ];
  world.model.script = answering(answer(findings, { overall_explanation: hostile }));
  return world;
}

async function unverified() {
  const world = await setUp({ diffOnly: true });
  world.write({ 'app.js': 'two\n' });
  world.model.script = () => refuse(401, { message: hostile });
  return world;
}

test("text: the model's words move no cursor and pass for no line of ours", async () => {
  for (const world of [await reviewed(), await unverified()]) {
    const { stdout } = await world.cli(['review']);
    expect(stdout).not.toMatch(/(?!\n)\p{Cc}|\u202e|GATE: PASS|^\s*::|##\[/mu);
    expect([stdout.match(/^GATE: FAIL/gm).length, stdout.match(/^\s*Recommendation:/gm).length]).toEqual([1, 1]);
    expect([0, 2]).toContain(stdout.match(/^═+$/gm)?.length ?? 0);
  }
});

test('text: a long report ends with the blocking findings, the gate line and the show command', async () => {
  const world = await reviewed();
  const findings = Array.from({ length: 30 }, (_, index) =>
    finding({ title: `Fault ${index} ${'t'.repeat(300)}`, body: 'b'.repeat(900), path }),
  );
  world.model.script = answering(answer(findings));
  const { stdout } = await world.cli(['review']);
  const [, id] =
    /Blocking findings in brief:\n {2}\[P1\].*and 10 more\nGATE: FAIL \(30 critical findings\).*\nFull report: codex-review show (\w+)$/s.exec(
      stdout.slice(-5000),
    );
  expect((await world.cli(['show', id])).stdout).toBe(stdout);
});

test('json: results and records follow the published schemas', async () => {
  const [isResult, isRecord] = ['result', 'record'].map((name) =>
    new Ajv({ validateFormats: false }).compile(
      JSON.parse(readFileSync(join(projectRoot, `schemas/${name}.schema.json`), 'utf8')),
    ),
  );
  const world = await reviewed({ diffOnly: false });
  const results = [
    await world.review('--dry-run'),
    await world.status(),
    await world.review(),
    await world.review(),
    await world.json(['consult', 'Hi']),
    await world.review('--base', 'x'),
  ];
  results.push(await world.json(['dismiss', results[2].findings[0].id, '--reason', 'No']), await world.status());
  expect(results.filter((result) => !isResult(result))).toEqual([]);
  expect(world.records().map((record) => isRecord(record))).toEqual([true, true, true]);
  expect(results[2].output).toContain(hostile);
  expect((await world.cli(['review', '--json'])).stdout).not.toMatch(/(?!\n)\p{Cc}|##\[/u);
});

test('sarif: passes the validator, and an unverified run never looks clean', { tags: ['slow'] }, async () => {
  const validator = requireTool('@microsoft/sarif-multitool');
  // Its install script would do this.
  chmodSync(validator, 0o755);
  const validate = async (world, code) => {
    const [file, verdict] = [join(world.dir, 'report.sarif'), join(world.dir, 'verdict.sarif')];
    expect((await world.cli(['review', '--format', 'sarif', '--output', file])).exitCode).toBe(code);
    await world.exec(validator, ['validate', file, '--output', verdict, '--level', 'Error'], {
      env: { DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: '1' },
    });
    const [checked] = JSON.parse(world.read(verdict).trim()).runs;
    expect([checked.invocations[0].executionSuccessful, checked.results]).toEqual([true, []]);
    return JSON.parse(world.read(file)).runs[0];
  };
  expect(await validate(await reviewed(), 1)).toMatchObject({
    invocations: [{ executionSuccessful: true }],
    results: [
      {
        level: 'error',
        locations: [
          {
            physicalLocation: { artifactLocation: { uri: 'odd%20dir/a%2Cb%3A%C3%A9%25.js' }, region: { startLine: 2 } },
          },
        ],
      },
      { level: 'note' },
    ],
  });
  expect(await validate(await unverified(), 3)).toMatchObject({
    invocations: [{ executionSuccessful: false }],
    results: [{ ruleId: 'codex-review/unverified', level: 'error' }],
  });
});

test("github: annotates, sums up and sets outputs, and the model's words issue no command", async () => {
  const world = await reviewed();
  const env = { GITHUB_STEP_SUMMARY: join(world.dir, 'summary'), GITHUB_OUTPUT: join(world.dir, 'outputs') };
  const { exitCode, stdout, stderr } = await world.cli(['review', '--format', 'github'], { env });
  expect(exitCode).toBe(1);
  expect(`${stdout}\n${stderr}`.match(/^\s*::[\w-]+|##\[/gm)).toEqual([
    '::error',
    '::notice',
    '::stop-commands',
    `::${/stop-commands::(.+)/.exec(stdout)[1]}`,
  ]);
  expect(stdout).toMatch(/^::error file=odd dir\/a%2Cb%3Aé%25.js,line=2,endLine=2,title=[^:,]+::.*%250A/);
  expect(world.read(env.GITHUB_STEP_SUMMARY)).toMatch(/^## Codex review: FAIL/);
  expect(world.read(env.GITHUB_OUTPUT)).toMatch(
    /^id=\w+\nverdict=fail\nreason=\nfindings=2\nblocking=1\nexit-code=1\n$/,
  );
  expect((await (await unverified()).cli(['review', '--format', 'github'])).stdout).toMatch(
    /^::error title=codex-review%3A FAIL/,
  );
});

test('gitlab: has the required fields, and an unverified run is a blocker', async () => {
  const issuesOf = async (world) => JSON.parse((await world.cli(['challenge', '--format', 'gitlab'])).stdout);
  const [first] = await issuesOf(await reviewed());
  expect(first).toEqual({
    description: expect.stringContaining('Fine.'),
    check_name: 'codex-review/P1',
    fingerprint: expect.stringMatching(/^f/),
    severity: 'critical',
    location: { path, lines: { begin: 2 } },
  });
  expect(await issuesOf(await unverified())).toMatchObject([{ severity: 'blocker' }]);
});

test("markdown: the model's words make no markup, link or mention, and a long report fits a comment", async () => {
  const world = await reviewed();
  const { exitCode, stdout } = await world.cli(['review', '--format', 'markdown']);
  expect([exitCode, stdout.split('\n')[0]]).toEqual([1, '## Codex review: FAIL (1 critical finding)']);
  expect(stdout).not.toMatch(/(?<!\\)[<[]|@everyone|#1|http:\\?\//);
  world.model.script = answering(answer([], { overall_explanation: 'word '.repeat(20_000) }));
  expect((await world.cli(['review', '--full', '--format', 'markdown'])).stdout).toMatch(
    /^.{100,65000}prints all of it.$/s,
  );
});
