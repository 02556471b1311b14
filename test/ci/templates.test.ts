// @module-tag slow
// The templates themselves, under act and gitlab-ci-local. Only what needs the network is replaced.
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { githubEvent, gitlabVariables, keys, startTeam } from '../support/ci.js';
import { forgeToken } from '../support/forge.js';
import { toolPath } from '../support/full-suite.js';
import { testWith } from '../support/programs.js';
import { putOnPath, setUp } from '../support/setup.js';
import { projectRoot } from '../support/world.js';

const read = (name) => readFileSync(join(projectRoot, name), 'utf8');
const composite = (run) => JSON.stringify({ name: 'x', runs: { using: 'composite', steps: [{ shell: 'bash', run }] } });
const asFlags = (flag, values) => Object.entries(values).flatMap(([name, value]) => [flag, `${name}=${value}`]);

testWith('act')('under act, a request fails, is dismissed, merged and released', { timeout: 240_000 }, async () => {
  const { world, forge, push } = await startTeam('github');
  const actions = join(world.dir, 'actions');
  const clone = `git clone -q ${world.git('remote', 'get-url', 'origin')} . && git remote set-url origin ${forge.url}/team/project.git`;
  world.write({
    [`${actions}/checkout/action.yml`]: composite(clone),
    [`${actions}/node/action.yml`]: composite('node --version'),
    [`${actions}/ours/action.yml`]: read('action.yml'),
    [`${actions}/ours/package.json`]: JSON.stringify({
      ...JSON.parse(read('package.json')),
      scripts: { bundle: 'true' },
    }),
  });
  cpSync(join(projectRoot, 'dist'), `${actions}/ours/dist`, { recursive: true });

  let runs = 0;
  const act = async (template, name, fields = {}, env = {}) => {
    const folder = join(world.dir, `run${++runs}`);
    world.write({ [`${folder}/event.json`]: JSON.stringify(githubEvent(forge, name, fields)) });
    const { GITHUB_TOKEN: _token, GITHUB_REF: _ref, ...addresses } = forge.env;
    const variables = { ...addresses, GITHUB_SERVER_URL: forge.url, CODEX_REVIEW_HOME: `${folder}/state`, ...env };
    const statuses = forge.statuses.length;
    const { exitCode, stdout, stderr } = await world.exec(
      'act',
      [
        ...[name, '-W', join(projectRoot, 'templates', template), '-e', `${folder}/event.json`],
        ...['-P', 'ubuntu-latest=-self-hosted', '--no-cache-server', '--no-skip-checkout', '--action-offline-mode'],
        ...['--container-daemon-socket', '-', '--action-cache-path', `${folder}/cache`],
        ...asFlags('--local-repository', {
          'actions/checkout@v7': `${actions}/checkout`,
          'actions/setup-node@v6': `${actions}/node`,
          'OWNER/codex-review@main': `${actions}/ours`,
        }),
        ...asFlags('--secret', {
          GITHUB_TOKEN: forgeToken,
          CODEX_REVIEW_SIGNING_KEY: keys.private_key,
          OPENAI_API_KEY: 'unused-key',
        }),
        ...asFlags('--env', variables),
      ],
      { env: { ACT_DISABLE_VERSION_CHECK: '1' } },
    );
    const { state } = forge.statuses.slice(statuses).at(-1) ?? {};
    return { exitCode, state, log: stdout + stderr };
  };
  const review = (...args: [string, object?, object?]) => act('github-workflow.yml', ...args);
  const check = ({ log, ...outcome }, exitCode, state?) => expect(outcome, log).toEqual({ exitCode, state });

  const start = world.git('rev-parse', 'HEAD');
  world.git('tag', 'v1.0.0');
  const head = push({ 'a.js': 'call(BUG_a);\n' });
  check(await review('pull_request_target', { action: 'opened' }), 1, 'failure');
  check(await review('pull_request_target', { action: 'edited', changes: { title: {} } }), 0);
  check(await review('issue_comment', { action: 'created', comment: { body: 'Thanks' } }), 0);
  const { body } = forge.reply('colleague', '/codex-review dismiss Intended', forge.onLines()[0]);
  check(await review('pull_request_review_comment', { action: 'created', comment: { body } }), 0, 'success');
  check(
    await review('merge_group', { merge_group: { head_sha: head, base_sha: start, base_ref: 'refs/heads/main' } }),
    0,
    'success',
  );

  const after = push({ 'direct.js': 'more\n' }, 'main');
  check(await review('push', { ref: 'refs/heads/main', before: start, after }), 0);
  world.git('tag', 'v1.1.0');
  world.git('push', '-q', '--tags');
  check(await act('github-release.yml', 'push', { ref: 'refs/tags/v1.1.0', after }), 0);
  expect(forge.releases).toMatchObject([{ assets: [{ upload: expect.stringContaining('Intended') }] }]);
});

testWith('rsync')(
  "under gitlab-ci-local, our job runs beside the team's tests, in any stages",
  { timeout: 120_000 },
  async () => {
    const template = read('templates/gitlab-ci.yml')
      .replace('  image: node:26\n', '')
      .replace(/\(cd \/ && npm .*/, 'codex-review --version');
    const own =
      'include: [{ local: review.yml }]\nstages: [check]\ntests: { stage: check, script: [echo THE-TESTS-RAN] }\n';
    const { world, forge, push } = await startTeam('gitlab', {
      config: '',
      files: { 'review.yml': template, '.gitlab-ci.yml': own },
    });
    putOnPath(world);
    push({ 'a.js': 'call(BUG_a);\n' });
    const runner = world.clone('runner', '--branch', 'feature');
    runner.git('remote', 'set-url', 'origin', `${forge.url}/team/project.git`);
    const pipeline = async (given) => {
      const variables = asFlags('--variable', { ...gitlabVariables(forge), ...given });
      const { exitCode, stdout, stderr } = await runner.exec(toolPath('gitlab-ci-local'), variables, {
        env: { PATH: world.env.PATH },
      });
      expect(stdout, stderr).toContain('> THE-TESTS-RAN');
      return exitCode;
    };
    expect([await pipeline({}), forge.onLines().length]).toEqual([1, 1]);
    expect(JSON.parse(runner.read('gl-code-quality-report.json'))).toMatchObject([{ location: { path: 'a.js' } }]);

    const before = runner.git('rev-parse', 'origin/main');
    const merged = push({ 'a.js': 'call(fine);\n' });
    world.git('push', '-q', 'origin', 'HEAD:main');
    runner.git('pull', '-q', world.root, 'feature');
    runner.git('tag', 'v1.0.0', before);
    runner.git('tag', 'v1.1.0', merged);
    const pushed = { CI_PIPELINE_SOURCE: 'push', CI_MERGE_REQUEST_IID: '', CI_MERGE_REQUEST_SOURCE_BRANCH_NAME: '' };
    const tagged = { ...pushed, CI_COMMIT_TAG: 'v1.1.0', CI_COMMIT_BRANCH: '' };
    expect(await pipeline(tagged)).toBe(1);
    expect(await pipeline({ ...pushed, CI_COMMIT_BRANCH: 'main', CI_COMMIT_BEFORE_SHA: before })).toBe(0);
    expect(await pipeline(tagged)).toBe(0);
    expect(runner.read('codex-review-evidence.html')).toContain('BUG_a');
  },
);

testWith('actionlint')('the workflows and their use of the action pass actionlint', async () => {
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
    '.github/workflows/release.yml': read('templates/github-release.yml').replace('OWNER/codex-review@main', './'),
    '.github/workflows/steps.yml': JSON.stringify(steps, null, 2),
  });
  expect(await world.exec('actionlint', [])).toMatchObject({ stdout: '', exitCode: 0 });
});

test('both install the Codex that the tests run on', () => {
  const version = parse(read('tools/codex/package.json')).devDependencies['@openai/codex'];
  expect(parse(read('action.yml')).inputs['codex-version'].default).toBe(version);
  expect(read('templates/gitlab-ci.yml')).toContain(`@openai/codex@${version} `);
});
