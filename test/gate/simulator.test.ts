// HISTORIES=100000 SEED=5 npm test -- simulator runs a longer search.
import { expect, test } from 'vitest';
import { playHistory } from './simulator/history.js';

const histories = Number(process.env.HISTORIES ?? 2000);
const first = 1 + Number(process.env.SEED ?? 0) * 1_000_000;

test('no content with a reported defect passes, and once it is gone one review gives PASS', {
  timeout: 60 * histories,
}, () => {
  const tally = {};
  for (let seed = first; seed < first + histories; seed++) playHistory(seed, 24, tally);
  for (const verdict of ['pass', 'fail', 'unverified']) expect(tally[verdict]).toBeGreaterThan(histories);
});
