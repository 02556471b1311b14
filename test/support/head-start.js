// What the command and Codex set up at their first start takes a fifth of a review. It is made once for all tests.
import { copyFileSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** Uses a new world as a user would, and returns the folders from which other worlds can take a head start. */
export async function prepareHeadStart(world) {
  world.write({ 'app.js': 'export const one = 2;\n' });
  // Each of these has its own cache of compiled code. A fault in one is left for the tests to report.
  await world.cli(['review']);
  await Promise.all([['status'], ['show'], ['hook', 'stop']].map((args) => world.cli(args, { input: '{}' })));

  // Codex asks `lsb_release` for the system's name four times in a review, and each answer takes seven processes.
  // If it fails, Codex reads /etc/os-release, as it does on the many systems that lack the program.
  const programs = join(world.dir, 'programs');
  mkdirSync(programs);
  writeFileSync(join(programs, 'lsb_release'), '#!/bin/sh\nexit 1\n', { mode: 0o755 });
  return { state: world.state, codexHome: world.env.CODEX_HOME, programs };
}

/** The command's compiled code is shared. It is all that a state folder takes over: no record and no copy. */
export function shareCompiledCode(headStart, state) {
  mkdirSync(state, { recursive: true, mode: 0o700 });
  symlinkSync(join(headStart.state, 'compiled'), join(state, 'compiled'), 'junction');
}

/** Codex writes to its databases, so each world has copies. It only reads its built-in skills. */
export function takeHeadStart(headStart, { env, state }) {
  shareCompiledCode(headStart, state);
  for (const name of readdirSync(headStart.codexHome)) {
    const [from, to] = [join(headStart.codexHome, name), join(env.CODEX_HOME, name)];
    if (name.includes('.sqlite')) copyFileSync(from, to);
    if (name === 'skills') symlinkSync(from, to, 'junction');
  }
  env.PATH = [headStart.programs, env.PATH].join(delimiter);
}
