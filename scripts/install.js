// This file runs before any dependency exists, so it imports none.
import { spawnSync } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));

/** Installs the build's packages and those of the given folders, where they are missing or out of date. */
export function install(folders = []) {
  if (needsBuildPackages()) installLocked(root);
  for (const folder of folders) {
    const path = join(root, folder);
    if (isOutdated(path)) installLocked(path);
  }
}

function needsBuildPackages() {
  if (!existsSync(join(root, 'node_modules/esbuild'))) return true;
  // In `prepare`, npm has just installed them, and may have written the lock file afterwards.
  return process.env.npm_lifecycle_event !== 'prepare' && isOutdated(root);
}

// npm writes node_modules/.package-lock.json at the end of an install, so an interrupted one counts as outdated.
function isOutdated(folder) {
  const installed = statSync(join(folder, 'node_modules/.package-lock.json'), { throwIfNoEntry: false });
  const locked = statSync(join(folder, 'package-lock.json'));
  return !installed || locked.mtimeMs > installed.mtimeMs;
}

function installLocked(folder) {
  const npm = process.env.npm_execpath;
  if (!npm) throw new Error('Run this through npm: npm run build');
  // The first two flags override what a global or a production install passes down in the environment.
  const flags = ['--include=dev', '--global=false', '--ignore-scripts', '--no-audit', '--no-fund'];
  // npm's output goes to stderr, because stdout belongs to the review that may follow.
  const { status } = spawnSync(process.execPath, [npm, 'ci', '--prefix', folder, ...flags], {
    cwd: folder,
    stdio: ['ignore', 2, 2],
  });
  if (status !== 0) process.exit(3);
}
