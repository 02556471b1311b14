import { join } from 'node:path';
import { expect, test } from 'vitest';
import { diffIn } from '../support/reviewer.js';
import { setUp } from '../support/setup.js';

async function monorepo() {
  const world = await setUp({ diffOnly: true, files: { 'pkg/idle/a.js': 'one\n' } });
  world.write({ 'pkg/api/a.js': 'fine\n', 'pkg/api-old/a.js': 'BUG_old\n', 'pkg/[web]/a.js': 'also fine\n' });
  return world;
}

test('--only reviews one package, and the others count as excluded until they are reviewed too', async () => {
  const world = await monorepo();
  const { code, change } = await world.review('--only', './pkg/api/');
  expect([code, change.omitted.map(({ reason }) => reason)]).toEqual([0, ['excluded', 'excluded']]);
  expect(diffIn(world.model.requests[0])).not.toContain('BUG_old');
  expect((await world.json(['status', '--only', '.'], { cwd: join(world.root, 'pkg/api') })).code).toBe(0);
  expect((await world.status()).code).toBe(3);
  expect(await world.status('--only', 'pkg/[web]')).toMatchObject({
    code: 3,
    next: "codex-review review --only 'pkg/[web]'",
  });

  await world.review('--only', 'pkg/[web]');
  expect((await world.status('--only', 'pkg/api', '--only', 'pkg/[web]')).code).toBe(0);
  expect((await world.review()).code).toBe(1);
  expect(diffIn(world.model.requests.at(-1))).not.toContain('fine');
});

test.each([
  ['pkg/apo', 'usage'],
  ['pkg/*', 'usage'],
  ['..', 'usage'],
  ['pkg/idle', 'no_changes'],
])('--only %s is no PASS', async (path, reason) => {
  const world = await monorepo();
  expect([(await world.review('--only', path)).reason, world.model.calls]).toEqual([reason, 0]);
});
