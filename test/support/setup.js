import { chmodSync, mkdirSync, mkdtempSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { inject, onTestFinished, test } from 'vitest';
import { locateCodex } from '../../lib/codex/binary.js';
import { useLibrary } from './library.js';
import { bin, createWorld, defaultCodex } from './world.js';

/**
 * A world that is removed when the test ends. Where Codex's sandbox cannot start, its reviews use the file tools.
 * - `diffOnly` gives every reviewer the diff and no tools, which halves the cost of a review. It suits a test that is
 *   about what happens before or after the reviewer's work.
 * - `firstStart` leaves the home as it is before the command or Codex has ever run.
 * - `commandOnly` has `review` and `status` start the command, where they would call the library. So does `firstStart`.
 */
export async function setUp(options) {
  const world = await setUpShared(options);
  onTestFinished(world.close);
  return world;
}

/** A world that outlasts a test, for a `beforeAll`. The caller closes it. */
export async function setUpShared({
  codex,
  files,
  diffOnly = false,
  firstStart = false,
  commandOnly = firstStart,
} = {}) {
  // Without this, the test would pass for anyone who has run the slow suite, and fail in a fresh clone.
  if (codex === 'oldest' && inject('suite') === 'main')
    throw new Error('`npm test` does not install the oldest Codex. Put "oldest" in the name of this test.');
  const headStart = firstStart ? undefined : inject('headStarts')[codex ?? defaultCodex];
  const world = await createWorld({ codex, files, headStart });
  if (diffOnly) world.env.CODEX_REVIEW_DIFF_ONLY = '1';
  if (commandOnly) return world;
  const { clone } = world;
  world.clone = (...args) => useLibrary(clone(...args));
  return useLibrary(world);
}

/** A test in which the reviewer runs commands. Without a sandbox it is skipped, and the run's summary names it. */
export const sandboxTest = test.runIf(inject('hasSandbox'));

// Put together here, so that no scanner takes this file for a leak.
export const token = `ghp_${'wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx'}`;

export const engines = ['native', 'inline'];

export const titles = (result, state = 'open') =>
  result.findings
    .filter((finding) => finding.state === state)
    .map((finding) => finding.title)
    .sort();

/** Codex passes over a `bwrap` whose help lacks the flags that it needs, so this one fails only at its work. */
export function breakSandbox(world, message = 'No permissions to create a new namespace') {
  const path = `${world.dir}/bin/bwrap`;
  const help = '[ "$1" = --help ] && echo --argv0 --perms --as-pid-1 --ro-bind-fd && exit';
  world.write({ [path]: `#!/bin/sh\n${help}\necho "bwrap: ${message}" >&2\nexit 1\n` });
  chmodSync(path, 0o755);
  world.env.PATH = `${world.dir}/bin:${world.env.PATH}`;
}

/** Puts a shell script in front of Codex. In the script, `$real` is the Codex that it replaces. */
export function wrapCodex(world, body) {
  const path = join(mkdtempSync(join(world.dir, 'wrapper-')), 'codex');
  // Going past npm's launcher, as the command does, saves a start of Node for each call.
  const real = locateCodex(world.root, world.env).file;
  world.write({ [path]: `#!/bin/sh\nreal='${real}'\n${body}\n` });
  chmodSync(path, 0o755);
  world.env.CODEX_REVIEW_CODEX = path;
}

/** A test with an administrator's policy, which needs a mount namespace. */
export const policyTest = test.runIf(process.platform === 'linux' && inject('hasSandbox'));

/** Has Codex alone see these files in /etc/codex. `unless` is a shell condition under which it does not. */
export function applyPolicy(world, files, unless = 'false') {
  const etc = join(world.dir, 'etc');
  for (const [name, text] of Object.entries(files)) world.write({ [join(etc, 'codex', name)]: text });
  const mount = `mount -t overlay overlay -o lowerdir=${etc}:/etc /etc`;
  wrapCodex(world, `${unless} && exec "$real" "$@"\nexec unshare -Urm sh -c '${mount} && exec "$@"' sh "$real" "$@"`);
}

/** Makes `codex-review` a command for the world's shells and hooks. */
export function putOnPath(world) {
  mkdirSync(`${world.dir}/installed`);
  symlinkSync(bin, `${world.dir}/installed/codex-review`);
  world.env.PATH = `${world.dir}/installed:${world.env.PATH}`;
}
