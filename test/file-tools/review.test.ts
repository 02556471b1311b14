import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { run, say, useTool } from '../support/model.js';
import { answer, honest } from '../support/reviewer.js';
import { breakSandbox, sandboxTest, setUp, titles, token, wrapCodex } from '../support/setup.js';
import { codexVersions } from '../support/world.js';

const linuxTest = test.runIf(process.platform === 'linux');
const files = { 'app.js': 'one\n', 'caller.js': 'UNCHANGED\n', 'AGENTS.md': 'Rules\n' };

/** The reviewer makes these calls, and then answers honestly. */
function readFirst(world, calls) {
  world.model.script = (request) => (request.outputs.length === 0 ? calls() : honest(request));
}

const lastOutputs = (world) => world.model.requests.at(-1).outputs;

describe.each(Object.keys(codexVersions))('the %s Codex', (codex) => {
  linuxTest('with a broken sandbox, a review fails a bug and passes its fix, reading with the file tools', async () => {
    const world = await setUp({ codex, files });
    breakSandbox(world);
    world.commit({ 'app.js': 'BUG_files\n', 'other.js': 'more\n' });
    const versions = ['base', 'reviewed', 'head'];
    readFirst(world, () => [
      useTool('search', { pattern: 'UNCHANGED' }),
      ...versions.map((version) => useTool('read_file', { path: 'app.js', version })),
    ]);
    expect(await world.review()).toMatchObject({ code: 1, access: 'files', engine: 'inline', diff_only: false });
    expect(lastOutputs(world)[0]).toContain('caller.js:1:UNCHANGED');
    expect(world.model.requests[0].text).toContain('You have no shell');
    expect(world.model.requests[0].text).not.toMatch(/git show|node -|### `exec_command`|<permissions instructions>/);

    world.commit({ 'app.js': 'fixed\n' });
    const fixRound = await world.review();
    expect(fixRound).toMatchObject({ code: 0, access: 'files', incremental: true });
    expect(titles(fixRound, 'fixed')).toEqual(['BUG_files']);
    expect(lastOutputs(world).join()).toMatch(/1 one.*1 BUG_files.*1 fixed/s);

    expect(world.records().map(({ review }) => review.access)).toEqual(['files', 'files']);
    expect(await world.status()).toMatchObject({ access: 'files', chain: [{ access: 'files' }, { access: 'files' }] });
    expect((await world.cli(['show'])).stdout).toContain('Access: read and search tools, no shell');
  });

  test('with --no-shell, nothing runs, secrets stay out, and apply_patch tells nothing about other files', async () => {
    const world = await setUp({ codex, files: { ...files, 'server.key': 'PRIVATE' } });
    world.write({ 'app.js': `const key = '${token}';\n`, '.env': 'PRIVATE' });
    const guess = (line) => ({
      type: 'custom_tool_call',
      name: 'apply_patch',
      call_id: `patch-${line.length}`,
      input: `*** Begin Patch\n*** Update File: ${world.home}/.gitconfig\n@@\n-${line}\n+x\n*** End Patch`,
    });
    readFirst(world, () => [
      guess('name = Test'),
      guess('name = Wrong guess'),
      run('echo ran-$((6*7))'),
      useTool('search', { pattern: '.' }),
    ]);
    expect(await world.review('--no-shell')).toMatchObject({ code: 0, access: 'files' });
    const [right, wrong, command, everything] = lastOutputs(world);
    expect(right.replace(/Wall time.*/, '')).toBe(wrong.replace(/Wall time.*/, ''));
    expect(command).not.toContain('ran-42');
    expect(everything).toContain('[masked github secret]');
    expect(everything).not.toMatch(/PRIVATE|ghp_/);
  });

  test("the user's own server named copy is neither started nor merged with ours", async () => {
    const world = await setUp({ codex, files });
    world.configureCodex({ tables: `[mcp_servers.copy]\nurl = "${world.model.url}/mcp"` });
    world.write({ 'app.js': 'two\n' });
    readFirst(world, () => [useTool('read_file', { path: 'caller.js' }, 'mcp__codex_review_copy')]);
    expect(await world.review('--no-shell')).toMatchObject({ code: 0 });
    expect(lastOutputs(world)[0]).toContain('UNCHANGED');
    expect(world.model.others).not.toContain('/mcp');
  });

  test('arguments that are no object do not fail the review', async () => {
    const world = await setUp({ codex, files });
    world.write({ 'app.js': 'two\n' });
    readFirst(world, () => [useTool('read_file', ['app.js']), { ...useTool('search', {}), arguments: '{"pat' }]);
    expect(await world.review('--no-shell')).toMatchObject({ code: 0 });
  });
});

test('with shell = false, every mode gets the file tools', async () => {
  const world = await setUp({ files: { ...files, '.codex-review.toml': 'shell = true\n' } });
  world.write({
    'app.js': 'two\n',
    [`${world.state}/config.toml`]: 'shell = false\n',
    '../notes/caller.js': 'UNCHANGED\n',
  });
  readFirst(world, () => [useTool('read_file', { path: 'caller.js' })]);
  const runs = [
    [['review', '--deep'], 3],
    [['challenge', '--full'], 1],
    [['consult', 'Why?'], 1],
    [['consult', '--continue', 'And why?'], 1],
    [['consult', 'Why?'], 1, { cwd: join(world.dir, 'notes') }],
  ];
  for (const [args, reviewers, options] of runs) {
    world.model.requests.length = 0;
    expect(await world.json(args, options)).toMatchObject({ code: 0, access: 'files' });
    const reads = world.model.requests.filter(({ outputs }) => outputs[0]?.includes('1 UNCHANGED'));
    expect(reads, args.join(' ')).toHaveLength(reviewers);
  }
});

test('the built library and the Stop hook get the file tools', async () => {
  const world = await setUp({ files });
  world.write({ 'app.js': 'two\n' });
  readFirst(world, () => [useTool('list_files', {})]);
  const { review } = await import('../../dist/index.js');
  expect(await review({ ...world.context, noShell: true })).toMatchObject({ verdict: 'pass', access: 'files' });
  expect(lastOutputs(world)[0]).toContain('caller.js');

  world.write({ 'app.js': 'BUG_hooked\n', [`${world.state}/config.toml`]: 'shell = false\n' });
  expect((await world.cli(['hook', 'stop'], { input: '{}' })).stdout).toContain('"decision":"block"');
  expect(lastOutputs(world)[0]).toContain('caller.js');
});

test('a pattern that would run for ever is stopped, and other calls still work', { tags: ['slow'] }, async () => {
  const world = await setUp({ files: { ...files, 'a.txt': `${'a'.repeat(200)}!\n` } });
  world.write({ 'app.js': 'two\n' });
  readFirst(world, () => [useTool('search', { pattern: '^(a+)+$' }), useTool('read_file', { path: 'caller.js' })]);
  expect(await world.review('--no-shell')).toMatchObject({ code: 0 });
  expect(lastOutputs(world).join()).toMatch(/stopped after 15 s.*UNCHANGED/s);
});

test('a reviewer whose every call was stopped gives no PASS', { tags: ['slow'] }, async () => {
  const world = await setUp({ files: { ...files, 'a.txt': `${'a'.repeat(200)}!\n` } });
  world.write({ 'app.js': 'two\n' });
  readFirst(world, () => [useTool('search', { pattern: '^(a+)+$' })]);
  expect(await world.review('--no-shell')).toMatchObject({ code: 3, message: expect.stringContaining('15 s') });
});

test.each([
  ['drops our server', 's/required.=true/enabled\\"=false/'],
  ['cannot start our server', 's/file-tools.cjs/missing.cjs/'],
])('a Codex that %s gives no PASS', async (_, edit) => {
  const world = await setUp({ files });
  world.write({ 'app.js': 'two\n' });
  wrapCodex(world, `for arg; do shift; set -- "$@" "$(printf %s "$arg" | sed '${edit}')"; done\nexec "$real" "$@"`);
  world.model.script = () => say(answer());
  expect(await world.review('--no-shell')).toMatchObject({ code: 3, reason: 'sandbox_unavailable' });
  expect(await world.status()).toMatchObject({ code: 3 });
});

test('file tools that fail on every call give no PASS', async () => {
  const world = await setUp({ files });
  world.write({ 'app.js': 'two\n' });
  world.model.script = ({ outputs, cwd }) => {
    if (outputs.length > 0) return say(answer());
    world.write({ [join(cwd, '.git/objects')]: null });
    return useTool('read_file', { path: 'caller.js' });
  };
  expect(await world.review('--no-shell')).toMatchObject({
    reason: 'sandbox_unavailable',
    message: expect.stringContaining('file tools did not work'),
  });
});

test('a Unicode line separator in what the reviewer reads does not split an event', async () => {
  const world = await setUp({ files: { ...files, 'odd.js': 'a\u2028{b\u2029{c\n' } });
  world.write({ 'app.js': 'two\n' });
  readFirst(world, () => [useTool('read_file', { path: 'odd.js' })]);
  expect(await world.review('--no-shell')).toMatchObject({ code: 0 });
});

linuxTest('a dry run shows the prompt that this machine would send, and --engine native is refused', async () => {
  const world = await setUp({ files });
  world.write({ 'app.js': 'two\n' });
  breakSandbox(world);
  expect(await world.review('--dry-run')).toMatchObject({
    access: 'files',
    engine: 'inline',
    preview: { instructions: expect.stringContaining('read_file'), readable: [expect.stringContaining('a copy')] },
  });
  expect(await world.review('--engine', 'native')).toMatchObject({
    code: 2,
    message: expect.stringContaining('shell'),
  });
  expect(world.model.requests).toEqual([]);
});

sandboxTest("the shell is used where it works, unless Codex's own config switches it off", async () => {
  const world = await setUp({ files });
  world.write({ 'app.js': 'two\n' });
  expect(await world.review()).toMatchObject({ access: 'shell', notes: [] });
  const config = join(world.env.CODEX_HOME, 'config.toml');
  world.write({ [config]: world.read(config).replace('[features]', '[features]\nshell_tool = false') });
  expect(await world.review('--full')).toMatchObject({ code: 0, access: 'files' });
});
