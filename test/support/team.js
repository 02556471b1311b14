import { setUp } from './setup.js';

export const sharedRef = 'refs/codex-review/log';

/** A world with a remote. `shared` gives the text of the records there. */
export async function team({ diffOnly = true, files = undefined } = {}) {
  const world = await setUp({ diffOnly, files });
  const remote = world.addRemote();
  return { world, remote, shared: () => sharedText(world, remote) };
}

export function sharedText(world, remote) {
  const hasRecords = world.git('--git-dir', remote, 'for-each-ref', sharedRef) !== '';
  return hasRecords ? world.git('--git-dir', remote, 'grep', '-h', '', sharedRef) : '';
}
