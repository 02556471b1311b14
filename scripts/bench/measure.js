import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { bin, createWorld } from '../../test/support/world.js';

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export async function inWorld(options, work) {
  const world = await createWorld(options);
  try {
    return await work(world);
  } finally {
    world.close();
  }
}

/** The wall time of `work`, and how often it asked the model. A wrong exit code ends the benchmark. */
export async function measure(world, work, expectedCode = 0) {
  const before = world.model.requests.length;
  const started = performance.now();
  const { exitCode, stdout, stderr } = await work();
  const ms = performance.now() - started;
  if (exitCode !== expectedCode) throw new Error(`Exit ${exitCode}, not ${expectedCode}:\n${stdout}\n${stderr}`);
  return { ms, requests: world.model.requests.length - before, output: stdout };
}

/** Takes the contenders in turn, so that a slow moment hits them all. The first round only warms up. */
export async function race(rounds, contenders) {
  const times = contenders.map(() => []);
  for (let round = 0; round <= rounds; round++) {
    for (const [index, contender] of contenders.entries()) {
      const { ms } = await contender(round);
      if (round > 0) times[index].push(ms);
    }
  }
  return times.map(median);
}

export const bareNode = (world) => measure(world, () => world.exec(process.execPath, ['-e', '0']));

/** Runs the command, and adds the peak resident memory of its own process in MB. */
export async function measureMemory(world, args, expectedCode) {
  const [probe, report] = [join(world.dir, 'probe.mjs'), join(world.dir, 'peak')];
  // On Linux, maxRSS starts from that of the process that forked us. VmHWM does not.
  const peak =
    process.platform === 'linux'
      ? "/VmHWM:\\s*(\\d+)/.exec(fs.readFileSync('/proc/self/status', 'utf8'))[1]"
      : 'String(process.resourceUsage().maxRSS)';
  writeFileSync(
    probe,
    `import fs from 'node:fs';\nprocess.on('exit', () => fs.writeFileSync(${JSON.stringify(report)}, ${peak}));\n`,
  );
  const run = () => world.exec(process.execPath, ['--import', pathToFileURL(probe).href, bin, ...args]);
  return { ...(await measure(world, run, expectedCode)), mb: Number(readFileSync(report, 'utf8')) / 1024 };
}

export const gitVersion = () => spawnSync('git', ['--version'], { encoding: 'utf8' }).stdout.trim();

export const ms = (value) => (value < 2000 ? `${Math.round(value)} ms` : `${(value / 1000).toFixed(1)} s`);
export const dollars = (value) => `$${value.toFixed(2)}`;
export const kb = (value) => `${Math.round(value / 1024)} KB`;

export function ratioRow(name, what, ours, theirs, format, limit) {
  const ratio = ours / theirs;
  return {
    name,
    what,
    ours: format(ours),
    theirs: format(theirs),
    result: `${ratio.toFixed(2)}×`,
    limit: limit ? `${limit}×` : '',
    met: limit ? ratio <= limit : undefined,
  };
}

export function limitRow(name, what, value, format, limit) {
  return {
    name,
    what,
    ours: format(value),
    theirs: '',
    result: format(value),
    limit: limit === undefined ? '' : format(limit),
    met: limit === undefined ? undefined : value <= limit,
  };
}

export const mb = (value) => `${Math.round(value)} MB`;

export const verdictOf = (met) => (met === undefined ? '' : met ? 'met' : '**missed**');

export function toTable(rows) {
  return [
    ['Case', 'Measure', 'Ours', 'Against', 'Result', 'Goal', ''],
    ...rows.map((row) => [row.name, row.what, row.ours, row.theirs, row.result, row.limit, verdictOf(row.met)]),
  ];
}

/** Gives each scenario a world of its own, and puts their rows in one table. */
export async function runScenarios(...scenarios) {
  const rows = [];
  for (const scenario of scenarios) rows.push(...(await inWorld({}, scenario)));
  return [toTable(rows)];
}
