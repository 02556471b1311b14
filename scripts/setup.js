// Installs what is missing, then builds. It runs before any dependency exists, so it imports none.
import { spawnSync } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const modified = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

// In `prepare`, npm has just installed, though a global install leaves the build tools out.
const outdated =
  process.env.npm_lifecycle_event !== 'prepare' &&
  modified('package-lock.json') > modified('node_modules/.package-lock.json');

if (outdated || !existsSync(join(root, 'node_modules/esbuild'))) {
  const npm = process.env.npm_execpath;
  if (!npm) throw new Error('Run this through npm: npm run build');
  const flags = ['--include=dev', '--global=false', '--ignore-scripts', '--no-audit', '--no-fund'];
  // npm's output goes to stderr, because stdout belongs to the review that may follow.
  const { status } = spawnSync(process.execPath, [npm, 'ci', '--prefix', root, ...flags], {
    cwd: root,
    stdio: ['ignore', 2, 2],
  });
  if (status !== 0) process.exit(3);
}

const { build } = await import('./build.js');
await build({ root, types: process.argv[1].endsWith('setup.js') && process.argv.includes('--types') });
