// Kills the command at seeded random points in reviews, appends and syncs, and checks what must survive.
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as fc from 'fast-check';
import { stall } from './model.js';
import { honest } from './reviewer.js';
import { createWorld, processesOf } from './world.js';

export async function runChaos({ kills, seed }) {
  const world = await createWorld();
  try {
    world.addRemote();
    world.model.delay = () => 30;
    const state = { world, finished: new Set(), durations: {} };
    const tally = { runs: 0, killed: 0, byKind: { review: 0, stalled: 0, append: 0, sync: 0 } };
    const points = await fc.sample(fc.noBias(fc.nat(999)), { seed, numRuns: kills * 10 });
    while (tally.killed < kills) {
      const kind = Object.keys(tally.byKind)[tally.killed % 4];
      const wasKilled = await strike(state, kind, tally.runs, points[tally.runs] / 1000);
      tally.runs++;
      tally.killed += Number(wasKilled);
      tally.byKind[kind] += Number(wasKilled);
    }
    await checkNothingLost(state);
    return { ...tally, finished: state.finished.size };
  } finally {
    world.close();
  }
}

async function strike(state, kind, round, point) {
  const { world, durations } = state;
  const isFaulty = round % 3 === 0;
  world.git('checkout', '-qfB', `work${round}`, 'main');
  world.commit({ [`file${round}.js`]: `const value = ${isFaulty ? 'BUG_' : 'fine'}${round};\n` });
  world.git('push', '-qf', 'origin', 'HEAD');
  const finish = async (name, args) => {
    const started = performance.now();
    const result = await world.json(args);
    durations[name] = Math.min(durations[name] ?? Number.POSITIVE_INFINITY, performance.now() - started);
    assert.equal(result.code, Number(isFaulty && name !== 'sync'), `${args} after a kill: ${result.message}`);
    if (result.id) state.finished.add(result.id);
  };
  if (kind === 'append' || kind === 'sync') await finish('review', ['review']);
  // A reused answer on a new branch is nothing but an append.
  if (kind === 'append') world.git('checkout', '-qb', `copy${round}`);
  if (kind === 'stalled') world.model.script = stall;

  const name = kind === 'stalled' ? 'review' : kind;
  const args = [kind === 'sync' ? 'sync' : 'review'];
  const victim = world.cli([...args, '--json']);
  // Weighted towards the end, where the writing happens.
  await Promise.race([victim, sleep(Math.sqrt(point) * 1.1 * (durations[name] ?? 200))]);
  victim.kill('SIGKILL');
  const { signal, stdout } = await victim;
  const id = /"id": "(\w+)"/.exec(stdout)?.[1];
  if (id) state.finished.add(id);

  for (let waited = 0; processesOf(world).length > 0; waited += 50) {
    assert.ok(waited < 10_000, `Left running: ${JSON.stringify(processesOf(world))}`);
    await sleep(50);
  }
  const { code } = await world.status();
  assert.ok([3, Number(isFaulty)].includes(code), `status exited ${code}`);
  if (kind === 'stalled') assert.equal(code, 3);

  // No lock stays stuck: the same command ends as it should.
  world.model.script = honest;
  await finish(name, args);
  return signal === 'SIGKILL';
}

async function checkNothingLost({ world, finished }) {
  assert.equal((await world.json(['sync'])).code, 0);
  const fresh = world.clone('fresh');
  await fresh.cli(['sync']);
  for (const checkout of [world, fresh]) {
    const ids = checkout.records().map(({ review }) => review.id);
    assert.deepEqual(
      [...finished].filter((id) => !ids.includes(id)),
      [],
    );
    assert.equal(new Set(ids).size, ids.length);
  }
  assert.deepEqual(
    readdirSync(join(world.root, '.git')).filter((name) => name.endsWith('.lock')),
    [],
  );
}
