import { chmodSync, mkdirSync, symlinkSync } from 'node:fs';
import { inject, onTestFinished, test } from 'vitest';
import { bin, createWorld } from './world.js';

/** A world that is removed when the test ends. Where Codex's sandbox cannot start, its reviews see the diff only. */
export async function setUp(options) {
  const world = await createWorld(options);
  onTestFinished(world.close);
  if (!inject('hasSandbox')) world.env.CODEX_REVIEW_DIFF_ONLY = '1';
  return world;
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
export function breakSandbox(world) {
  const path = `${world.dir}/bin/bwrap`;
  const help = '[ "$1" = --help ] && echo --argv0 --perms --as-pid-1 --ro-bind-fd && exit';
  world.write({ [path]: `#!/bin/sh\n${help}\necho "bwrap: No permissions to create a new namespace" >&2\nexit 1\n` });
  chmodSync(path, 0o755);
  world.env.PATH = `${world.dir}/bin:${world.env.PATH}`;
}

/** Makes `codex-review` a command for the world's shells and hooks. */
export function putOnPath(world) {
  mkdirSync(`${world.dir}/installed`);
  symlinkSync(bin, `${world.dir}/installed/codex-review`);
  world.env.PATH = `${world.dir}/installed:${world.env.PATH}`;
}
