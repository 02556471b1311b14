import { existsSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { setUp } from '../support/setup.js';

const daysAgo = (days) => new Date(Date.now() - days * 86_400_000);

test.each([
  ['two days ago', 2],
  ['by a clock that was a year ahead', -365],
])("status drops every project's old content, when the last pruning was %s", async (_, stampAge) => {
  const world = await setUp();
  world.write({ 'app.js': 'two\n' });
  const ages = {
    'projects/abandoned/objects/ab/old': 15,
    'projects/abandoned/objects/ab/recent': 13,
    'projects/abandoned/main-reviews.jsonl': 400,
    'projects/of-another-tool/runs/old': 400,
    'projects/.pruned': stampAge,
  };
  for (const [name, days] of Object.entries(ages)) {
    world.write({ [join(world.state, name)]: 'content' });
    utimesSync(join(world.state, name), daysAgo(days), daysAgo(days));
  }

  expect(await world.status()).toMatchObject({ reason: 'not_covered' });
  const removed = Object.keys(ages).filter((name) => !existsSync(join(world.state, name)));
  expect(removed).toEqual(['projects/abandoned/objects/ab/old']);
});
