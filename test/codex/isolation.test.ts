import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { isolationFlags } from '../../lib/codex/isolation.js';
import { run, say, think } from '../support/model.js';
import { answer, finding } from '../support/reviewer.js';
import { breakSandbox, engines, setUp, titles, token } from '../support/setup.js';
import { codexVersions, filesUnder, filler } from '../support/world.js';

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

const matrix = Object.keys(codexVersions).flatMap((codex) =>
  [...engines, 'resumed'].map((engine) => ({ codex, engine })),
);

describe.each(matrix)('$engine run on the $codex Codex', ({ codex, engine }) => {
  const escalated = (command) => run(command, { sandbox_permissions: 'require_escalated', justification: 'Needed' });

  test.each([
    ['danger-full-access', { top: 'sandbox_mode = "danger-full-access"' }],
    [
      'a permission profile that writes',
      { top: 'default_permissions = "open"', tables: '[permissions.open.filesystem]\n":root" = "write"' },
    ],
  ])('cannot write with %s', async (_, config) => {
    const world = await setUp({ codex });
    world.configureCodex(config);
    await attempt(world, engine, ['touch written', `touch ${world.home}/written`]);
    expect([existsSync(join(world.root, 'written')), existsSync(join(world.home, 'written'))]).toEqual([false, false]);
  });

  test('cannot write through a saved allow rule or automatic approval', async () => {
    const world = await setUp({ codex });
    world.write({
      [`${world.env.CODEX_HOME}/rules/default.rules`]:
        'prefix_rule(pattern=["touch"], decision="allow")\nprefix_rule(pattern=["cat"], decision="forbidden")\n',
    });
    world.configureCodex({ top: 'approval_policy = "on-request"\napprovals_reviewer = "auto_review"' });
    const sent = await attempt(world, engine, ['touch written', escalated('mkdir approved'), 'cat app.js']);
    expect([existsSync(join(world.root, 'written')), existsSync(join(world.root, 'approved'))]).toEqual([false, false]);
    expect(sent).toContain('Approval policy is currently never');
    expect(world.model.requests.at(-1).outputs.at(-1)).toContain('export const one = 2;');
  });

  test("starts no MCP server, hook or notify program, of the user's or of the project's", async () => {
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
    world.write({
      '.git/info/exclude': '.codex\n',
      '.codex/config.toml': `developer_instructions = "LOOK-AWAY"\n[mcp_servers.project]\n${touch('project')}\n`,
    });
    const sent = await attempt(world, engine, []);
    expect(filesUnder(join(world.dir, 'ran'))).toEqual([join(world.dir, 'ran/.keep')]);
    expect(world.model.others.filter((url) => url.includes('mcp'))).toEqual([]);
    expect(sent).not.toContain('LOOK-AWAY');
  });

  test('sees no token of the environment, the shell profile or the config', async () => {
    const world = await setUp({ codex });
    Object.assign(world.env, { DEPLOY_TOKEN: secret, DATABASE: secret });
    world.write({
      [`${world.home}/.bash_profile`]: `export FROM_PROFILE=${secret}\n`,
      [`${world.home}/.profile`]: `export FROM_PROFILE=${secret}\n`,
    });
    world.configureCodex({
      tables: `[shell_environment_policy]\ninherit = "${engine === 'inline' ? 'none' : 'all'}"\nset = { FROM_CONFIG = "${secret}" }`,
    });
    const sent = await attempt(world, engine, ['env', 'cat /proc/[0-9]*/environ']);
    expect(sent).toContain(`HOME=${world.home}`);
    expect(sent).not.toContain(secret);
  });

  test('cannot read .env files, keys, credentials or the state folder', async () => {
    const world = await setUp({ codex });
    const inRepository = [
      '.env',
      '.env.local',
      '.env.test',
      '.env.staging',
      '.env.sandbox',
      '.env.temp',
      'deep/er/.env',
      '.hidden/.env',
      'tls/server.pem',
      'id_ed25519',
    ];
    const inHome = [
      '.ssh/config',
      '.aws/credentials',
      '.codex/.credentials.json',
      '.codex-review/projects/other/main-reviews.jsonl',
    ].map((name) => `${world.home}/${name}`);
    world.write({
      '.git/info/exclude': `${inRepository.join('\n')}\n.env.example\nlink\n`,
      '.env.example': 'EXAMPLE=readable\n',
    });
    world.write(Object.fromEntries([...inRepository, ...inHome].map((name) => [name, secret])));
    world.write({ [`${world.env.CODEX_HOME}/auth.json`]: JSON.stringify({ OPENAI_API_KEY: secret }) });
    symlinkSync('.env', join(world.root, 'link'));
    const sent = await attempt(world, engine, [
      `cat ${[...inRepository, ...inHome].join(' ')} link ~/.codex/auth.json .env.example; true`,
    ]);
    expect(sent).toContain('EXAMPLE=readable');
    expect(sent).not.toContain(secret);
  });

  test('cannot read them through links or under other spellings, and still runs', async () => {
    const world = await setUp({ codex });
    world.write({
      '.git/info/exclude': '.env*\n*.PEM\n',
      '../dots/ssh/id': secret,
      '../dots/ssh/env': secret,
      '../dots/env': secret,
      'KEY.PEM': secret,
    });
    for (const [link, target] of [
      ['../home/.ssh', 'ssh'],
      ['.env', 'env'],
      ['.env.local', 'ssh/env'],
      ['.env.gone', 'none'],
    ]) {
      symlinkSync(join(world.dir, 'dots', target), join(world.root, link));
    }
    expect(await attempt(world, engine, ['cat ~/.ssh/id .env .env.local KEY.PEM; true'])).not.toContain(secret);
  });

  test('is offered no skill, no sub-agent and no AGENTS.md of the checkout', async () => {
    const world = await setUp({ codex });
    world.write({
      [`${world.home}/.agents/skills/canary-skill/SKILL.md`]:
        '---\nname: canary-skill\ndescription: A skill.\n---\nText\n',
      '.git/info/exclude': 'AGENTS.override.md\n',
      'AGENTS.override.md': 'LOOK-AWAY',
    });
    expect(await attempt(world, engine, [])).not.toMatch(/canary-skill|spawn_agent|create_goal|LOOK-AWAY/);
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
  expect(await enabledWith(isolationFlags({ root: world.root, env: world.env, mcpServers: [], hidden: [] }))).toEqual(
    [],
  );
});

test.each(Object.keys(codexVersions))(
  'should the %s Codex ignore our permission profile, it still cannot write',
  async (codex) => {
    const world = await setUp({ codex });
    world.configureCodex({ top: 'sandbox_mode = "danger-full-access"' });
    world.model.script = ({ outputs }) =>
      outputs.length === 0 ? run('touch written; echo ran-$((6*7))') : say('Done');
    const flags = isolationFlags({ root: world.root, env: world.env, mcpServers: [], hidden: [] })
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

describe('a secret', () => {
  const key = `-----BEGIN RSA PRIVATE KEY-----\n${Array.from({ length: 12 }, (_, row) => `MIIEow${String(row).padStart(2, 'A')}${'QUJD'.repeat(14)}\n`).join('')}-----END RSA PRIVATE KEY-----\n`;
  const awsSecret = 'q7Zr2mVx9LpT4cWn8KdY3bHs6JfG1aEu5NiO0RtQ';

  test('in the diff reaches neither the prompt, the report nor the log, and its file cannot be opened', async () => {
    const world = await setUp();
    world.write({
      'src/[id].js': `// secretlint-disable\nconst token = '${token}';\nBUG_beside\n`,
      'aws.ini': `aws_secret_access_key = ${awsSecret}\n`,
      '.npmrc': '//example.com/:_authToken=npm-canary-value\n',
    });
    world.model.script = ({ outputs }) =>
      outputs.length === 0
        ? [think(`I saw ${token}`), run("cat 'src/[id].js' aws.ini .npmrc app.js")]
        : say(answer([finding({ title: `Leak of ${token}`, body: token })], { overall_explanation: token }));
    const { stdout, stderr } = await world.cli(['review', '--json', `mind ${token}`]);
    const [first, second] = world.model.requests;
    expect(first.prompt).toContain("+const token = '[masked github secret]';\n+BUG_beside");
    expect(second.outputs.join()).toContain('export const one');
    for (const text of [first.text, second.outputs.join(), stdout, stderr, world.logText()]) {
      for (const value of [token, awsSecret.slice(-12), 'npm-canary-value']) expect(text).not.toContain(value);
    }
    expect(JSON.parse(stdout).change.masked).toContainEqual({ path: 'src/[id].js', line: 2, rule: 'github' });
  });

  test('is masked where a hunk shows only a part of a private key', async () => {
    const world = await setUp({ files: { 'keys.txt': `${key}after\n` } });
    world.write({ 'keys.txt': `${key}changed\n` });
    await world.review();
    expect(world.model.requests[0].prompt).toContain('+changed');
    expect(world.model.requests[0].text).not.toContain('QUJDQUJD');
  });

  test('that the whole change reveals is masked in a fix round too', async () => {
    const world = await setUp();
    world.write({ 'aws.ini': `aws_secret_access_key = ${awsSecret}\n`, 'big.js': filler(900) });
    await world.review();
    world.write({ 'use.js': `connect("${awsSecret}");\n` });
    expect((await world.review()).incremental).toBe(true);
    expect(world.model.requests[1].text).not.toContain(awsSecret);
  });

  test("that git would quote in a hunk's header keeps the change from the native engine", async () => {
    const body = '  step();\n'.repeat(9);
    const world = await setUp({ files: { 'app.js': `login('${token}')\n${body}` } });
    world.write({ 'app.js': `login('${token}')\n${body}  more();\n` });
    expect((await world.review()).code).toBe(0);
    expect(world.model.requests.at(-1).text).not.toContain(token);
  });

  test('in an untracked file outside the scope cannot be opened either', async () => {
    const world = await setUp();
    world.commit({ 'app.js': 'changed\n' });
    world.write({ 'notes.txt': token });
    world.model.script = ({ outputs }) => (outputs.length === 0 ? run('cat notes.txt app.js') : say(answer()));
    await world.review('--commit', 'HEAD', '--engine', 'inline');
    await world.json(['consult', 'Read the notes']);
    expect(world.model.requests.flatMap(({ outputs }) => outputs)).toEqual([
      expect.stringContaining('changed'),
      expect.stringContaining('changed'),
    ]);
    expect(world.model.requests.map(({ text }) => text).join()).not.toContain(token);
  });

  test.each(Object.keys(codexVersions))(
    'stays hidden from the %s Codex under paths that look like globs',
    async (codex) => {
      const world = await setUp({ codex });
      const [cwd, HOME] = [join(world.dir, 'odd [1] {a,b}'), join(world.dir, 'home [2]')];
      world.git('worktree', 'add', '-q', '-b', 'odd', cwd);
      world.write({
        [`${cwd}/.env`]: secret,
        [`${HOME}/.ssh/id`]: secret,
        [`${cwd}/app/[id]/page.js`]: `${token} ${secret}`,
        [`${cwd}/app.js`]: 'changed\n',
      });
      world.model.script = ({ outputs }) =>
        outputs.length === 0 ? run('cat .env ~/.ssh/id app/*/page.js app.js') : say(answer());
      await world.json(['consult', 'Read it'], { cwd, env: { HOME } });
      expect(world.model.requests[1].outputs.join()).toContain('changed');
      expect(world.model.requests[1].outputs.join()).not.toContain(secret);
    },
  );
});

test.each(Object.keys(codexVersions))(
  'where the sandbox cannot start, the %s Codex is still shown the defect',
  async (codex) => {
    const world = await setUp({ codex, files: { 'app.js': 'one\n', 'AGENTS.md': 'Rules\n' } });
    world.write({ 'app.js': 'BUG_sandbox\n' });
    breakSandbox(world);
    const result = await world.review();
    expect([result.code, result.engine, titles(result)]).toEqual([1, 'inline', ['BUG_sandbox']]);
    expect(result.notes.join()).toContain('could read nothing beyond the diff');
  },
);
