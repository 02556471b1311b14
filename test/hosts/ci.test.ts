// @module-tag slow
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { testWith } from '../support/programs.js';
import { breakSandbox, putOnPath, setUp } from '../support/setup.js';
import { projectRoot } from '../support/world.js';

const read = (name) => readFileSync(join(projectRoot, name), 'utf8');

/** A runner's checkout: detached, with no local branch, and with litter from earlier steps. */
async function runner() {
  const world = await setUp();
  putOnPath(world);
  world.addRemote();
  world.commit({ 'new.js': 'const value = BUG_committed_P2;\n' });
  world.git('push', '-q', 'origin', 'feature');
  const ci = world.clone('ci', '--branch', 'feature');
  ci.git('checkout', '-q', '--detach');
  ci.git('branch', '-D', 'feature');
  ci.write({ 'litter.js': 'BUG_litter\n' });
  return { world, ci };
}

test("the action's script reviews the commit, sets the outputs, shares the record and keeps the exit code", async () => {
  const { world, ci } = await runner();
  const action = parse(read('action.yml'));
  const { run, env: declared } = action.runs.steps.at(-1);
  const outputs = join(world.dir, 'outputs');
  const step = async (inputs) => {
    const blank = Object.fromEntries(Object.keys(declared).map((name) => [name, '']));
    const env = {
      ...blank,
      GITHUB_ACTION_PATH: projectRoot,
      GITHUB_BASE_REF: 'main',
      GITHUB_OUTPUT: outputs,
      COMMAND: 'review',
      ...inputs,
    };
    return (await ci.exec('bash', ['-eo', 'pipefail', '-c', run], { env })).exitCode;
  };
  expect([
    await step({ SYNC: 'true' }),
    await step({ COMMAND: 'status', FAIL_ON: 'P2', MODEL: 'x' }),
    await step({ COMMAND: 'what' }),
    await step({ BASE: '$(id)' }),
  ]).toEqual([0, 1, 2, 2]);
  for (const name of Object.keys(action.outputs)) expect(world.read(outputs)).toMatch(new RegExp(`^${name}=`, 'm'));
  await world.cli(['sync']);
  expect((await world.status()).code).toBe(0);
});

test("the GitLab job's script writes its report", async () => {
  const { ci } = await runner();
  const job = parse(read('templates/gitlab-ci.yml'))['codex-review'];
  const env = { CI_DEFAULT_BRANCH: 'main', CI_MERGE_REQUEST_DIFF_BASE_SHA: ci.git('rev-parse', 'HEAD^') };
  expect((await ci.exec('sh', ['-ec', job.script.join('\n')], { env })).exitCode).toBe(0);
  expect(JSON.parse(ci.read(job.artifacts.reports.codequality))).toMatchObject([
    { severity: 'major', location: { path: 'new.js' } },
  ]);
});

test('where the sandbox cannot start, the action and the GitLab job review with the file tools', async () => {
  const { world, ci } = await runner();
  breakSandbox(world);
  const env = {
    PATH: world.env.PATH,
    CI_DEFAULT_BRANCH: 'main',
    GITHUB_ACTION_PATH: projectRoot,
    COMMAND: 'review',
  };
  const scripts = [
    parse(read('action.yml')).runs.steps.at(-1).run,
    parse(read('templates/gitlab-ci.yml'))['codex-review'].script.join('\n'),
  ];
  for (const [index, script] of scripts.entries()) {
    const run = await ci.exec('bash', ['-ec', script], {
      env: { ...env, CODEX_REVIEW_HOME: `${world.dir}/state${index}` },
    });
    expect(run).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('Access: read and search tools') });
  }
});

testWith('actionlint')('the workflow and its use of the action pass actionlint', async () => {
  const world = await setUp();
  // actionlint checks an action's metadata only through a workflow that uses it, and its steps only as a workflow's.
  const { inputs, runs } = parse(read('action.yml'));
  const asStrings = Object.fromEntries(Object.keys(inputs).map((name) => [name, { type: 'string' }]));
  const steps = {
    on: { workflow_call: { inputs: asStrings } },
    jobs: { steps: { 'runs-on': 'ubuntu-latest', steps: runs.steps } },
  };
  world.write({
    'action.yml': read('action.yml'),
    '.github/workflows/review.yml': read('templates/github-workflow.yml').replace('OWNER/codex-review@main', './'),
    '.github/workflows/steps.yml': JSON.stringify(steps, null, 2),
  });
  expect(await world.exec('actionlint', [])).toMatchObject({ stdout: '', exitCode: 0 });
});
