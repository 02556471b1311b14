import { chmodSync, chownSync, cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { runChaos } from './support/chaos.js';
import { sandboxTest, setUp } from './support/setup.js';
import { projectRoot } from './support/world.js';

sandboxTest(
  'kills at random points lose no record, leave no process or lock, and pass nothing wrongly',
  {
    tags: ['slow'],
    timeout: 240_000,
  },
  async () => {
    expect(await runChaos({ kills: 8, seed: 1 })).toMatchObject({
      byKind: { review: 2, stalled: 2, append: 2, sync: 2 },
    });
  },
);

test('a read-only .git can be judged, and synced', async () => {
  const world = await setUp({ firstStart: true });
  world.addRemote();
  world.write({ 'app.js': 'two\n', 'new.js': 'new\n' });
  const everything = (folder) => [
    folder,
    ...readdirSync(folder, { recursive: true }).map((name) => join(folder, name)),
  ];
  // Permissions do not bind root, so root hands the world to another user, with copies of the programs.
  const user = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};
  cpSync(join(projectRoot, 'dist'), join(world.dir, 'dist'), { recursive: true });
  const isReachable = (await world.exec(process.execPath, ['-e', '0'], { ...user, cwd: '/' })).exitCode === 0;
  const node = isReachable ? process.execPath : join(world.dir, 'node');
  if (!isReachable) cpSync(process.execPath, node);
  await world.review();
  await world.exec('rm', ['-r', join(world.state, 'projects/team-project/objects'), world.env.CODEX_HOME]);
  if (user.uid) for (const path of everything(world.dir)) chownSync(path, user.uid, user.gid);
  const setMode = (mode) => everything(join(world.root, '.git')).map((path) => chmodSync(path, mode));
  setMode(0o555);
  onTestFinished(() => setMode(0o755));

  const codeOf = async (file, ...args) => (await world.exec(file, args, user)).exitCode;
  const cli = (...args) => codeOf(node, join(world.dir, 'dist/codex-review.cjs'), ...args);
  expect([await codeOf('git', 'add', '-A'), await cli('status'), await cli('review'), await cli('sync')]).toEqual([
    128, 0, 0, 0,
  ]);
});
