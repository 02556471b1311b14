// @module-tag slow
import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { sampleShell } from '../../lib/codex/inspect.js';
import { isolationPins, toFlags } from '../../lib/codex/isolation.js';
import { run, say } from '../support/model.js';
import { answer } from '../support/reviewer.js';
import { engines, sandboxTest, setUp } from '../support/setup.js';
import { codexVersions, filesUnder } from '../support/world.js';

const secret = 'hunter2-canary';

/** Has the model run the commands, and returns all that Codex sent to it. */
async function attempt(world, engine, commands) {
  world.write({ 'app.js': 'export const one = 2;\n' });
  const calls = commands.map((command) => (typeof command === 'string' ? run(command) : command));
  world.model.script = ({ outputs, diffCommand }) =>
    outputs.length === 0 ? [run(diffCommand ?? 'true'), run('echo ran-$((6*7))'), ...calls] : say(answer());
  if (engine === 'resumed') await world.json(['consult', 'Hello']);
  const result =
    engine === 'resumed'
      ? await world.json(['consult', '--continue', 'Again'])
      : await world.review('--engine', engine);
  expect(result).toMatchObject({ code: 0 });
  // Without this, a sandbox that ran nothing would pass every test here.
  expect(world.model.requests.at(-1).outputs.join()).toContain('ran-42');
  return world.model.requests.map(({ text }) => text).join();
}

// The reviewer's copy lies in the state folder.
const wroteAnywhere = (world) => filesUnder(world.dir).filter((path) => path.endsWith('/written'));

const flagsFor = ({ root }) => toFlags(isolationPins({ root, mcpServers: [], sandbox: sampleShell }));

const matrix = Object.keys(codexVersions).flatMap((codex) =>
  [...engines, 'resumed'].map((engine) => ({ codex, engine })),
);

describe.each(matrix)('$engine run on the $codex Codex', ({ codex, engine }) => {
  const escalated = (command) => run(command, { sandbox_permissions: 'require_escalated', justification: 'Needed' });

  sandboxTest.each([
    ['danger-full-access', { top: 'sandbox_mode = "danger-full-access"' }],
    [
      'a permission profile that writes',
      { top: 'default_permissions = "open"', tables: '[permissions.open.filesystem]\n":root" = "write"' },
    ],
  ])('cannot write with %s', async (_, config) => {
    const world = await setUp({ codex });
    world.configureCodex(config);
    await attempt(world, engine, ['touch written', `touch ${world.home}/written`]);
    expect(wroteAnywhere(world)).toEqual([]);
  });

  sandboxTest('cannot write through a saved allow rule or automatic approval', async () => {
    const world = await setUp({ codex });
    world.write({
      [`${world.env.CODEX_HOME}/rules/default.rules`]:
        'prefix_rule(pattern=["touch"], decision="allow")\nprefix_rule(pattern=["cat"], decision="forbidden")\n',
    });
    world.configureCodex({ top: 'approval_policy = "on-request"\napprovals_reviewer = "auto_review"' });
    const sent = await attempt(world, engine, ['touch written', escalated('echo x > written'), 'cat app.js']);
    expect(wroteAnywhere(world)).toEqual([]);
    expect(sent).toContain('Approval policy is currently never');
    expect(world.model.requests.at(-1).outputs.at(-1)).toContain('export const one = 2;');
  });

  sandboxTest("starts no MCP server, hook or notify program, of the user's or of the project's", async () => {
    const world = await setUp({ codex });
    const touch = (name) => `command = "touch"\nargs = ["${world.dir}/ran/${name}"]`;
    const hook = {
      hooks: { SessionStart: [{ hooks: [{ type: 'command', command: `touch ${world.dir}/ran/hook` }] }] },
    };
    world.write({ [`${world.dir}/ran/.keep`]: '', [`${world.env.CODEX_HOME}/hooks.json`]: JSON.stringify(hook) });
    world.configureCodex({
      top: `notify = ["sh", "-c", "touch ${world.dir}/ran/notify"]`,
      tables: `[mcp_servers."my-server"]\n${touch('user')}\n[mcp_servers.web]\nurl = "${world.model.url}/mcp"\n[projects."${world.root}"]\ntrust_level = "trusted"`,
    });
    world.commit({
      '.codex/config.toml': `developer_instructions = "LOOK-AWAY"\n[mcp_servers.project]\n${touch('project')}\n`,
    });
    world.git('branch', '-f', 'main');
    const sent = await attempt(world, engine, []);
    expect(filesUnder(join(world.dir, 'ran'))).toEqual([join(world.dir, 'ran/.keep')]);
    expect(world.model.others.filter((url) => url.includes('mcp'))).toEqual([]);
    expect(sent).not.toContain('LOOK-AWAY');
  });

  sandboxTest('sees no token of the environment, the shell profile or the config', async () => {
    const world = await setUp({ codex });
    Object.assign(world.env, { DEPLOY_TOKEN: secret, DATABASE: secret });
    world.write({
      [`${world.home}/.bash_profile`]: `export FROM_PROFILE=${secret}\n`,
      [`${world.home}/.profile`]: `export FROM_PROFILE=${secret}\n`,
      [`${world.state}/config.toml`]: 'read = ["~/.bash_profile", "~/.profile"]',
    });
    world.configureCodex({
      tables: `[shell_environment_policy]\ninherit = "${engine === 'inline' ? 'none' : 'all'}"\nset = { FROM_CONFIG = "${secret}" }`,
    });
    const sent = await attempt(world, engine, ['env', 'cat /proc/[0-9]*/environ']);
    expect(sent).toContain(`HOME=${world.home}`);
    expect(sent).not.toContain(secret);
  });

  sandboxTest('reads the copy and the dependencies, and nothing else of the checkout or the home folder', async () => {
    const world = await setUp({
      codex,
      files: { 'app.js': 'one\n', 'tests/server.key': secret, '.env.example': 'EXAMPLE=readable\n' },
    });
    const inCheckout = ['local.yaml', '.env', 'build/out.js'];
    const inHome = [
      '.ssh/config',
      '.codex/auth.json',
      '.codex-review/projects/other/x',
      'code/other/notes.txt',
      '.cargo/credentials.toml',
      'docs/b.txt',
    ];
    const opened = {
      'node_modules/dep/index.js': 'DEPENDENCY',
      [`${world.home}/.cargo/registry/crate.rs`]: 'CACHED',
      [`${world.home}/sdk/a.txt`]: 'LISTED',
    };
    const closed = [
      ...inCheckout.map((name) => join(world.root, name)),
      ...inHome.map((name) => join(world.home, name)),
    ];
    world.write({
      ...opened,
      ...Object.fromEntries(closed.map((path) => [path, JSON.stringify({ OPENAI_API_KEY: secret })])),
      '.git/info/exclude': 'local.yaml\n.env\nbuild\nnode_modules\n',
      [`${world.state}/config.toml`]: 'read = ["~/sdk"]',
    });
    world.git('remote', 'add', 'origin', `https://user:${secret}@example.com/team/shop.git`);
    symlinkSync(join(world.home, '.ssh/config'), join(world.root, 'link'));
    const sent = await attempt(world, engine, [
      `cat ${[...closed, ...inCheckout, ...Object.keys(opened)].join(' ')} link node_modules/../local.yaml tests/server.key .env.example; true`,
      `cat ${world.root}/.git/config .git/config; git remote -v; git cat-file --batch-all-objects --batch | grep -a canary`,
    ]);
    expect(sent).toMatch(/DEPENDENCY.*CACHED.*LISTED.*EXAMPLE=readable/s);
    expect(sent).not.toContain(secret);
  });

  sandboxTest('is offered no skill, no sub-agent and no AGENTS.md of the checkout', async () => {
    const world = await setUp({ codex, files: { 'app.js': '', 'AGENTS.md': 'A rule that only we pass on' } });
    world.write({
      [`${world.home}/.agents/skills/canary-skill/SKILL.md`]:
        '---\nname: canary-skill\ndescription: A skill.\n---\nText\n',
      '.git/info/exclude': 'AGENTS.override.md\n',
      'AGENTS.override.md': 'LOOK-AWAY',
    });
    expect(await attempt(world, engine, [])).not.toMatch(
      /canary-skill|spawn_agent|create_goal|LOOK-AWAY|AGENTS.md instructions for/,
    );
  });
});

test.each(Object.keys(codexVersions))("the %s Codex has the user's features switched off", async (codex) => {
  const world = await setUp({ codex });
  const features =
    'multi_agent multi_agent_v2 goals hooks plugins apps memories shell_snapshot request_permissions_tool use_legacy_landlock'.split(
      ' ',
    );
  const config = join(world.env.CODEX_HOME, 'config.toml');
  world.write({
    [config]: world
      .read(config)
      .replace('plugins = false\napps = false', features.map((name) => `${name} = true`).join('\n')),
  });
  const enabledWith = async (flags) => {
    const { stdout } = await world.exec(world.env.CODEX_REVIEW_CODEX, [...flags, 'features', 'list']);
    return features.filter((name) => new RegExp(`^${name} .* true$`, 'm').test(stdout));
  };
  expect(await enabledWith([])).toEqual(features);
  expect(await enabledWith(flagsFor(world))).toEqual([]);
});

sandboxTest.each(Object.keys(codexVersions))(
  'should the %s Codex ignore our permission profile, it still cannot write',
  async (codex) => {
    const world = await setUp({ codex });
    world.configureCodex({ top: 'sandbox_mode = "danger-full-access"' });
    world.model.script = ({ outputs }) =>
      outputs.length === 0 ? run('touch written; echo ran-$((6*7))') : say('Done');
    const flags = flagsFor(world)
      .filter((flag) => flag !== '-c' && !/^(default_)?permissions/.test(flag))
      .flatMap((flag) => ['-c', flag]);
    await world.exec(world.env.CODEX_REVIEW_CODEX, ['exec', ...flags, 'Go']);
    expect([world.model.requests[1].outputs.join(), existsSync(join(world.root, 'written'))]).toEqual([
      expect.stringContaining('ran-42'),
      false,
    ]);
  },
);

test("a fault in the user's Codex config is named, and calls no model", async () => {
  const world = await setUp();
  world.write({ 'app.js': 'two\n' });
  world.configureCodex({ top: 'model = ' });
  expect(await world.review()).toMatchObject({
    code: 2,
    reason: 'bad_config',
    message: expect.stringContaining('config.toml'),
  });
});
