// `npm start`: npm moves into the package, so go back to the folder that the user called from.
try {
  await import('./setup.js');
} catch (error) {
  console.error(error);
  // Exit 1 would read as a FAIL.
  process.exit(3);
}
process.chdir(process.env.INIT_CWD ?? '.');
await import('../dist/codex-review.cjs');
