// @module-tag slow

import { once } from 'node:events';
import { chmodSync } from 'node:fs';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createSend } from '../../lib/forges/http.js';
import { forgeToken, kinds, startForge } from '../support/forge.js';
import { say } from '../support/model.js';
import { answer, answering, finding, honest } from '../support/reviewer.js';
import { setUp } from '../support/setup.js';
import { filler } from '../support/world.js';

const long = filler(3000);

async function start(kind, { diffOnly = true } = {}) {
  const world = await setUp({ diffOnly, files: { 'app.js': long, 'caller.js': 'run(input);\n' } });
  const forge = await startForge(world, kind);
  const push = (files) => {
    world.commit(files);
    world.git('push', '-qf', 'origin', 'feature');
  };
  const publish = (args = ['review'], env = {}) =>
    world.json([...args, '--publish'], { env: { ...forge.env, ...env } });
  const summary = () => {
    expect(forge.summaries()).toHaveLength(1);
    return forge.summaries()[0].body;
  };
  return { world, forge, push, publish, summary };
}

describe.each(kinds)('on %s', (kind) => {
  test('each finding is posted once, follows its fix, and the summary is edited in place', async () => {
    const { world, forge, push, publish, summary } = await start(kind);
    const files = Object.fromEntries([...'abcde'].map((name) => [`${name}.js`, `call(BUG_${name});\n`]));
    for (const name of 'abcd') forge.add('reader', `<!-- codex-review summary x -->\nRemark ${name}`);
    push(files);
    expect(await publish()).toMatchObject({ code: 1, publication: { posted: true, warnings: [] } });
    push({ 'a.js': `// Moved\n${files['a.js']}`, 'e.js': 'call(fine);\n' });
    await publish();
    const [before, calls] = [summary(), world.model.requests.length];
    expect((await publish()).publication.warnings).toEqual([]);

    expect(world.model.requests).toHaveLength(calls);
    expect(forge.onLines().map(({ path, resolved }) => [path, resolved ?? false])).toEqual(
      Object.keys(files).map((path) => [path, path === 'e.js']),
    );
    expect(summary()).toMatch(/FAIL \(4 critical.*### Fixed\n\n- BUG\\_e/s);
    const tokens = world
      .records()
      .reduce((sum, { review: { usage } }) => sum + usage.input_tokens + usage.output_tokens, 0);
    for (const text of [before, summary()])
      expect(text).toContain(`so far:** ${tokens.toLocaleString('en-US')} tokens`);

    world.git('revert', '--no-edit', 'HEAD');
    push({});
    await publish();
    expect(forge.onLines().map(({ resolved, body }) => resolved || body.includes('Fixed'))).toEqual(
      Array(5).fill(false),
    );
  });

  test('a finding is cut down to its hunk, or else goes into the summary', async () => {
    const { world, forge, push, publish, summary } = await start(kind);
    push({ 'app.js': long.replace('value0_9 ', 'nine ').replace('value0_30 ', 'thirty ') });
    const spanning = finding({ title: 'Wide', line: 2 });
    spanning.code_location.line_range.end = 31;
    const outside = finding({
      title: 'Caller',
      path: 'caller.js',
      body: 'OUTSIDE `a<b>` @team ![x](http://a/b)\n/merge',
    });
    world.model.script = answering(answer([spanning, outside]));
    expect((await publish()).publication.warnings).toEqual([]);
    expect(forge.onLines()).toMatchObject([{ path: 'app.js', line: 13 }]);
    expect(summary()).toContain('OUTSIDE `a<b>`');
    expect(summary()).not.toMatch(/@team|!\[x\]|^\/merge/m);
  });

  test("only a writer's comment dismisses, at no cost, and a thread that cannot be resolved is marked", async () => {
    const { world, forge, push, publish, summary } = await start(kind);
    forge.mayResolve = false;
    push({ 'a.js': 'call(BUG_a);\n' });
    const { id } = (await publish()).findings[0];
    const calls = world.model.requests.length;
    const order = `/codex-review dismiss ${id} It is intended`;
    for (const author of ['reader', 'stranger']) forge.add(author, order);
    for (const text of [
      `> ${order}`,
      `\`\`\`\n${order}\n\`\`\``,
      `/codex-review dismiss ${id}`,
      `/codex-review dismiss ${id} --undo`,
    ])
      forge.add('writer', text);
    forge.onLines()[0].resolved = true;
    expect((await publish()).code).toBe(1);
    expect(summary()).toContain('gives no reason');

    forge.add('writer', `Thanks.\r\n${order.replace(id, id.slice(0, 6).toUpperCase())}\r\n`);
    for (let run = 0; run < 2; run++)
      expect(await publish()).toMatchObject({
        code: 0,
        findings: [{ dismissal: { by: 'writer', reason: 'It is intended' } }],
      });
    expect(world.model.requests).toHaveLength(calls);
    expect(world.records().filter(({ review }) => review.dismissal)).toHaveLength(1);
    expect(forge.onLines()[0].body).toContain('**Dismissed** by writer: It is intended');
    await world.cli(['dismiss', id, '--undo']);
    expect((await publish()).code).toBe(1);
  });

  test('an older run overwrites nothing, and a failed post is a warning', async () => {
    const { world, forge, push, publish, summary } = await start(kind);
    push({ 'a.js': 'fine\n' });
    const passed = await world.review();
    expect((await publish(['show', passed.id])).publication.posted).toBe(true);
    push({ 'a.js': 'call(BUG_a);\n' });
    await publish();
    expect(await publish(['show', passed.id])).toMatchObject({ code: 0, publication: { posted: false } });
    world.write({ 'a.js': 'mended, but not committed\n' });
    expect((await publish()).publication.warnings).toEqual([expect.stringContaining('uncommitted')]);
    expect(summary()).toContain('FAIL');

    const env = { ...forge.env, [kind === 'github' ? 'GITHUB_TOKEN' : 'GITLAB_TOKEN']: 'wrong' };
    expect(await world.cli(['review', '--publish'], { env })).toMatchObject({
      exitCode: 0,
      stderr: expect.stringMatching(/warning: The result was not published: HTTP 401.*Bad credentials/),
    });
  });

  test('a read is repeated after a 5xx, and the summary is updated without the hunks', async () => {
    const { forge, push, publish, summary } = await start(kind);
    push({ 'a.js': 'fine\n' });
    await publish();
    push({ 'a.js': 'call(BUG_a);\n' });
    let reads = 0;
    forge.intercept = ({ method }, { pathname }) =>
      method === 'GET' && (reads++ === 0 || /files|diffs/.test(pathname)) ? { status: 503, body: {} } : undefined;
    expect((await publish()).publication).toEqual({ posted: true, warnings: [expect.stringContaining('HTTP 503')] });
    expect(summary()).toMatch(/FAIL.*> It breaks/s);
  });

  test('two jobs keep a summary each', async () => {
    const { forge, push, publish } = await start(kind);
    push({ 'a.js': 'fine\n' });
    for (const job of ['one', 'two', 'one']) await publish(['review'], { GITHUB_JOB: job, CI_JOB_NAME: job });
    await publish(['review', 'security'], { GITHUB_JOB: 'one', CI_JOB_NAME: 'one' });
    expect(forge.summaries()).toHaveLength(3);
  });

  test('in a thread, a question gets one answer, and a dismissal needs no id but must be unedited', async () => {
    const { world, forge, push, publish, summary } = await start(kind);
    push({ 'a.js': 'call(BUG_a);\n' });
    await publish();
    const [thread] = forge.onLines();
    world.model.script = () => say('Because of @team.\n/merge');
    forge.reply('reader', '/codex-review ask Free advice?', thread);
    forge.reply('writer', '/codex-review ask Why?\n```js\nguard();\n```', thread);
    forge.reply('colleague', '/codex-review dismiss Forged', thread).editor = 'writer';
    for (let run = 0; run < 2; run++) expect((await publish()).code).toBe(1);
    expect(summary()).toContain('someone else has edited it');
    expect(world.model.requests.at(-1).text).toMatch(/BUG_a.*guard\(\)|guard\(\).*BUG_a/s);
    expect(forge.comments.filter(({ author, replyTo }) => author === 'bot' && replyTo)).toMatchObject([
      { thread: thread.thread, body: expect.stringMatching(/> Because of @\u200bteam/) },
    ]);

    forge.reply('colleague', '/codex-review dismiss feed is checked upstream', thread).editor = 'colleague';
    expect(await publish()).toMatchObject({
      code: 0,
      findings: [{ dismissal: { reason: 'feed is checked upstream' } }],
    });
  });

  test('a rate limit is waited out, and refused lines go into the summary', async () => {
    const { forge, push, publish, summary } = await start(kind);
    push({ 'a.js': 'call(BUG_a);\n' });
    const times = [];
    forge.intercept = ({ method }, { pathname }) => {
      if (method !== 'POST' || pathname === '/graphql') return undefined;
      if (/reviews|discussions/.test(pathname)) return { status: 422, body: { message: 'No' } };
      return times.push(Date.now()) === 1 ? { status: 429, headers: { 'retry-after': '1' }, body: {} } : undefined;
    };
    expect((await publish()).publication).toEqual({ posted: true, warnings: [expect.stringContaining('HTTP 422')] });
    expect(times[1] - times[0]).toBeGreaterThanOrEqual(990);
    expect(summary()).toContain('> It breaks.');
  });
});

test('a dismissal does not extend to lines that were pushed after it', async () => {
  const { world, forge, push, publish } = await start('github');
  push({ 'a.js': 'call(BUG_a);\n' });
  forge.add('writer', `/codex-review dismiss ${(await publish()).findings[0].id} Fine`);
  push({ 'a.js': 'other(BUG_a, more);\n' });
  await world.review();
  expect((await publish()).code).toBe(1);
});

describe('where records are lost', () => {
  async function fail() {
    const started = await start('github');
    const { world, push, publish } = started;
    let runners = 0;
    const afresh = () => publish(['review'], { CODEX_REVIEW_HOME: `${world.dir}/runner${runners++}` });
    push({ 'a.js': 'call(BUG_a);\n' });
    return { ...started, afresh, id: (await afresh()).findings[0].id };
  }

  test('the same change fails again with no model call, until a comment dismisses the finding', async () => {
    const { world, forge, afresh, summary, id } = await fail();
    world.model.script = answering(answer());
    const calls = world.model.requests.length;
    for (let run = 0; run < 2; run++) expect(await afresh()).toMatchObject({ code: 1, findings: [{ id }] });
    expect(world.model.requests).toHaveLength(calls);
    expect(summary()).toMatch(/FAIL.*was not kept/s);

    world.model.script = honest;
    forge.add('writer', `/codex-review dismiss ${id} Fine`);
    for (let run = 0; run < 2; run++) expect((await afresh()).code).toBe(0);
    expect(forge.onLines()).toMatchObject([{ resolved: true }]);
  });

  test('another push passes only once a reviewer calls the finding fixed', async () => {
    const { world, forge, push, afresh } = await fail();
    world.model.script = answering(answer());
    push({ 'b.js': 'unrelated\n' });
    for (let run = 0; run < 2; run++) expect((await afresh()).reason).toBe('in_doubt');
    world.model.script = honest;
    push({ 'a.js': 'call(fine);\n' });
    expect(await afresh()).toMatchObject({ code: 0, publication: { posted: true } });
    expect(forge.onLines()).toMatchObject([{ resolved: true }]);
  });
});

test('a review of the working tree is posted once that content is pushed', async () => {
  const { world, forge, push, publish, summary } = await start('github');
  push({ 'a.js': 'call(BUG_a);\n' });
  await publish();
  world.write({ 'a.js': 'call(fine);\n' });
  await world.review();
  push({});
  expect((await publish(['review', '--head', 'HEAD'])).publication).toEqual({ posted: true, warnings: [] });
  expect([summary(), forge.onLines()[0].resolved]).toEqual([expect.stringContaining('PASS'), true]);
});

test("the request's target wins over the config's base", async () => {
  const { world, push, publish } = await start('github');
  world.commit({ 'first.js': 'call(BUG_unseen);\n' });
  world.git('branch', 'develop');
  world.write({ [`${world.state}/config.toml`]: 'base = "develop"\n' });
  push({ 'a.js': 'fine\n' });
  expect((await world.json(['review'], { env: { GITHUB_BASE_REF: 'main' } })).code).toBe(1);
  expect((await publish()).code).toBe(1);
});

test('one refused comment does not lose the others, and a long summary fits', async () => {
  const { world, forge, push, publish, summary } = await start('github');
  push({ 'a.js': 'one\n', 'b.js': 'two\n', 'c.js': 'three\n' });
  forge.refusedPath = 'b.js';
  const outside = Array.from({ length: 120 }, (_, index) =>
    finding({
      title: `${index} ${'語'.repeat(190)}`,
      body: `${index}語*`.repeat(300),
      path: 'app.js',
      line: 1 + (index % 40),
    }),
  );
  world.model.script = answering(
    answer([...[...'abc'].map((name) => finding({ title: name, path: `${name}.js` })), ...outside]),
  );
  expect((await publish()).publication.posted).toBe(true);
  expect(forge.onLines().map(({ path }) => path)).toEqual(['a.js', 'c.js']);
  expect(summary()).toContain('too long for a comment');
});

test('the proxy variables and GH_TOKEN are used', async () => {
  const { forge, push, publish } = await start('github');
  push({ 'a.js': 'fine\n' });
  // The forge is its own proxy. Nothing listens on the port that the address names.
  const env = { GITHUB_TOKEN: '', GH_TOKEN: forgeToken, GITHUB_API_URL: 'http://127.0.0.1:2', http_proxy: forge.url };
  Object.assign(env, { GITHUB_GRAPHQL_URL: 'http://127.0.0.1:2/graphql' });
  await publish();
  expect((await publish(['show'], env)).publication).toEqual({ posted: true, warnings: [] });
});

test('the deadline for a forge fires, even after a garbage collection', async () => {
  const server = createServer(() => {}).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const waiting = createSend({}, new AbortController().signal, 0.3)(`http://127.0.0.1:${server.address().port}`);
  await sleep(20);
  setFlagsFromString('--expose-gc');
  runInNewContext('gc')();
  await expect(waiting).rejects.toThrow('timeout');
});

test('Codex never gets the token, and a run that fails replaces an earlier PASS', async () => {
  const { world, push, publish, summary } = await start('github', { diffOnly: false });
  const spy = `${world.dir}/codex-spy`;
  world.write({ [spy]: `#!/bin/sh\nenv >> ${world.dir}/seen\nexec ${world.env.CODEX_REVIEW_CODEX} "$@"\n` });
  chmodSync(spy, 0o755);
  push({ 'a.js': 'fine\n' });
  expect((await publish(['review'], { CODEX_REVIEW_CODEX: spy })).code).toBe(0);
  expect(world.read(`${world.dir}/seen`)).toContain('GITHUB_REPOSITORY');
  expect(world.read(`${world.dir}/seen`) + world.logText()).not.toContain(forgeToken);
  push({ 'a.js': 'more\n' });
  expect((await publish(['review'], { CODEX_REVIEW_CODEX: `${world.dir}/missing` })).code).toBe(3);
  expect(summary()).toContain('fail-closed');
});

test('what is missing for a post is named', async () => {
  const { world, push, publish } = await start('github');
  push({ 'a.js': 'fine\n' });
  expect((await publish(['review'], { GITHUB_REF: '' })).publication.warnings.at(-1)).toContain('--pr N');
  expect((await publish(['review', '--pr', '7'], { GITHUB_REF: '' })).publication.posted).toBe(true);
  expect((await publish(['show'], { GITHUB_TOKEN: '' })).publication.warnings[0]).toContain('GITHUB_TOKEN is not set');
  expect((await world.review('--pr', '7')).code).toBe(2);
});

test('no PASS is posted for a part of the request, for a merge of our own, or against a later finding', async () => {
  const { world, forge, push, publish } = await start('github');
  const refusal = async (...args) => (await publish(...args)).publication.warnings.join();
  world.commit({ 'first.js': 'call(BUG_unseen);\n' });
  world.git('branch', '-f', 'main');
  push({ 'a.js': 'fine\n' });
  expect(await refusal(['review', '--base', 'main'])).toContain('only a part');

  world.model.script = answering(answer());
  const { id } = await world.review('--base', 'origin/main');
  world.git('checkout', '-q', '--detach', 'origin/main');
  world.git('merge', '--no-ff', '--no-commit', 'feature');
  world.commit({ 'merged.js': 'only in the merge\n' });
  const onMerge = ['review', '--base', 'origin/main'];
  expect([await refusal(onMerge), forge.summaries()]).toEqual([expect.stringContaining('the request is at'), []]);
  expect(await refusal(onMerge, { GITHUB_SHA: world.git('rev-parse', 'HEAD') })).toBe('');

  world.model.script = honest;
  await world.review('--base', 'origin/main', '--full');
  expect(await refusal(['show', id])).toContain('opened since');
});
