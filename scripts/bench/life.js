// The life of a pull request, reviewed at each step by us and by bare Codex.
import { filler } from '../../test/support/world.js';
import { dollars, inWorld, measure, ms, ratioRow, toTable, verdictOf } from './measure.js';
import { total, withReader } from './reader.js';

// A hunk rewrites six lines of an existing file, which makes about 1 KB of diff.
const sizes = [
  { name: '10 KB', files: 5, hunks: 2, goal: 0.4 },
  { name: '200 KB', files: 40, hunks: 5, goal: 0.2 },
];
const hunk = { lines: 6, every: 70 };
const base = 'origin/main';

export async function life() {
  const [summary, steps] = [[], []];
  for (const size of sizes) {
    const files = Object.fromEntries(Array.from({ length: size.files }, (_, file) => [pathOf(file), original(file)]));
    const lived = await inWorld({ files }, (world) => live(world, size));
    summary.push(...summarise(lived, size));
    steps.push(...lived.map(describe));
  }
  const head = ['Step', 'Diff', 'Trips', 'Cost', 'Bare trips', 'Bare cost', 'Share', 'Dry run', 'In range'];
  return [toTable(summary), [head, ...steps]];
}

async function live(world, { files, hunks }) {
  const steps = [];
  const step = async (name, checkout, exitCode = 0) =>
    steps.push({ name, isCi: checkout !== world, ...(await reviewTwice(world, checkout, exitCode)) });
  const version = (file, edit) => ({ [pathOf(file)]: rewritten(file, hunks, edit) });

  world.addRemote();
  const change = Array.from({ length: files }, (_, file) => version(file, file < 2 ? 'faulty' : 'sound'));
  world.commit(Object.assign({}, ...change));
  await step('First review', world, 1);
  world.commit(version(0, 'fixed'));
  await step('First fix', world, 1);
  world.commit(version(1, 'fixed'));
  await step('Second fix', world);

  world.git('checkout', '-q', 'main');
  world.commit({ [pathOf(2)]: `${original(2)}export const fromMain = compute(1);\n` });
  world.git('rebase', '-q', 'main', 'feature');
  world.git('push', '-q', 'origin', 'main', 'feature');
  await step('Rebase', world);

  // Each CI run is a new machine, which knows only what `sync` brings.
  await measure(world, () => world.cli(['sync']));
  await step('CI on the branch', world.clone('ci-branch', '-b', 'feature'));
  const merged = world.clone('ci-merge', '-b', 'main');
  merged.git('merge', '-q', '--no-ff', '-m', 'Merge', 'origin/feature');
  await step('CI on the merge', merged);
  return steps;
}

async function reviewTwice(world, checkout, exitCode) {
  const reviewing = (work, code) => withReader(world.model, () => measure(world, work, code));
  const sync = checkout === world ? { ms: 0 } : await measure(world, () => checkout.cli(['sync']));
  const { preview } = await checkout.review('--base', base, '--dry-run');
  const ours = await reviewing(() => checkout.cli(['review', '--base', base]), exitCode);
  const bare = await reviewing(() => checkout.exec(world.env.CODEX_REVIEW_CODEX, ['exec', 'review', '--base', base]));
  if (bare.output.includes('BUG_') !== (exitCode === 1)) throw new Error(`The two sides disagree:\n${bare.output}`);
  return {
    ours: { ...ours, ms: ours.ms + sync.ms },
    bare,
    estimate: preview?.estimated_cost_range_usd,
    diffBytes: checkout.git('diff', base).length,
  };
}

function summarise(steps, { name, goal }) {
  const row = (what, amountOf, format, limit, among = steps) => {
    const [ours, bare] = ['ours', 'bare'].map((side) => total(among, (step) => amountOf(step[side])));
    return ratioRow(`A pull request of ${name}`, what, ours, bare, format, limit);
  };
  const local = steps.filter(({ isCi }) => !isCi);
  return [
    row('cost', (side) => side.dollars, dollars, goal),
    row('cost without the CI runs', (side) => side.dollars, dollars, undefined, local),
    row('round trips', (side) => side.trips, String),
    row('computed time', (side) => side.ms + side.modelMs, ms),
  ];
}

function describe({ name, ours, bare, estimate, diffBytes }) {
  return [
    name,
    `${Math.round(diffBytes / 1024)} KB`,
    ...[ours, bare].flatMap((side) => [side.trips, dollars(side.dollars)]),
    `${(ours.dollars / bare.dollars).toFixed(2)}×`,
    estimate?.map(dollars).join(' to ') ?? 'no call',
    verdictOf(estimate ? estimate[0] <= ours.dollars && ours.dollars <= estimate[1] : ours.trips === 0),
  ];
}

const pathOf = (file) => `src/module${file}.js`;
const original = (file) => filler(22_000, file);

// The first hunk holds the defect, and a fix rewrites all of that hunk.
function rewritten(file, hunks, edit) {
  const lines = original(file).split('\n');
  for (let index = 0; index < hunks; index++) {
    const start = 30 + index * hunk.every;
    const name = index === 0 && edit === 'fixed' ? 'computeChecked' : 'computeAgain';
    for (let line = start; line < start + hunk.lines; line++) lines[line] = lines[line].replace('compute', name);
  }
  if (edit === 'faulty') lines[32] = lines[32].replace('(', `(BUG_number${file}, `);
  return lines.join('\n');
}
