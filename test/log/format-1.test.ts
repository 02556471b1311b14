// The files in format-1/ were written by the release that wrote that format. They are never made again.
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { setUp } from '../support/setup.js';
import { projectRoot } from '../support/world.js';

const fixture = join(projectRoot, 'test/log/format-1');

async function upgraded() {
  const world = await setUp({ files: null });
  await world.exec('git', ['fast-import', '--quiet'], { input: readFileSync(join(fixture, 'history.fast-export')) });
  world.git('reset', '-q', '--hard');
  world.addRemote();
  cpSync(fixture, join(world.state, 'projects/team-project'), { recursive: true });
  return world;
}

test('status says of each branch what the release that wrote its records said', async () => {
  const world = await upgraded();
  for (const expected of JSON.parse(readFileSync(join(fixture, 'statuses.json'), 'utf8'))) {
    world.git('checkout', '-q', expected.branch);
    const { code, findings } = await world.status(...expected.args);
    expect({ ...expected, code, findings: findings.map(({ id, state }) => `${id} ${state}`) }).toEqual(expected);
  }
});

test('every record opens whole, and the one damaged line is named', async () => {
  const world = await upgraded();
  const stored = world
    .logText()
    .match(/^.*"checksum":"\w+"\}\}$/gm)
    .map((line) => JSON.parse(line));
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
