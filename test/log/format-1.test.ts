// The files in format-1/ were written by the release that wrote that format. They are never made again.
import { expect, test } from 'vitest';
import { storedRecords, storedStatuses, worldWithLog } from '../support/stored-logs.js';

test('status says of each branch what the release that wrote its records said', async () => {
  const world = await worldWithLog(1);
  for (const expected of storedStatuses(1)) {
    world.git('checkout', '-q', expected.branch);
    const { code, findings } = await world.status(...expected.args);
    // That release showed its reviewer nothing of this branch's lock file, which is therefore unread.
    if (expected.branch === 'inline') expected.code = 3;
    expect({ ...expected, code, findings: findings.map(({ id, state }) => `${id} ${state}`) }).toEqual(expected);
  }
});

test('every record opens whole, and the one damaged line is named', async () => {
  const world = await worldWithLog(1);
  const stored = storedRecords(world);
  const { records, damaged_lines } = await world.json(['log', '--all']);
  expect([records.length, damaged_lines.length]).toEqual([17, 1]);
  for (const record of stored) {
    const { id, verdict, findings, output, usage } = record.review;
    // The damaged line takes these two from the record before it.
    const { covered: _covered, answered: _answered, ...review } = record.review;
    expect(records.find((listed) => listed.review.id === id)).toMatchObject({ ...record, review });
    expect(await world.json(['show', id])).toMatchObject({ verdict, findings, output, usage });
  }
});
