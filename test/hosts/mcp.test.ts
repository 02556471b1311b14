import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import { say, stall, useTool } from '../support/model.js';
import { setUp } from '../support/setup.js';
import { bin, processesOf } from '../support/world.js';

async function connected() {
  const world = await setUp();
  world.write({ 'new.js': 'BUG_served\n' });
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [bin, 'mcp'], cwd: world.root, env: world.env }),
  );
  onTestFinished(() => client.close());
  return { world, client };
}

const codexOf = (world) => processesOf(world).filter(({ command }) => command.includes(' exec '));

test('serves six tools whose arguments are the flags, with progress, and a FAIL is a normal result', async () => {
  const { client } = await connected();
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name)).toEqual(['review', 'fix', 'challenge', 'consult', 'status', 'findings']);
  expect(JSON.stringify(tools).length).toBeLessThan(10_000);
  expect(Object.keys(tools[0].inputSchema.properties)).toEqual(
    expect.arrayContaining(['focus', 'base', 'fail-on', 'dry-run']),
  );
  expect(tools[0].inputSchema.properties['fail-on'].enum).toEqual(['auto', 'P0', 'P1', 'P2', 'P3']);

  const progress = [];
  const reviewed = await client.callTool(
    { name: 'review', arguments: {} },
    { onprogress: (update) => progress.push(update) },
  );
  expect(reviewed).toMatchObject({ isError: false, structuredContent: { verdict: 'fail' } });
  expect(reviewed.content[0].text).toMatch(/BUG_served.*^GATE: FAIL/ms);
  expect(progress[0]).toMatchObject({ progress: 1, message: expect.stringContaining('reviewing') });

  const verdictOf = async (name, args) => (await client.callTool({ name, arguments: args })).structuredContent.verdict;
  expect([
    await verdictOf('status', { 'fail-on': 'P0' }),
    await verdictOf('challenge', {}),
    await verdictOf('consult', { question: 'Why?' }),
  ]).toEqual(['pass', 'done', 'done']);
  for (const args of [{ base: 'nowhere' }, { bsae: 'main' }])
    expect((await client.callTool({ name: 'review', arguments: args })).isError).toBe(true);
});

test('takes null and "" for unused arguments, puts the verdict first, and fixes', async () => {
  const { world, client } = await connected();
  const blanks = { base: '', head: null, exclude: [''], only: null, 'fail-on': '', timeout: null, cwd: '' };
  const { structuredContent } = await client.callTool({ name: 'review', arguments: { ...blanks, deep: null } });
  expect(JSON.stringify(structuredContent).slice(0, 500)).toMatch(/^\{"verdict":"fail".*"next":"codex-review review"/);
  const fixed = await client.callTool({ name: 'fix', arguments: { ...blanks, finding: '', apply: true } });
  expect([fixed.structuredContent.verdict, world.read('new.js')]).toEqual(['pass', 'fixed_served\n']);
});

test.each(['newest', 'oldest'])('refuses a review that the %s Codex asks for', async (codex) => {
  const world = await setUp({ codex });
  world.write({ 'new.js': 'fine\n' });
  const server = `command = ${JSON.stringify(process.execPath)}\nargs = [${JSON.stringify(bin)}, "mcp"]\nrequired = true`;
  world.configureCodex({ tables: `[mcp_servers.ours]\n${server}` });
  world.model.script = ({ outputs }) => (outputs.length === 0 ? useTool('review', {}, 'mcp__ours') : say('Done.'));
  const direct = 'features.code_mode.direct_only_tool_namespaces=["mcp__ours"]';
  await world.exec(world.env.CODEX_REVIEW_CODEX, ['exec', '-c', direct, 'Review this']);
  expect(world.model.requests.at(-1).outputs.join()).toContain('under_codex');
});

test.each(['cancelling', 'closing'])('%s ends Codex, and the run is logged', async (how) => {
  const { world, client } = await connected();
  world.model.script = stall;
  const cancel = new AbortController();
  const call = client.callTool({ name: 'review', arguments: {} }, { signal: cancel.signal }).catch(() => 'ended');
  await expect.poll(() => world.model.calls, { timeout: 30_000 }).toBe(1);
  expect(codexOf(world)).not.toEqual([]);
  await (how === 'cancelling' ? cancel.abort() : client.close());
  expect(await call).toBe('ended');
  await expect
    .poll(() => [codexOf(world), world.records().map(({ review }) => review.reason)], { timeout: 10_000 })
    .toEqual([[], ['interrupted']]);
});
