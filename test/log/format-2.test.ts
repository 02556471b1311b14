// The files in format-2/ were written by the build of commit ea47efd. They are never made again.
import { expect, test } from 'vitest';
import { storedRecords, storedStatuses, worldWithLog } from '../support/stored-logs.js';

test('status says of each branch what the build that wrote its records said', async () => {
  const world = await worldWithLog(2);
  for (const { branch, args, ...expected } of storedStatuses(2)) {
    world.git('checkout', '-q', branch);
    expect(await world.status(...args), `status on the branch ${branch}`).toMatchObject(expected);
  }
});

test('every record opens whole, and the one damaged line is named', async () => {
  const world = await worldWithLog(2);
  const { records, damaged_lines } = await world.json(['log', '--all']);
  expect(records).toHaveLength(27);
  expect(damaged_lines).toEqual([expect.stringContaining('damaged-reviews.jsonl')]);
  for (const record of storedRecords(world)) {
    const { id, branch, verdict, findings, output, usage } = record.review;
    const label = `the record ${id} of the branch ${branch}`;
    const listed = records.find(({ review }) => review.id === id);
    expect(listed, label).toMatchObject(record);
    expect(await world.json(['show', id]), label).toMatchObject({ verdict, findings, output, usage });
  }
});

test('a record from before `access` existed gets the access that its reviewer had', async () => {
  const world = await worldWithLog(2);
  for (const { review } of storedRecords(world)) expect(review).not.toHaveProperty('access');
  const { records } = await world.json(['log', '--all']);
  const accessByBranch = {};
  for (const { review } of records) {
    if (review.mode === 'dismiss') expect(review).toMatchObject({ access: null });
    else accessByBranch[review.branch] = review.access;
  }
  expect(accessByBranch).toMatchObject({
    native: 'shell',
    inline: 'shell',
    deep: 'shell',
    challenge: 'shell',
    synced: 'shell',
    'diff-only': 'diff',
    reused: 'shell',
  });
});
