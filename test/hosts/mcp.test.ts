import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import { stall } from '../support/model.js';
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

test('serves five tools whose arguments are the flags, with progress, and a FAIL is a normal result', async () => {
  const { client } = await connected();
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name)).toEqual(['review', 'challenge', 'consult', 'status', 'findings']);
  expect(JSON.stringify(tools).length).toBeLessThan(8000);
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
