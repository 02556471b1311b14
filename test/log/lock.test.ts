import { mkdirSync, utimesSync } from 'node:fs';
import { expect, test } from 'vitest';
import { setUp } from '../support/setup.js';

test('a lock that a dead run left with a date in the future does not cost the record', async () => {
  const world = await setUp({ diffOnly: true });
  world.write({ 'app.js': 'two\n' });
  await world.review();
  const lock = `${world.logFiles()[0]}.lock`;
  const tomorrow = new Date(Date.now() + 86_400_000);
  mkdirSync(lock);
  utimesSync(lock, tomorrow, tomorrow);

  world.write({ 'app.js': 'BUG_kept\n' });
  expect((await world.review()).code).toBe(1);
  expect(world.records().map(({ gate }) => gate)).toEqual(['pass', 'fail']);
});
