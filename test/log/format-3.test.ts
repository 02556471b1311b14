// The files in format-3/ were written by the first build that released that format. They are never made again.
import { expect, test } from 'vitest';
import { storedRecords, storedStatuses, worldWithLog } from '../support/stored-logs.js';

test('status says of each branch what the build that wrote its records said', async () => {
  const world = await worldWithLog(3);
  for (const { branch, args, ...expected } of storedStatuses(3)) {
    world.git('checkout', '-q', branch);
    expect(await world.status(...args), `status on the branch ${branch}`).toMatchObject(expected);
  }
});

test('every record opens whole', async () => {
  const world = await worldWithLog(3);
  const { records, damaged_lines } = await world.json(['log', '--all']);
  expect([records.length, damaged_lines]).toEqual([26, []]);
  for (const record of storedRecords(world)) {
    const { id, branch } = record.review;
    const listed = records.find(({ review }) => review.id === id);
    expect(listed, `the record ${id} of the branch ${branch}`).toMatchObject(record);
  }
});
