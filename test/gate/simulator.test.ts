// HISTORIES=100000 SEED=5 npm test -- simulator runs a longer search.
import { expect, test } from 'vitest';
import { playHistory } from './simulator/history.js';

const histories = Number(process.env.HISTORIES ?? 300);
const first = 1 + Number(process.env.SEED ?? 0) * 1_000_000;

test('random histories keep the invariants of simulator/invariants.js and cost.js', {
  timeout: 200 * histories,
}, () => {
  const tally = { reviews: 0, calls: 0 };
  for (let seed = first; seed < first + histories; seed++) playHistory(seed, 24, tally);

  // Most reviews follow an edit, and need a call. The rest must come from the log.
  expect(tally.calls / tally.reviews).toBeLessThan(0.83);
  // A check that was never reached would prove nothing.
  for (const name of ['pass', 'fail', 'unverified', 'foreignDefects'])
    expect(tally[name], name).toBeGreaterThan(histories / 4);
});
