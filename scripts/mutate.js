// Breaks each rule of the gate and each isolation pin in a copy of the project, and expects a test to fail.
// npm run mutate [-- WORD] takes only the mutations whose name has the word.
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { build } from './build.js';
import { mutations } from './mutations.js';

const source = fileURLToPath(new URL('..', import.meta.url));
const root = mkdtempSync(join(tmpdir(), 'codex-review-mutant-'));
cpSync(source, root, { recursive: true, filter: (path) => !/[\\/](node_modules|\.git)$/.test(path) });
for (const folder of ['.', 'test', 'tools/codex', 'tools/full-suite']) {
  // A junction needs no privilege on Windows, and is a plain link elsewhere.
  symlinkSync(join(source, folder, 'node_modules'), join(root, folder, 'node_modules'), 'junction');
}
const vitest = join(source, 'test/node_modules/vitest/vitest.mjs');

// A failure counts only if a test ran and failed, and the same tests pass on the unbroken code.
async function failingTests([file, name = '.']) {
  await build({ root });
  const flags = ['--mode', 'all', '--bail', '1', '--reporter', 'json', `--testNamePattern=${name}`];
  const run = await execa(process.execPath, [vitest, 'run', ...flags, file], { cwd: root, reject: false });
  const { numFailedTests, numPassedTests } = JSON.parse(run.stdout);
  if (numFailedTests + numPassedTests === 0) throw new Error(`No test matches ${file} ${name}`);
  return numFailedTests;
}

try {
  const chosen = mutations.filter(({ name }) => name.includes(process.argv[2] ?? ''));
  const sound = new Set();
  let survivors = 0;
  for (const { name, file, from, to, tests } of chosen) {
    if (!sound.has(String(tests)) && (await failingTests(tests)) > 0)
      throw new Error(`${tests} fails without a mutation.`);
    sound.add(String(tests));
    const path = join(root, 'lib', file);
    const original = readFileSync(path, 'utf8');
    if (!original.includes(from)) throw new Error(`${file} no longer has: ${from}`);
    writeFileSync(path, original.replace(from, to));
    const isCaught = (await failingTests(tests)) > 0;
    writeFileSync(path, original);
    survivors += Number(!isCaught);
    console.log(`${isCaught ? 'caught  ' : 'SURVIVED'} ${name}`);
  }
  console.log(`${chosen.length - survivors} of ${chosen.length} mutations were caught.`);
  process.exitCode = Number(survivors > 0);
} finally {
  rmSync(root, { recursive: true, force: true });
}
