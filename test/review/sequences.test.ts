// @module-tag slow
// Random histories on real git and the real Codex, against an oracle that knows only lines.
// SEQUENCES=100 SEED=5 npm run test:slow -- sequences runs a longer search.
import * as fc from 'fast-check';
import { expect } from 'vitest';
import { sync } from '../../lib/commands/sync.js';
import { dismiss, review, status } from '../../lib/index.js';
import { say } from '../support/model.js';
import { afterReading, diffIn, honestAnswer, liar } from '../support/reviewer.js';
import { sandboxTest } from '../support/setup.js';
import { createWorld, filler } from '../support/world.js';

const files = ['a.js', 'b.js', 'c.js'];
const weights = {
  edit: 3,
  plant: 3,
  mend: 2,
  review: 6,
  wash: 1,
  dismiss: 1,
  commit: 2,
  amend: 1,
  revert: 2,
  rebase: 2,
  merge: 2,
  sync: 1,
  move: 1,
};
const steps = fc.array(
  fc.tuple(
    fc.oneof(...Object.entries(weights).map(([name, weight]) => ({ weight, arbitrary: fc.constant(name) }))),
    fc.nat(59),
  ),
  { minLength: 22, maxLength: 22 },
);
const scopes = [{}, { base: 'v1' }];

async function play(sequence, tally) {
  const world = await createWorld({
    files: Object.fromEntries(files.map((name, index) => [name, filler(900, index)])),
  });
  world.git('tag', 'v1');
  world.git('remote', 'add', 'origin', '../remote.git');
  world.git('init', '-q', '--bare', '../remote.git');
  const machineNamed = (name) => ({
    context: { cwd: world.root, env: { ...world.env, CODEX_REVIEW_HOME: `${world.dir}/${name}` } },
    reported: new Set(),
  });
  let [machine, other] = ['one', 'two'].map(machineNamed);
  const [shown, dismissed] = [new Set(), new Set()];
  const earlier = [];
  let serial = 0;

  // A forgetful reviewer reports a defect once, ever, and says nothing of earlier findings. The gate must remember.
  const reviewer = (isForgetful) =>
    afterReading((request) => {
      const reply = honestAnswer(request);
      for (const line of diffIn(request).split('\n')) shown.add(line);
      if (isForgetful)
        Object.assign(reply, {
          prior_findings: [],
          findings: reply.findings.filter(({ title }) => !machine.reported.has(title)),
          overall_correctness: 'patch is correct',
        });
      for (const { title } of reply.findings) machine.reported.add(title);
      return say(reply);
    });
  const rewrite = (name, change) => {
    earlier.push([name, world.read(name)]);
    world.write({ [name]: `${change(world.read(name).trimEnd().split('\n')).join('\n')}\n` });
  };
  const insert = (pick, line) =>
    rewrite(files[pick % 3], (lines) => lines.toSpliced(pick % 2 ? 0 : lines.length, 0, line));
  const mend = (name) => rewrite(name, (lines) => lines.filter((line) => !line.includes('BUG_')));
  const onMain = (work) => {
    world.commit();
    world.git('checkout', '-q', 'main');
    work();
  };

  const actions = {
    edit: (pick) => insert(pick, `const edit${++serial} = 'harmless';`),
    plant: (pick) => insert(pick, `const value = BUG_number${++serial};`),
    mend: (pick) => mend(files[pick % 3]),
    revert: (pick) =>
      earlier.length > 0 && world.write(Object.fromEntries([earlier.at(-1 - (pick % Math.min(3, earlier.length)))])),
    commit: () => world.commit(),
    amend: () =>
      world.git('rev-parse', 'HEAD') !== world.git('rev-parse', 'main') &&
      world.git('commit', '-qa', '--amend', '--allow-empty', '--no-edit'),
    rebase: (pick) => {
      onMain(() =>
        pick % 2 ? actions.edit(pick >> 1) : world.write({ [`main${++serial}.js`]: `const main = ${serial};\n` }),
      );
      world.commit();
      world.git('checkout', '-q', '-');
      if (pick % 5) world.git('rebase', '-q', '-X', 'theirs', 'main');
      else world.git('merge', '-q', '-X', 'ours', 'main');
    },
    merge: (pick) => {
      onMain(() => world.git('merge', '-q', ['--ff', '--no-ff', '--squash'][pick % 3], '-'));
      world.commit();
      world.git('checkout', '-qb', `feature${++serial}`);
    },
    review: (pick) => {
      world.model.script = reviewer(pick % 2 === 0);
      return review({
        ...[{}, {}, { base: 'v1' }, { uncommitted: true }, { commit: 'HEAD' }][pick % 5],
        ...machine.context,
      });
    },
    wash: async () => {
      world.model.script = reviewer(true);
      if ((await review(machine.context)).verdict !== 'fail') return;
      world.model.script = liar;
      expect((await review({ full: true, ...machine.context })).verdict).toBe('fail');
    },
    dismiss: async () => {
      const finding = (await status({ base: 'v1', ...machine.context })).findings.find(({ state }) => state === 'open');
      if (!finding) return;
      dismissed.add(finding.title);
      await dismiss({ finding: finding.id, reason: 'Accepted', ...machine.context });
    },
    move: () => {
      [machine, other] = [other, machine];
    },
    sync: async () => {
      for (const { context } of [machine, other, machine]) await sync(context);
      for (const title of [...machine.reported, ...other.reported])
        for (const { reported } of [machine, other]) reported.add(title);
      const [here, there] = await Promise.all(
        [machine, other].map(({ context }) => status({ base: 'v1', ...context })),
      );
      expect(here.verdict).toBe(there.verdict);
    },
  };

  const checkPromise = async (scope) => {
    const { verdict, reason, change } = await status({ ...scope, ...machine.context });
    tally[verdict] = (tally[verdict] ?? 0) + 1;
    expect([null, 'in_doubt', 'not_covered', 'no_changes']).toContain(reason);
    if (verdict !== 'pass') return;
    const before = new Set(world.git('grep', '-h', '', change.merge_base).split('\n'));
    const added = world
      .git('grep', '-h', '')
      .split('\n')
      .filter((line) => !before.has(line));
    expect(added.filter((line) => !shown.has(`+${line}`))).toEqual([]);
    expect(added.flatMap((line) => line.match(/BUG_\w+/) ?? []).filter((title) => !dismissed.has(title))).toEqual([]);
  };

  try {
    for (const [name, pick] of sequence) {
      await actions[name](pick);
      await Promise.all(scopes.map(checkPromise));
    }
    // Fixing and reviewing always leads out of a FAIL.
    world.model.script = reviewer(false);
    for (const [index, name] of files.entries()) {
      mend(name);
      actions.edit(index);
    }
    for (const scope of scopes) {
      const options = { ...scope, ...machine.context };
      expect([(await review(options)).verdict, (await status(options)).verdict]).toEqual(['pass', 'pass']);
    }
  } finally {
    world.close();
  }
}

const numRuns = Number(process.env.SEQUENCES ?? 4);

sandboxTest(
  'a PASS keeps its promise, and fixing leads out of a FAIL, after any sequence of work',
  {
    timeout: numRuns * 60_000,
  },
  async () => {
    const tally = {};
    await fc.assert(
      fc.asyncProperty(steps, (sequence) => play(sequence, tally)),
      { seed: Number(process.env.SEED ?? 1), numRuns, endOnFailure: true },
    );
    expect(Object.keys(tally)).toEqual(expect.arrayContaining(['pass', 'fail', 'unverified']));
  },
);
