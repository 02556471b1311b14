// Every command through every interface that offers it, with an instant model: what is left is our own time and Codex's.
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { challenge, consult, dismiss, exitCodeOf, findings, readLog, review, status } from '../../dist/index.js';
import { bin, filler } from '../../test/support/world.js';
import { inWorld, measure, ms, race } from './measure.js';

const library = { challenge, consult, dismiss, findings, review, status };

async function timeAll(world, fileCount) {
  world.addRemote();
  const content = Object.fromEntries(
    Array.from({ length: fileCount }, (_, index) => [
      `pkg${index % 9}/unit${index}.ts`,
      filler(700 + ((index * 977) % 5000), index),
    ]),
  );
  world.commit({ ...content, 'minor.js': 'BUG_minor_P3\n' });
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
  const stop = cli(['hook', 'stop'], () => '{"session_id": "bench"}');
  const push = cli(
    ['hook', 'pre-push', 'origin'],
    () => `refs/heads/feature ${head} refs/heads/feature ${'0'.repeat(40)}\n`,
  );
  const head = world.git('rev-parse', 'HEAD');
  const cases = {
    '`review --full`': all('review', ['--full'], { full: true }),
    '`review`, reused': [...all('review', [], {}), stop],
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
    '`install skill`': [cli(['install', 'skill'])],
  };
  const times = {};
  for (const [name, contenders] of Object.entries(cases))
    times[name] = await race(
      3,
      contenders.map((work) => () => measure(world, work)),
    );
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
