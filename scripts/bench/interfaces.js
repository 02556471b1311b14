// Every command through every interface that offers it, with an instant model: what is left is our own time and Codex's.
import { rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { challenge, consult, dismiss, exitCodeOf, findings, fix, readLog, review, status } from '../../dist/index.js';
import { startForge } from '../../test/support/forge.js';
import { bin, filler } from '../../test/support/world.js';
import { inWorld, measure, ms, race } from './measure.js';

const library = { challenge, consult, dismiss, findings, fix, review, status };

async function timeAll(world, fileCount) {
  const forge = await startForge(world, 'github');
  world.git('tag', 'v1.0.0');
  const content = Object.fromEntries(
    Array.from({ length: fileCount }, (_, index) => [
      `pkg${index % 9}/unit${index}.ts`,
      filler(700 + ((index * 977) % 5000), index),
    ]),
  );
  world.commit({ ...content, 'minor.js': 'BUG_minor_P3\n' });
  world.git('push', '-q', 'origin', 'feature');
  const client = new Client({ name: 'bench', version: '1' });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [bin, 'mcp'], cwd: world.root, env: world.env }),
  );
  const other = `${world.dir}/other.json`;
  world.write({ [other]: '[{"title": "minor", "path": "minor.js", "line": 1}]' });
  const { id, findings: reported } = await world.review();

  const cli = (args, input) => () => world.cli(args, input && { input: input() });
  const call = (name, args) => async () => ({
    exitCode: exitCodeOf(await library[name]({ ...args, ...world.context })),
  });
  const tool = (name, args) => async () => ({
    exitCode: exitCodeOf((await client.callTool({ name, arguments: args })).structuredContent),
  });
  const all = (name, flags, args) => [cli([name, ...flags]), call(name, args), tool(name, args)];
  // Each session is new, so that the Stop hook has no note of the content, and must judge it.
  const hook = (event) => cli(['hook', event], () => JSON.stringify({ session_id: crypto.randomUUID() }));
  const onForge =
    (...args) =>
    () =>
      world.cli(args, { env: forge.env });
  const withoutProposals = (work) => () => {
    rmSync(`${dirname(world.logFiles()[0])}/proposals`, { recursive: true, force: true });
    return work();
  };
  const fixes = all('fix', [reported[0].id], { finding: reported[0].id });
  const push = cli(
    ['hook', 'pre-push', 'origin'],
    () => `refs/heads/feature ${head} refs/heads/feature ${'0'.repeat(40)}\n`,
  );
  const head = world.git('rev-parse', 'HEAD');
  const cases = {
    '`review --full`': all('review', ['--full'], { full: true }),
    '`review`, reused': [...all('review', [], {}), hook('stop')],
    '`fix`': fixes.map(withoutProposals),
    '`fix`, reused': fixes,
    '`review --publish`, reused': [onForge('review', '--publish')],
    '`ci --publish --sync`, reused': [onForge('ci', '--publish', '--sync')],
    '`release`': [cli(['release'])],
    'Start of a turn': [undefined, undefined, undefined, hook('start')],
    '`challenge --full`': all('challenge', ['--full'], { full: true }),
    '`consult`': all('consult', ['Why?'], { question: 'Why?' }),
    '`status`': [...all('status', [], {}), push],
    '`findings`': all('findings', [], {}),
    '`findings --all`': all('findings', ['--all'], { all: true }),
    '`log`': [cli(['log']), () => readLog(world.context).then(() => ({ exitCode: 0 }))],
    '`show --format html`': [cli(['show', id, '--format', 'html'])],
    '`compare`': [cli(['compare', other])],
    '`dismiss`': [
      cli(['dismiss', reported[0].id, '--reason', 'No']),
      call('dismiss', { finding: reported[0].id, reason: 'No' }),
    ],
    '`sync`': [cli(['sync'])],
    '`doctor`': [cli(['doctor'])],
    // Last, because the reviews that it starts would slow the others.
    'After a commit': [undefined, undefined, undefined, cli(['hook', 'post-commit'])],
  };
  const times = {};
  for (const [name, contenders] of Object.entries(cases)) {
    const offered = contenders.filter(Boolean);
    const medians = await race(
      3,
      offered.map((work) => () => measure(world, work)),
    );
    times[name] = contenders.map((work) => work && medians[offered.indexOf(work)]);
  }
  await world.cli(['wait']);
  await client.close();
  return times;
}

export async function interfaces() {
  const [small, large] = [
    await inWorld({}, (world) => timeAll(world, 2)),
    await inWorld({}, (world) => timeAll(world, 300)),
  ];
  const cell = (name, index) =>
    small[name][index] === undefined ? '' : `${ms(small[name][index])} / ${ms(large[name][index])}`;
  const rows = Object.keys(small).map((name) => [name, ...[0, 1, 2, 3].map((index) => cell(name, index))]);
  return [[['Command', 'CLI', 'Library', 'MCP', 'Hook'], ...rows]];
}
