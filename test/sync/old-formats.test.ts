import { readFileSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import { expect, test } from 'vitest';
import { diffIn } from '../support/reviewer.js';
import { base, dates, draft, fixed } from '../support/secret-story.js';
import { setUp } from '../support/setup.js';
import { storedStatuses, worldWithLog } from '../support/stored-logs.js';
import { sharedText } from '../support/team.js';

test.each([1, 2, 3])(
  'a log in format %i gives the same verdicts on another machine',
  { tags: ['slow'] },
  async (format) => {
    const world = await worldWithLog(format);
    // Some of these reviews saw the diff only, which is enough only for a machine that would do the same.
    world.env.CODEX_REVIEW_DIFF_ONLY = '1';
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

/** The end of the story in secret-story.js, committed and pushed, with the log that an earlier build wrote. */
async function afterOldRounds(format) {
  const world = await setUp({ files: null });
  Object.assign(world.env, dates);
  world.commit(base, 'Start');
  world.git('checkout', '-qb', 'feature');
  const remote = world.addRemote();
  world.commit({ ...draft, ...fixed });
  world.git('push', '-q', 'origin', 'feature');
  const log = readFileSync(new URL(`old-logs/format-${format}.jsonl`, import.meta.url), 'utf8');
  world.write({ [`${world.state}/projects/team-project/feature-reviews.jsonl`]: log });
  return { world, remote, log };
}

test.each([1, 2])('records in format %i are shared with no hash that covers a secret', async (format) => {
  const { world, remote, log } = await afterOldRounds(format);
  // A fix round in format 1 lists the whole change, so the PASS does not depend on the first round there.
  expect(await world.json(['sync'])).toMatchObject({ sent: format === 1 ? 1 : 2 });

  const { wtree, review } = JSON.parse(log.split('\n')[0]);
  const [{ id, anchor }] = review.marks ?? review.reports;
  const isSecret = ({ path }) => path === '.env' || path === 'db.js';
  const hashes = [
    ...[wtree, review.change_key, review.patch_key, id, anchor.hash, anchor.first, anchor.snippet ?? []],
    ...['sunshineflower', 'moonlight2024x'].map((password) => crc32(password)),
    ...review.entries.filter(isSecret).map(({ to }) => to.slice(7)),
    ...(review.cause ?? []).filter(isSecret).flatMap(({ snippets, words }) => [...snippets, ...words]),
  ].flat();
  const shared = sharedText(world, remote);
  expect(hashes.filter((hash) => shared.includes(hash))).toEqual([]);

  const clone = world.clone('ci', '--branch', 'feature');
  await clone.cli(['sync']);
  expect(await clone.status('--exclude', 'yarn.lock')).toMatchObject({ code: 0, findings: [] });
});

test('a lock file that a review in format 1 omitted is sent whole', async () => {
  const { world } = await afterOldRounds(1);
  expect(await world.status()).toMatchObject({ reason: 'not_covered', message: expect.stringContaining('yarn.lock') });
  world.commit({ 'yarn.lock': `${draft['yarn.lock']}version "2"\n` });
  expect(await world.review()).toMatchObject({ code: 0, incremental: true, change: { omitted: [] } });
  expect(diffIn(world.model.requests.at(-1))).toMatch(/^\+resolved "https:\/\/evil/m);
});
