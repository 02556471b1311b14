import { expect, test } from 'vitest';
import { storedStatuses, worldWithLog } from '../support/stored-logs.js';

test.each([1, 2, 3])(
  'a log in format %i gives the same verdicts on another machine',
  { tags: ['slow'] },
  async (format) => {
    const world = await worldWithLog(format);
    world.git('push', '-q', '--all', 'origin');
    expect(await world.json(['sync'])).toMatchObject({ code: 0 });
    const clone = world.clone('ci');
    await clone.cli(['sync']);
    for (const { branch, args } of storedStatuses(format)) {
      const verdicts = [];
      for (const checkout of [world, clone]) {
        checkout.git('checkout', '-q', branch);
        const { code, findings } = await checkout.status(...args);
        verdicts.push({ branch, code, findings: findings.map(({ id, state }) => `${id} ${state}`) });
      }
      expect(verdicts[1]).toEqual(verdicts[0]);
    }
  },
);
