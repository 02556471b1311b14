import { createWorld, hasSandbox } from './world.js';

/** Finds out once whether this machine can run the reviewer's commands. This project's CI must. */
export default async function setup({ provide }) {
  const world = await createWorld();
  const works = await hasSandbox(world).finally(world.close);
  if (!works && process.env.TEST_REQUIRE_PROGRAMS) throw new Error("Codex's sandbox cannot start on this machine.");
  if (!works)
    console.log("Codex's sandbox cannot start here. Reviews use the file tools, and tests that need more are skipped.");
  provide('hasSandbox', works);
}
