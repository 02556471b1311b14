// `npm start`: builds the command, and runs it in the folder that the user called from.
import { delimiter, join } from 'node:path';
import { install, root } from './install.js';

try {
  install();
  const { build } = await import('./build.js');
  await build({ root });
} catch (error) {
  console.error(error);
  // Exit 1 would read as a FAIL.
  process.exit(3);
}
// npm puts our build tools first on PATH, where the reviewer would run our `tsc` instead of the user's.
const buildTools = join(root, 'node_modules/.bin');
const folders = (process.env.PATH ?? '').split(delimiter);
process.env.PATH = folders.filter((folder) => folder !== buildTools).join(delimiter);
process.chdir(process.env.INIT_CWD ?? '.');
await import('../dist/codex-review.cjs');
