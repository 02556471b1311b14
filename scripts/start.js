import { delimiter } from 'node:path';
import { fileURLToPath } from 'node:url';

// `npm start`: npm moves into the package, so go back to the folder that the user called from.
try {
  await import('./setup.js');
} catch (error) {
  console.error(error);
  // Exit 1 would read as a FAIL.
  process.exit(3);
}
// npm also puts the tests' Codex first on PATH, ahead of the user's own.
const folders = (process.env.PATH ?? '').split(delimiter);
const ours = fileURLToPath(new URL('../node_modules/.bin', import.meta.url));
process.env.PATH = [...folders.filter((folder) => folder !== ours), ours].join(delimiter);
process.chdir(process.env.INIT_CWD ?? '.');
await import('../dist/codex-review.cjs');
