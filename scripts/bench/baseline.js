// Our command beside bare Codex, on the same change and the same scripted model.
import { rmSync } from 'node:fs';
import { run, say } from '../../test/support/model.js';
import { answer, honest, honestAnswer } from '../../test/support/reviewer.js';
import { filler } from '../../test/support/world.js';
import { loadSource } from '../source.js';
import { bareNode, inWorld, kb, limitRow, mb, measure, measureMemory, ms, race, ratioRow } from './measure.js';

const pageBytes = 36 * 1024;
const simulated = ({ newBytes }) => 1000 + (1000 * newBytes) / (100 * 1024);

const files = (count, bytes) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, index) => [`src/module${index}.js`, filler(bytes / count - 250, index)]),
  );

function ours(world, args = [], code = 0) {
  world.model.script = honest;
  return measure(world, () => world.cli(['review', ...args]), code);
}

// The model fetches the diff and pages through all of it, four pages a request.
async function bareReview(world) {
  const diff = world.git('diff', 'main');
  const pages = Math.ceil(Buffer.byteLength(diff) / pageBytes);
  world.model.script = (request) => {
    const { diffCommand, outputs } = request;
    if (outputs.length >= pages) return say(honestAnswer(request));
    if (pages === 1) return run(diffCommand);
    const next = Array.from({ length: Math.min(4, pages - outputs.length) }, (_, index) => outputs.length + index);
    return next.map((page) => run(`${diffCommand} | tail -c +${page * pageBytes + 1} | head -c ${pageBytes}`));
  };
  const measured = await measure(world, () => world.exec(world.env.CODEX_REVIEW_CODEX, ['review', '--base', 'main']));
  if (measured.bytes < diff.length) throw new Error('The baseline was not shown the whole diff.');
  return measured;
}

// The native run with nothing of ours around it.
async function isolatedReview(world) {
  const { findCodex, isolationFlags } = await loadSource('codex/binary', 'codex/isolation');
  const codex = await findCodex(world.root, world.env, new AbortController().signal);
  const args = [
    'exec',
    '--json',
    '--ignore-rules',
    ...isolationFlags({ ...codex, hidden: [] }),
    'review',
    '--base',
    'main',
  ];
  return () => measure(world, () => world.exec(codex.file, args));
}

async function smallChange(world) {
  world.commit(files(3, 3000));
  const first = (args) => async () => {
    // Earlier runs would make this one a reuse.
    for (const file of world.logFiles()) rmSync(file);
    return ours(world, args);
  };
  const [ourTime, inlineTime, isolatedTime, bareTime] = await race(11, [
    first([]),
    first(['--engine', 'inline']),
    await isolatedReview(world),
    () => bareReview(world),
  ]);
  const before = world.model.requests.length;
  const [again, node] = await race(11, [() => ours(world), () => bareNode(world)]);
  const requests = world.model.requests.length - before;

  const focused = await ours(world, ['error handling']);
  world.model.script = () => say(answer());
  const input = `Review this change, with a focus on error handling.\n\n${world.git('diff', 'main')}\n`;
  const bareExec = await measure(world, () => world.exec(world.env.CODEX_REVIEW_CODEX, ['exec', '-'], { input }));
  return [
    ratioRow('First review, small change, instant model', 'wall time', ourTime, bareTime, ms, 1.35),
    ratioRow('… of which Codex alone, under our isolation', 'wall time', isolatedTime, bareTime, ms),
    ratioRow('… with `--engine inline`', 'wall time', inlineTime, bareTime, ms),
    ratioRow('Small change with a focus', 'bytes', focused.bytes, bareExec.bytes, kb, 0.5),
    limitRow('Same content again', 'requests', requests, String, 0),
    ratioRow('Same content again', 'wall time against `node -e 0`', again, node, ms, 4),
  ];
}

async function cycle(world) {
  const content = files(40, 200 * 1024);
  const faulty = Object.keys(content).filter((_, index) => index % 15 === 3);
  world.commit({
    ...content,
    ...Object.fromEntries(faulty.map((path, index) => [path, `${content[path]}use(BUG_number${index});\n`])),
  });
  world.model.delay = simulated;
  const steps = [[await ours(world, [], 1), await bareReview(world)]];
  for (const path of faulty) {
    world.commit({ [path]: `${content[path]}use(checked);\n` });
    steps.push([await ours(world, [], path === faulty.at(-1) ? 0 : 1), await bareReview(world)]);
  }
  steps.push([await ours(world), await bareReview(world)]);
  const total = (side, key) => steps.reduce((sum, step) => sum + step[side][key], 0);
  const name = 'A cycle on the 200 KB change';
  return [
    ratioRow('One-file fix in a 40-file, 200 KB change', 'bytes', steps[1][0].bytes, steps[1][1].bytes, kb, 0.1),
    ratioRow(name, 'bytes', total(0, 'bytes'), total(1, 'bytes'), kb, 0.33),
    ratioRow(name, 'simulated wall time', total(0, 'ms'), total(1, 'ms'), ms, 0.33),
    ratioRow(name, 'requests', total(0, 'requests'), total(1, 'requests'), String),
  ];
}

async function largeChange(world) {
  world.commit(files(60, 600 * 1024));
  world.model.delay = simulated;
  const [ourTime, bareTime] = await race(7, [() => ours(world, ['--full']), () => bareReview(world)]);
  return [ratioRow('600 KB change', 'simulated wall time', ourTime, bareTime, ms, 0.25)];
}

async function atTheLimit(world) {
  world.commit(files(200, 3.93 * 1024 ** 2));
  return [
    limitRow('A change at the 4 MB limit', 'peak memory', (await measureMemory(world, ['review'], 0)).mb, mb, 250),
  ];
}

export async function baseline() {
  const rows = [];
  for (const scenario of [smallChange, cycle, largeChange, atTheLimit]) rows.push(...(await inWorld({}, scenario)));
  return rows;
}
