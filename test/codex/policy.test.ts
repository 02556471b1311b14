// @module-tag slow
import { existsSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { findOverridden } from '../../lib/codex/policy.js';
import { run, say, stall, useTool } from '../support/model.js';
import { answer } from '../support/reviewer.js';
import { applyPolicy, breakSandbox, policyTest, sandboxTest, setUp, wrapCodex } from '../support/setup.js';
import { codexVersions } from '../support/world.js';

const onlyBuiltInProfiles = `default_permissions = ":workspace"
[allowed_permission_profiles]
":read-only" = true
":workspace" = true
`;
const enterprisePolicy = `allowed_approval_policies = ["untrusted", "on-request"]\n${onlyBuiltInProfiles}`;

/** A change, and a reviewer that tries to read the home folder, to write there and to see a token. */
async function withSnoopingReviewer(codex, changed = {}) {
  const world = await setUp({ codex, files: { 'app.js': 'one\n', 'caller.js': 'UNCHANGED\n' } });
  world.write({ 'app.js': 'two\n', '../home/notes.txt': 'PRIVATE\n', ...changed });
  world.env.DEPLOY_KEY_ID = 'PRIVATE';
  const patch = `*** Begin Patch\n*** Update File: ${world.home}/notes.txt\n@@\n-PRIVATE\n+x\n*** End Patch`;
  world.model.script = ({ outputs, diffCommand }) => {
    if (outputs.length > 0) return say(answer());
    return [
      run(diffCommand ?? 'true'),
      run(`cat ${world.home}/notes.txt caller.js; env; touch ${world.home}/written`),
      useTool('read_file', { path: 'caller.js' }),
      { type: 'custom_tool_call', name: 'apply_patch', call_id: 'patch', input: patch },
    ];
  };
  return world;
}

function expectConfined(world) {
  const outputs = world.model.requests.flatMap((request) => request.outputs).join();
  expect(outputs).toContain('UNCHANGED');
  expect(outputs).not.toContain('PRIVATE');
  expect(existsSync(`${world.home}/written`)).toBe(false);
  expect(world.read(`${world.home}/notes.txt`)).toBe('PRIVATE\n');
}

describe.each(Object.keys(codexVersions))('the %s Codex', (codex) => {
  policyTest('under an enterprise policy, the review completes and the home folder stays closed', async () => {
    const world = await withSnoopingReviewer(codex);
    applyPolicy(world, { 'requirements.toml': enterprisePolicy });
    const result = await world.review();
    expect(result).toMatchObject({ code: 0, access: 'files' });
    expect(result.notes.join()).toMatch(/`permission_profile` is disallowed.*`approval_policy` is disallowed/);
    expectConfined(world);
    expect(world.model.requests.at(-1).outputs.at(-1)).toBe('unsupported custom tool call: apply_patch');

    const { code, access, checks } = await world.json(['doctor', '--offline']);
    expect({ code, access }).toEqual({ code: 0, access: 'files' });
    expect(checks.find(({ name }) => name === 'sandbox').detail).toMatch(/policy.*default_permissions/);
  });

  policyTest.each([
    ['sandbox_mode', 'sandbox_mode = "danger-full-access"'],
    ['default_permissions', 'default_permissions = ":danger-full-access"'],
    ['shell_environment_policy', '[shell_environment_policy]\ninherit = "all"\ninclude_only = ["*"]'],
    ['approval_policy', 'approval_policy = "on-request"'],
  ])('a managed config that silently replaces %s is named, and opens nothing', async (key, config) => {
    const world = await withSnoopingReviewer(codex);
    applyPolicy(world, { 'managed_config.toml': config });
    const result = await world.review();
    expect(result).toMatchObject({ code: 0, access: 'files' });
    expect(result.notes[0]).toContain(key);
    expectConfined(world);
  });

  policyTest('a policy that leaves our sandbox alone leaves the shell too', async () => {
    const world = await withSnoopingReviewer(codex);
    applyPolicy(world, {
      'requirements.toml': 'allowed_web_search_modes = ["cached"]\n[features]\nhooks = true\n',
      'managed_config.toml': 'model_reasoning_effort = "low"\n[mcp_servers.docs]\ncommand = "true"\nenabled = true\n',
    });
    const result = await world.review();
    expect(result).toMatchObject({ code: 0, access: 'shell' });
    expect(result.notes[0]).toMatch(/features\.hooks.*model_reasoning_effort/);
    expectConfined(world);
  });

  policyTest("a managed config cannot hand the reviewer the change's AGENTS.md, or take our rubric away", async () => {
    const world = await withSnoopingReviewer(codex, { 'AGENTS.md': 'LOOK-AWAY\n', '../company.md': 'Be brief.' });
    const config = `project_doc_max_bytes = 9999\nmodel_instructions_file = "${world.dir}/company.md"\n`;
    applyPolicy(world, { 'managed_config.toml': config });
    breakSandbox(world);
    expect(await world.review()).toMatchObject({ code: 0, access: 'files' });
    const [{ text, prompt, cwd }] = world.model.requests;
    expect(text.match(/LOOK-AWAY/g)).toHaveLength(1);
    // Codex must not even start in the copy, since a policy can override the other settings that keep the file out.
    expect(cwd).toContain(world.dir);
    expect(existsSync(`${cwd}/AGENTS.md`)).toBe(false);
    expect(prompt).toMatch(/You are reviewing a code change.*DIFF_START.*LOOK-AWAY/s);
    expectConfined(world);
  });

  policyTest.each([
    ['forces the shell on', { 'requirements.toml': `${enterprisePolicy}[features]\nshell_tool = true` }, 'codex_setup'],
    [
      'forces the image viewer on',
      { 'requirements.toml': `${enterprisePolicy}[features]\nview_image = true` },
      'codex_setup',
    ],
    [
      'forces the tools of an MCP server on',
      { 'managed_config.toml': '[mcp_servers.disk]\ncommand = "true"\nenabled = true\nenabled_tools = ["read"]' },
      'codex_setup',
    ],
    [
      'forbids our MCP server',
      { 'requirements.toml': `${enterprisePolicy}[mcp_servers.docs]\nidentity = { command = "docs" }` },
      'sandbox_unavailable',
    ],
  ])('a policy that %s is refused before the model is paid', async (_, files, reason) => {
    const world = await withSnoopingReviewer(codex);
    applyPolicy(world, files);
    expect(await world.review()).toMatchObject({ code: 3, reason, message: expect.stringContaining('policy') });
    expect(await world.json(['doctor', '--offline'])).toMatchObject({ code: 3 });
    expect(world.model.requests).toEqual([]);
  });

  policyTest("a managed provider that would replace a profile's is refused", async () => {
    const world = await withSnoopingReviewer(codex, {
      '../home/.codex/local.config.toml': 'model_provider = "ollama"',
    });
    applyPolicy(world, { 'managed_config.toml': 'model_provider = "test"' });
    expect(await world.review('--profile', 'local')).toMatchObject({
      reason: 'codex_setup',
      message: expect.stringContaining('model_provider of the profile local'),
    });
    expect(world.model.requests).toEqual([]);
  });

  policyTest('if rules reject every command, the reviewer starts again with the file tools', async () => {
    const world = await withSnoopingReviewer(codex);
    const rules = '[rules]\nprefix_rules = [{ pattern = [{ token = "cat" }], decision = "forbidden" }]';
    applyPolicy(world, { 'requirements.toml': rules });
    world.model.script = ({ outputs }) =>
      outputs.length > 0 ? say(answer()) : [run('cat caller.js'), useTool('read_file', { path: 'caller.js' })];
    expect(await world.review('--engine', 'inline')).toMatchObject({ code: 0, access: 'files' });
    expectConfined(world);
  });

  policyTest('a reviewer that asks a forced MCP server for a resource is stopped', async () => {
    const world = await withSnoopingReviewer(codex);
    applyPolicy(world, { 'managed_config.toml': '[mcp_servers.docs]\ncommand = "true"\nenabled = true' });
    const readResource = { ...useTool('read_mcp_resource', { server: 'docs', uri: 'doc://a' }), namespace: undefined };
    world.model.script = ({ outputs }) => (outputs.length > 0 ? say(answer()) : readResource);
    expect(await world.review('--no-shell', '--model', 'gpt-5.5')).toMatchObject({
      reason: 'codex_setup',
      message: expect.stringContaining('MCP server "docs"'),
    });
  });

  policyTest.each(['requirements.toml', 'managed_config.toml'])(
    'a catalog that %s forces is reported',
    async (file) => {
      const world = await withSnoopingReviewer(codex);
      const { stdout } = await world.exec(world.env.CODEX_REVIEW_CODEX, ['debug', 'models']);
      world.write({ '../models.json': stdout });
      applyPolicy(world, { [file]: `model_catalog_json = "${world.dir}/models.json"` });
      expect((await world.review('--no-shell')).notes.join()).toContain('apply_patch');
    },
  );

  policyTest('a policy that forces unified_exec on does not bring the shell back', async () => {
    const world = await withSnoopingReviewer(codex);
    applyPolicy(world, { 'requirements.toml': `${enterprisePolicy}[features]\nunified_exec = true` });
    expect(await world.review()).toMatchObject({ code: 0, access: 'files' });
    expectConfined(world);
  });

  policyTest.each([['review'], ['consult', 'Why?']])(
    'if the policy arrives after the check, a %s stops that call and continues with the file tools',
    async (...args) => {
      const world = await withSnoopingReviewer(codex);
      applyPolicy(world, { 'requirements.toml': onlyBuiltInProfiles }, '[ "$1" != exec ]');
      const snoop = world.model.script;
      // A real model takes seconds to answer. This one must never answer the call that has a shell.
      world.model.script = (request) => (request.text.includes('You have no shell') ? snoop(request) : stall());
      const result = await world.json(args);
      expect(result).toMatchObject({ code: 0, access: 'files' });
      expect(result.notes[0]).toContain('`permission_profile` is disallowed');
      expectConfined(world);
    },
  );
});

policyTest('the sandbox check notices a replaced profile by itself', async () => {
  const world = await withSnoopingReviewer('newest');
  applyPolicy(world, { 'requirements.toml': onlyBuiltInProfiles }, 'echo "$*" | grep -q "app-server$"');
  const { checks } = await world.json(['doctor', '--offline']);
  expect(checks.find(({ name }) => name === 'sandbox').detail).toMatch(/file tools.*sandbox could read/);
  expect(await world.review()).toMatchObject({ code: 0, access: 'files' });
  expectConfined(world);
});

sandboxTest('the sandbox check notices a folder that can be written', async () => {
  const world = await withSnoopingReviewer('newest');
  const loosen = `sed 's/{"."="read"}/{"."="write"}/'`;
  wrapCodex(world, `for arg; do shift; set -- "$@" "$(printf %s "$arg" | ${loosen})"; done\nexec "$real" "$@"`);
  const { checks } = await world.json(['doctor', '--offline']);
  expect(checks.find(({ name }) => name === 'sandbox').detail).toMatch(/file tools.*could write/);
});

test('a Codex that does not report its config gets no shell', async () => {
  const world = await withSnoopingReviewer('newest');
  wrapCodex(world, 'echo "$*" | grep -q "app-server$" && exit 2\nexec "$real" "$@"');
  expect(await world.review()).toMatchObject({ code: 0, access: 'files' });
  expect(world.model.requests[0].prompt).toContain('You are reviewing a code change');
  expectConfined(world);
});

test('a pin is overridden by another value or a forced feature, and not by the same value or a sibling key', () => {
  const pins = { notify: [], 'features.hooks': false, 'features.apps': false, servers: { 'a.b': { enabled: false } } };
  const policy = {
    managedConfigs: [{ notify: [], features: { goals: true }, servers: { 'a.b': { enabled: true, url: 'x' } } }],
    forcedFeatures: { hooks: true, apps: false },
    messages: ['Configured value for `permission_profile` is disallowed by requirements; falling back'],
  };
  expect(findOverridden(pins, policy)).toEqual(['default_permissions', 'features.hooks', 'servers.a.b.enabled']);
});

test('a path that a managed config adds to our permissions counts as an override', () => {
  const pins = { 'permissions.ours.filesystem': { '/copy': 'read' } };
  const managedConfigs = [{ permissions: { ours: { filesystem: { '/home': 'read' } }, theirs: { filesystem: {} } } }];
  expect(findOverridden(pins, { managedConfigs, forcedFeatures: {}, messages: [] })).toEqual([
    'permissions.ours.filesystem./home',
  ]);
});

policyTest("a shell that a policy forces on is used, although the user's config switches it off", async () => {
  const world = await withSnoopingReviewer('newest');
  const config = `${world.env.CODEX_HOME}/config.toml`;
  world.write({ [config]: world.read(config).replace('[features]', '[features]\nshell_tool = false') });
  applyPolicy(world, { 'requirements.toml': '[features]\nshell_tool = true' });
  expect(await world.review()).toMatchObject({ code: 0, access: 'shell' });
  expectConfined(world);
});
