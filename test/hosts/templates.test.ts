// @module-tag slow
// The scripts of both templates, over the life of a request. Each job has a new checkout and an empty state folder.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { forgeToken, kinds, startForge } from '../support/forge.js';
import { testWith } from '../support/programs.js';
import { answer, answering, diffIn, honest } from '../support/reviewer.js';
import { putOnPath, setUp } from '../support/setup.js';
import { projectRoot } from '../support/world.js';

const read = (name) => parse(readFileSync(join(projectRoot, name), 'utf8'));
const [action, workflow, gitlab] = ['action.yml', 'templates/github-workflow.yml', 'templates/gitlab-ci.yml'].map(read);

// The action's expressions use only paths, strings, ==, && and ||, which mean the same in JavaScript.
function evaluate(text, context) {
  const expression = /^\$\{\{ (.*) \}\}$/.exec(text)?.[1];
  if (!expression) return String(text);
  const code = expression.replace(/\b(github|inputs|secrets)(\.[\w-]+)+/g, (path) =>
    JSON.stringify(path.split('.').reduce((value, key) => value?.[key], context) ?? ''),
  );
  return String(new Function(`return ${code}`)());
}

async function start(kind) {
  const world = await setUp();
  putOnPath(world);
  const forge = await startForge(world, kind);
  const push = (files) => {
    world.commit(files);
    world.git('push', '-qf', 'origin', 'feature');
  };
  let jobs = 0;
  const job = async ({ name = 'pull_request', ref = 'feature', ...event } = {}) => {
    const ci = world.clone(`job${++jobs}`);
    ci.git('checkout', '-q', '--detach', `origin/${ref}`);
    const address = `${forge.url}/project.git`;
    ci.git(
      'remote',
      'set-url',
      'origin',
      kind === 'github' ? address : address.replace('//', '//gitlab-ci-token:job-token@'),
    );
    if (kind === 'gitlab') {
      const env = {
        ...forge.env,
        CI_SERVER_URL: forge.url,
        CI_DEFAULT_BRANCH: 'main',
        CI_MERGE_REQUEST_DIFF_BASE_SHA: forge.base(),
        CI_MERGE_REQUEST_SOURCE_BRANCH_NAME: 'feature',
        GITLAB_USER_LOGIN: 'writer',
      };
      return ci.exec('sh', ['-ec', gitlab['codex-review'].script.join('\n')], { env });
    }
    const request = name !== 'push' && { pull_request: { head: { sha: forge.head() } } };
    const github = {
      token: forgeToken,
      event_name: name,
      ref_name: name === 'pull_request' ? '7/merge' : 'main',
      event: { repository: { default_branch: 'main' }, ...request, ...event },
    };
    const given = workflow.jobs.review.steps.at(-1).with;
    const inputs = Object.fromEntries(
      Object.entries(action.inputs).map(([key, input]) => [key, evaluate(given[key] ?? input.default, { github })]),
    );
    const step = action.runs.steps.at(-1);
    const env = {
      ...forge.env,
      GITHUB_TOKEN: undefined,
      GITHUB_SERVER_URL: forge.url,
      GITHUB_ACTION_PATH: projectRoot,
      GITHUB_ACTOR: 'writer',
      ...(request && { GITHUB_BASE_REF: 'main', GITHUB_HEAD_REF: 'feature' }),
      ...Object.fromEntries(Object.entries(step.env).map(([key, text]) => [key, evaluate(text, { github, inputs })])),
    };
    return ci.exec('bash', ['-eo', 'pipefail', '-c', step.run], { env });
  };
  return { world, forge, push, job };
}

describe.each(kinds)('the template for %s', (kind) => {
  test('remembers a FAIL, pays for edits only, and takes a dismissal', async () => {
    const { world, forge, push, job } = await start(kind);
    push({ 'a.js': 'call(BUG_a);\n', 'b.js': 'fine\n' });
    expect((await job()).exitCode).toBe(1);
    world.model.script = answering(answer());
    const calls = world.model.requests.length;
    expect([(await job()).exitCode, world.model.requests.length]).toEqual([1, calls]);

    world.model.script = honest;
    push({ 'c.js': 'more\n' });
    expect((await job()).exitCode).toBe(1);
    expect(diffIn(world.model.requests.at(-1)).match(/(?<=^diff --git a\/)\S+/gm)).toEqual(['c.js']);
    const paid = world.model.requests.length;
    forge.add('writer', `/codex-review dismiss ${/f[0-9a-f]{10}/.exec(forge.onLines()[0].body)[0]} Intended`);
    expect([(await job()).exitCode, world.model.requests.length]).toEqual([0, paid]);
    expect(forge.onLines()).toMatchObject([{ resolved: true }]);
    expect(forge.summaries()).toMatchObject([{ body: expect.not.stringContaining('Warning') }]);

    await world.cli(['sync']);
    expect(await world.status()).toMatchObject({
      code: 0,
      findings: [{ body: 'It breaks.', dismissal: { by: 'writer' } }],
    });
    const { totals } = await world.json(['log', '--since', '7d']);
    expect([totals.by_branch, totals.by_person]).toMatchObject([[{ name: 'feature' }], [{ name: 'writer' }]]);
  });

  test('says in the request where records cannot be kept', async () => {
    const { forge, push, job } = await start(kind);
    forge.mayPush = false;
    push({ 'a.js': 'call(BUG_a);\n' });
    expect(await job()).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('are not kept') });
    expect(forge.summaries()).toMatchObject([{ body: expect.stringContaining('are not kept') }]);
  });
});

test('under pull_request_target the whole request is reviewed, and so is the first push of a default branch', async () => {
  const { world, push, job } = await start('github');
  push({ 'a.js': 'call(BUG_first_push);\n' });
  const before = world.git('rev-parse', 'HEAD');
  push({ 'b.js': 'fine\n' });
  expect((await job({ name: 'pull_request_target', ref: 'main', before })).exitCode).toBe(1);
  expect((await job({ name: 'push', ref: 'main', before: '0'.repeat(40) })).exitCode).toBe(0);
  expect(diffIn(world.model.requests.at(-1))).toContain('export const one');
});

testWith('jq')("a writer's comment starts the review again, and no one else's", async () => {
  const { world, forge, push } = await start('github');
  push({ 'a.js': 'fine\n' });
  for (const [author, reruns] of [
    ['stranger', 0],
    ['reader', 0],
    ['writer', 1],
  ]) {
    const env = {
      ...forge.env,
      GITHUB_WORKFLOW_REF: 'team/project/.github/workflows/review.yml@refs/heads/main',
      TOKEN: forgeToken,
      NUMBER: '7',
      AUTHOR: author,
    };
    const { exitCode } = await world.exec('bash', ['-ec', workflow.jobs.dismissal.steps[0].run], { env });
    expect([exitCode, forge.reruns]).toEqual([0, reruns]);
  }
});

test('both install the Codex that the tests run on', () => {
  const version = read('tools/codex/package.json').devDependencies['@openai/codex'];
  expect(action.inputs['codex-version'].default).toBe(version);
  expect(gitlab['codex-review'].before_script[0]).toContain(`@openai/codex@${version} `);
});
