// @module-tag slow
import { expect, test } from 'vitest';
import { signers, startTeam } from '../support/ci.js';
import { answer, answering, diffIn, honest } from '../support/reviewer.js';
import { filler } from '../support/world.js';

const bug = { 'a.js': 'call(BUG_a);\n' };
const noKey = { CODEX_REVIEW_SIGNING_KEY: '' };

test('a FAIL stays until a second person dismisses it, whatever the author does', async () => {
  const { world, forge, push, github } = await startTeam('github', {
    config: `dismissals = "second-person"\n${signers}`,
  });
  const head = push(bug);
  expect(await github()).toMatchObject({
    exitCode: 1,
    state: 'failure',
    outputs: expect.stringContaining('blocking=1'),
  });
  expect(forge.statuses.at(-1)).toMatchObject({ commit: head, context: 'codex-review' });
  expect(world.model.requests.at(-1).text).toContain('You have no shell');

  world.model.script = answering(answer());
  const [thread] = forge.onLines();
  const [id] = /f[0-9a-f]{10}/.exec(thread.body);
  await world.cli(['sync']);
  await world.cli(['dismiss', id, '--reason', 'Fine'], { env: { GITHUB_ACTOR: 'colleague' } });
  await world.cli(['sync']);
  forge.reply('writer', '/codex-review dismiss It is mine', thread);
  expect(await github('issue_comment')).toMatchObject({ state: 'failure', paid: false });
  expect(forge.summaries()[0].body).toContain('someone other than the author');

  world.git('push', '-q', 'origin', ':refs/codex-review/log');
  expect(await github()).toMatchObject({ state: 'failure', paid: false });

  world.model.script = honest;
  forge.add('colleague', `/codex-review dismiss ${id} Checked`, { isReview: true });
  expect(await github('pull_request_review', { by: 'colleague' }, noKey)).toMatchObject({
    exitCode: 0,
    state: undefined,
  });
  expect(forge.dispatches).toEqual([{ file: 'review.yml', ref: 'main', inputs: { pr: '7' } }]);
  expect(await github('workflow_dispatch', { inputs: { pr: '7' } })).toMatchObject({ exitCode: 0, state: 'success' });
  expect(forge.onLines()).toMatchObject([{ resolved: true }]);
});

test.each([
  ['a fork', { author: 'stranger', isFork: true, branch: 'refs/pull/7/head' }, 'no write access'],
  ['Dependabot', { author: 'dependabot[bot]' }, 'no write access'],
  ['a draft', { isDraft: true }, 'draft'],
])('%s waits for a go-ahead, which is good for one commit', async (_, request, reason) => {
  const { forge, push, github } = await startTeam('github');
  Object.assign(forge.request, request);
  push({ 'a.js': 'fine\n' });
  forge.add('stranger', '/codex-review review');
  expect(await github()).toMatchObject({ exitCode: 0, state: 'pending', paid: false });
  expect(forge.statuses.at(-1).description).toMatch(new RegExp(`${reason}.*/codex-review review`));

  forge.add('colleague', '/codex-review review');
  expect(await github('issue_comment')).toMatchObject({ state: 'success', paid: true });
  expect(await github()).toMatchObject({ state: 'success', paid: false });
  push(bug);
  expect(await github()).toMatchObject({ state: 'pending', paid: false });
  expect(forge.summaries()).toMatchObject([{ body: expect.not.stringContaining('PASS') }]);
  // Where the job is the gate, waiting is no success.
  expect((await github('pull_request_target', {}, { INPUT_COMMIT_STATUS: '' })).exitCode).toBe(4);
});

test('a closed request is left alone, one with no diff passes, and another target has a status of its own', async () => {
  const { forge, push, github } = await startTeam('github');
  push({});
  forge.request.isOpen = false;
  expect([await github(), forge.comments]).toMatchObject([{ exitCode: 0, state: undefined }, []]);
  forge.request.isOpen = true;
  expect(await github()).toMatchObject({ exitCode: 0, state: 'success', paid: false });

  push(bug, 'copy');
  push({});
  forge.request.target = 'copy';
  await github();
  expect(forge.statuses.at(-1)).toMatchObject({ state: 'success', context: 'codex-review (copy)' });
});

test('after an amend, only the edit is sent', async () => {
  const { world, push, github } = await startTeam('github');
  push({ 'a.js': `${filler(30_000)}call(BUG_a);\n` });
  await github();
  world.git('reset', '-q', '--soft', 'HEAD^');
  push({ 'a.js': `${filler(30_000)}call(fine);\n` });
  expect((await github()).state).toBe('success');
  expect(diffIn(world.model.requests.at(-1)).length).toBeLessThan(5000);
});

test('the queue and the default branch read what merges left unread, and the release names it all', async () => {
  const { world, forge, push, github } = await startTeam('github', {
    files: { 'package.json': '{"version":"1.0.0"}\n' },
  });
  const start = world.git('rev-parse', 'HEAD');
  world.git('tag', 'v1.0.0');
  push(bug);
  await github();
  const merged = push({ 'a.js': 'call(fine);\n' });
  await github();
  const group = { merge_group: { head_sha: merged, base_sha: start, base_ref: 'refs/heads/main' } };
  expect(await github('merge_group', group)).toMatchObject({ state: 'success', paid: false });

  push({ 'direct.js': 'unread\n' }, 'main');
  await world.exec('npm', ['version', 'preminor']);
  await world.exec('npm', ['version', 'minor']);
  world.git('push', '-q', '--tags');
  const release = () =>
    github('push', {}, { ...noKey, GITHUB_REF: 'refs/tags/v1.1.0', INPUT_COMMAND: 'release', INPUT_ARGS: '--signed' });
  expect([await release(), forge.releases]).toMatchObject([{ exitCode: 3 }, []]);
  expect(await github('push', { before: start })).toMatchObject({ exitCode: 0, paid: true });
  expect(diffIn(world.model.requests.at(-1))).not.toContain('a.js');

  for (let run = 0; run < 2; run++) expect(await release()).toMatchObject({ exitCode: 0, paid: false });
  expect(forge.releases).toMatchObject([{ tag_name: 'v1.1.0', assets: [{}] }]);
  const page = forge.releases[0].assets[0].upload;
  for (const text of [
    '127.0.0.1/team/project',
    'P0 and P1',
    'signed by ci',
    'no shell',
    '/pull/7"',
    '/actions/runs/',
    'BUG_a',
  ])
    expect(page).toContain(text);
  const [, command] = /<dd>codex-review (release .*?)</.exec(page);
  expect((await world.clone('auditor').cli(command.split(' '))).exitCode).toBe(0);
});

test('what goes wrong ends in an error status, or in a warning if only the records are lost', async () => {
  const { forge, push, github } = await startTeam('github');
  push(bug);
  expect(await github(undefined, {}, { CODEX_REVIEW_SIGNING_KEY: 'wrong' })).toMatchObject({
    exitCode: 2,
    state: 'error',
    paid: false,
  });
  expect(await github(undefined, {}, { INPUT_ARGS: "'open" })).toMatchObject({ exitCode: 2, paid: false });
  expect(await github(undefined, {}, { GITHUB_TOKEN: 'wrong' })).toMatchObject({ exitCode: 3, paid: false });
  forge.mayPush = false;
  expect(await github()).toMatchObject({ state: 'failure', log: expect.stringContaining('are not kept') });
  expect(forge.summaries()).toMatchObject([{ body: expect.stringContaining('are not kept') }]);
});

test('a workflow on pull_request that neither publishes nor sets a status is its own gate', async () => {
  const { forge, push, github } = await startTeam('github', { config: '' });
  push({ 'a.js': 'call(BUG_a_P2);\n', 'docs/b.js': 'call(BUG_b);\n' });
  const plain = {
    INPUT_PUBLISH: 'false',
    INPUT_COMMIT_STATUS: 'false',
    GITHUB_BASE_REF: 'main',
    INPUT_ARGS: "--exclude 'docs/**'",
  };
  const codes: number[] = [];
  for (const inputs of [
    {},
    { INPUT_COMMAND: 'status', INPUT_FAIL_ON: 'P2', INPUT_MODEL: 'x' },
    { INPUT_COMMAND: 'what' },
    { INPUT_BASE: '$(id)' },
  ])
    codes.push((await github('pull_request', {}, { ...plain, ...inputs })).exitCode);
  expect([codes, forge.requests]).toEqual([[0, 1, 2, 2], []]);
});

test("a default branch's first push is reviewed whole", async () => {
  const { world, github } = await startTeam('github');
  expect((await github('push', { before: '0'.repeat(40) })).exitCode).toBe(0);
  expect(diffIn(world.model.requests.at(-1))).toContain('+one');
});

test("an author can neither redirect a colleague's dismissal nor dismiss from another request", async () => {
  const { forge, push, github } = await startTeam('github', { config: `dismissals = "second-person"\n${signers}` });
  push(bug);
  await github();
  const [thread] = forge.onLines();
  thread.editor = 'writer';
  forge.reply('colleague', '/codex-review dismiss Only a nit', thread);
  forge.add('writer', `/codex-review dismiss ${/f[0-9a-f]{10}/.exec(thread.body)[0]} Fine`);
  forge.request.author = 'colleague';
  expect((await github()).state).toBe('failure');
  expect(forge.summaries()[0].body).toMatch(/must name the id.*writer cannot dismiss/s);
});

test('a go-ahead outlasts a run that failed, and a dismissal on a waiting request is kept', async () => {
  const { world, forge, push, github } = await startTeam('github');
  forge.request.author = 'stranger';
  push(bug);
  forge.add('colleague', '/codex-review review');
  expect((await github('issue_comment', {}, { CODEX_REVIEW_SIGNING_KEY: 'wrong' })).state).toBe('error');
  expect((await github('issue_comment')).state).toBe('failure');

  push({ 'b.js': 'more\n' });
  forge.reply('colleague', '/codex-review dismiss Intended', forge.onLines()[0]);
  expect(await github('issue_comment')).toMatchObject({ paid: false });
  await world.cli(['sync']);
  expect((await world.status('--head', 'HEAD^')).code).toBe(0);
});

test("a stranger's comment stands in for the run that it displaced", async () => {
  const { forge, push, github } = await startTeam('github');
  forge.request.isDraft = true;
  push(bug);
  await github();
  forge.request.isDraft = false;
  expect((await github('issue_comment', { by: 'stranger' })).state).toBe('failure');
});

test('a job that can neither sign a dismissal nor hand it over sets no green status', async () => {
  const { forge, push, github } = await startTeam('github');
  push(bug);
  await github();
  forge.reply('colleague', '/codex-review dismiss Intended', forge.onLines()[0]);
  forge.intercept = (_, url) => (url.pathname.endsWith('dispatches') ? { status: 403, body: {} } : undefined);
  const outcome = await github('pull_request_review_comment', { by: 'colleague' }, noKey);
  expect(outcome).toMatchObject({ exitCode: 3, state: undefined });
});

test('with no records kept, neither an ended dismissal nor an earlier PASS lets failed content through', async () => {
  const { world, forge, push, github } = await startTeam('github');
  const run = () => github('pull_request_target', {}, { INPUT_SYNC: 'false' });
  const edited = { 'a.js': 'callAll(everyone, BUG_a);\n' };
  push(bug);
  await run();
  forge.reply('colleague', '/codex-review dismiss Intended', forge.onLines()[0]);
  push(edited);
  expect((await run()).state).toBe('failure');
  expect(await run()).toMatchObject({ state: 'failure', paid: false });

  push({ 'a.js': 'call(fine);\n' });
  expect((await run()).state).toBe('success');
  push(edited);
  world.model.script = answering(answer());
  expect(await run()).toMatchObject({ state: 'failure', paid: false });
});

test('a push during the review does not save the go-ahead for another', async () => {
  const { world, forge, push, github } = await startTeam('github');
  forge.request.author = 'stranger';
  push({ 'a.js': 'fine\n' });
  forge.add('colleague', '/codex-review review');
  world.model.script = (request) => {
    push({ 'b.js': 'more\n' });
    return honest(request);
  };
  await github('issue_comment');
  expect(await github()).toMatchObject({ state: 'pending', paid: false });
});

test("a job that cannot tell the request's commit does not pass it", async () => {
  const { push, github } = await startTeam('github');
  push(bug);
  expect((await github('issue_comment', {}, { INPUT_COMMIT_STATUS: '', INPUT_COMMAND: 'status' })).exitCode).toBe(2);
});

test('the job of a push makes up for one that did not finish', async () => {
  const { world, push, github } = await startTeam('github');
  const start = world.git('rev-parse', 'HEAD');
  push({ 'first.js': 'fine\n' }, 'main');
  await github('push', { before: start });
  const skipped = push(bug, 'main');
  push({ 'third.js': 'fine\n' }, 'main');
  expect((await github('push', { before: skipped })).exitCode).toBe(1);
});

test('a run by hand can close the gaps of a tag that the branch has moved on from', async () => {
  const { world, push, github } = await startTeam('github');
  world.git('tag', 'v1.0.0');
  push({ 'old.js': 'unread\n' }, 'main');
  world.git('tag', 'v1.1.0');
  push({ 'old.js': 'later\n' }, 'main');
  world.git('push', '-q', '--tags');
  expect(await github('workflow_dispatch', { inputs: { pr: 'v1.1.0' } })).toMatchObject({ exitCode: 2, paid: false });
  await github('workflow_dispatch', { inputs: { tag: 'v1.1.0' } });
  expect((await world.json(['release', 'v1.1.0'])).code).toBe(0);
});

test('a run by hand closes the gaps since the last release, whatever other tags and later settings say', async () => {
  const { world, push, github } = await startTeam('github');
  world.git('tag', 'v1.0.0');
  push({ 'old.js': 'unread\n' }, 'main');
  for (const tag of ['v1.1.0rc1', 'api-v3.0.0']) world.git('tag', tag);
  push({ '.codex-review.toml': `model = "next"\n${signers}` }, 'main');
  world.git('push', '-q', '--tags');
  expect(await world.json(['release'])).toMatchObject({ code: 3, notes: [expect.stringContaining('by hand')] });
  expect((await github('workflow_dispatch', { inputs: { pr: '' } }, { INPUT_MODEL: 'other' })).exitCode).toBe(0);
  expect(await world.json(['release'])).toMatchObject({ code: 0, change: { files: 2 } });
  world.write({ 'extra.js': 'unread\n' });
  expect([(await world.json(['release'])).code, (await world.json(['release', 'HEAD'])).code]).toEqual([3, 0]);
});
