// A FAIL, its fix and the PASS on a sample repository, with the real Codex and no account.
import { execa } from 'execa';
import colors from 'picocolors';
import { say } from '../test/support/model.js';
import { afterReading, answer, asksForEdits, diffIn, earlierFindings, finding } from '../test/support/reviewer.js';
import { bin, createWorld, filler } from '../test/support/world.js';

const cart = (limit) => `export function total(items) {
  let sum = 0;
  for (let i = 0; i ${limit} items.length; i++) {
    sum += items[i].price * items[i].quantity;
  }
  return sum;
}
`;

const world = await createWorld();
world.model.script = afterReading((request) => {
  if (asksForEdits(request)) {
    const edits = [{ path: 'cart.js', old: 'i <= items.length', new: 'i < items.length' }];
    return say({ edits, explanation: 'Changed `<=` to `<`.' });
  }
  if (/^\+.*i <= items\.length/m.test(diffIn(request))) {
    const body = 'At `i === items.length`, `items[i]` is undefined, so `total()` throws for every cart. Use `<`.';
    const found = finding({ title: 'The loop reads past the last item', body, path: 'cart.js', line: 3 });
    return say(answer([found], { overall_explanation: '`total()` throws on every call.', recommendation: '' }));
  }
  const prior_findings = earlierFindings(request).map(({ id }) => ({ id, state: 'fixed', note: '' }));
  return say(
    answer([], { prior_findings, overall_explanation: 'The loop now stops at the last item.', recommendation: '' }),
  );
});

async function show(command, expected) {
  console.log(colors.bold(`\n$ codex-review ${command}`));
  const { exitCode } = await execa(process.execPath, [bin, ...command.split(' '), '--quiet'], {
    cwd: world.root,
    env: world.env,
    extendEnv: false,
    reject: false,
    stdio: 'inherit',
  });
  console.log(colors.dim(`exit ${exitCode}`));
  if (exitCode !== expected) throw new Error(`Expected exit ${expected}.`);
}

try {
  console.log(
    'Codex and git are real. The model is scripted: its findings and token counts say nothing about a real one.',
  );
  world.commit({ 'cart.js': cart('<='), 'catalog.js': filler(600) }, 'Add the cart');
  await show('review', 1);
  await show('fix --apply', 0);
  await show('status', 0);
} finally {
  world.close();
}
