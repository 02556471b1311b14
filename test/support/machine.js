import { prepareHeadStart } from './head-start.js';
import { createWorld, defaultCodex, hasSandbox } from './world.js';

/** Runs once before all tests, and returns what must run after them. */
export default async function setup({ config, provide }) {
  provide('hasSandbox', await checkSandbox());

  // Only the slow suite installs the oldest Codex.
  const versions = config.provide.suite === 'main' ? [defaultCodex] : ['newest', 'oldest'];
  const worlds = await Promise.all(versions.map((codex) => createWorld({ codex })));
  const headStarts = await Promise.all(worlds.map(prepareHeadStart));
  provide('headStarts', Object.fromEntries(versions.map((codex, index) => [codex, headStarts[index]])));
  return () => {
    for (const world of worlds) world.close();
  };
}

/** Finds out whether this machine can run the reviewer's commands. This project's CI must. */
async function checkSandbox() {
  const world = await createWorld();
  const works = await hasSandbox(world).finally(world.close);
  if (!works && process.env.TEST_REQUIRE_PROGRAMS) throw new Error("Codex's sandbox cannot start on this machine.");
  if (!works)
    console.log("Codex's sandbox cannot start here. Reviews use the file tools, and tests that need more are skipped.");
  return works;
}
