// @module-tag slow
import { join, relative } from 'node:path';
import { describe, expect, test } from 'vitest';
import { refuse, startModel } from '../support/model.js';
import { honest } from '../support/reviewer.js';
import { policyTest, setUp } from '../support/setup.js';
import { bin, codexVersions } from '../support/world.js';

async function changed(codex) {
  const world = await setUp({ codex });
  world.commit({ 'app.js': 'two\n' });
  return world;
}

const effortsSent = (model) => [...new Set(model.requests.splice(0).map(({ body }) => body.reasoning?.effort))];

test('an effort of "none" in Codex\'s config is kept, unless a flag names another', async () => {
  const world = await changed();
  world.configureCodex({ top: 'model = "gpt-5.5"\nmodel_reasoning_effort = "none"' });
  for (const args of [['review'], ['consult', 'Why?'], ['doctor']]) await world.cli(args);
  expect(effortsSent(world.model)).toEqual(['none']);
  expect(world.records()[0].review.question.effort).toBe('none');
  await world.review('--effort', 'high');
  expect(effortsSent(world.model)).toEqual(['high']);
});

describe.each(Object.keys(codexVersions))('the %s Codex', (codex) => {
  test("--profile picks the profile's provider and effort, and keeps its MCP servers off", async () => {
    const world = await changed(codex);
    const local = await startModel(honest);
    world.write({
      [join(world.env.CODEX_HOME, 'local.config.toml')]: `model_reasoning_effort = "low"
[model_providers.test]
base_url = "${local.url}/v1"
[mcp_servers.extra]
url = "${local.url}/mcp"`,
    });
    await world.review();
    const results = [
      await world.review('--profile', 'local'),
      await world.review('--profile', 'local', '--no-shell', '--full'),
    ];
    await world.json(['consult', '--profile', 'local', 'Why?']);
    await world.json(['consult', '--continue', 'And why?']);
    local.close();
    expect(local.requests.at(-1).prompt).toContain('And why?');
    expect(results).toMatchObject([{ code: 0, reused: false }, { code: 0 }]);
    expect({ usual: world.model.calls, local: local.calls, mcp: local.others }).toEqual({
      usual: 1,
      local: 3,
      mcp: [],
    });
    expect(effortsSent(local)).toEqual(['low']);
    expect(await world.review('--profile', 'local')).toMatchObject({ reused: true });
  });

  test("a workspace plan's usage limit is named, with the time at which it resets", async () => {
    const world = await changed(codex);
    const headers = {
      'x-codex-rate-limit-reached-type': 'workspace_member_credits_depleted',
      'x-codex-primary-used-percent': '100',
      'x-codex-primary-reset-at': String(Date.parse('2031-05-06T07:08:00Z') / 1000),
      'x-codex-secondary-used-percent': '40',
      'x-codex-secondary-reset-at': String(Date.parse('2031-05-12T00:00:00Z') / 1000),
    };
    world.model.script = () => refuse(429, { type: 'usage_limit_reached', plan_type: 'business' }, headers);
    for (const flags of [[], ['--engine', 'inline']]) {
      expect(await world.review(...flags)).toMatchObject({
        reason: 'quota',
        message: expect.stringMatching(/usage limit is reached, and resets at 2031-05-06 07:08 UTC.*Wait until then/),
      });
    }
  });
});

test('a profile that does not exist is refused, although Codex would ignore it', async () => {
  const world = await changed();
  for (const args of [
    ['review'],
    ['review', '--effort', 'low'],
    ['review', '--dry-run', '--effort', 'low'],
    ['consult', 'Why?'],
  ]) {
    expect(await world.json([...args, '--profile', 'tpyo'])).toMatchObject({
      code: 2,
      message: expect.stringContaining('tpyo.config.toml'),
    });
  }
  expect(world.model.requests).toEqual([]);
});

test('a fast service tier is mentioned', async () => {
  const world = await changed();
  world.configureCodex({ top: 'service_tier = "fast"' });
  for (const args of [['review', '--dry-run'], ['review'], ['doctor', '--offline']])
    expect((await world.cli(args)).stdout).toContain('service_tier = "fast"');
});

policyTest('a read-only CODEX_HOME is named', async () => {
  const world = await setUp({ firstStart: true });
  world.commit({ 'app.js': 'two\n' });
  const script = 'mount --bind -o ro "$CODEX_HOME" "$CODEX_HOME" && exec "$@"';
  const { stdout } = await world.exec('unshare', ['-Urm', 'sh', '-c', script, 'sh', process.execPath, bin, '--json']);
  expect(JSON.parse(stdout)).toMatchObject({
    reason: 'codex_setup',
    message: expect.stringMatching(/\.codex is not writable.*CODEX_HOME/),
  });
});

test('a relative CODEX_HOME means the same folder to Codex, which runs elsewhere', async () => {
  const world = await changed();
  const env = { CODEX_HOME: relative(world.root, world.env.CODEX_HOME) };
  expect(await world.json(['review'], { env })).toMatchObject({ code: 0 });
});

// The oldest Codex gives up at once. The newest prints the same words, and goes on reconnecting.
test.each([
  ['not set', undefined, 'network', /If a proxy inspects TLS, set CODEX_CA_CERTIFICATE/],
  ['missing', '../missing.pem', 'codex_setup', /CODEX_CA_CERTIFICATE is .*missing\.pem, which cannot be read/],
  ['not PEM', 'app.js', 'codex_setup', /app\.js, which has no certificate/],
])('a TLS failure of the oldest Codex points to the CA certificate, which is %s', async (_, file, reason, message) => {
  const world = await changed('oldest');
  world.configureCodex({ url: world.model.url.replace('http:', 'https:') });
  const result = await world.json(['review'], { env: { CODEX_CA_CERTIFICATE: file } });
  expect(result).toMatchObject({ code: 3, reason, message: expect.stringMatching(message) });
});
