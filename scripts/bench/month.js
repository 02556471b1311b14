// The size of the state folder over six weeks of use. A day passes when every file in it is dated one day back.
import { randomBytes } from 'node:crypto';
import { lstatSync, lutimesSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { checkoutAt, filler } from '../../test/support/world.js';
import { inWorld, limitRow, mb, toTable } from './measure.js';

const days = 42;
const worktrees = 3;
const files = Object.fromEntries(
  Array.from({ length: 2000 }, (_, index) => [`src/${index % 40}/${index}.js`, filler(5000, index)]),
);

export function month() {
  return inWorld({ files }, async (world) => {
    const checkouts = [];
    for (let number = 0; number < worktrees; number++) {
      const root = join(world.dir, `worktree${number}`);
      world.git('worktree', 'add', '-q', '--detach', root, 'main');
      checkouts.push(checkoutAt(root, world.env));
    }

    const sizes = [];
    for (let day = 1; day <= days; day++) {
      const isWeekday = day % 7 !== 6 && day % 7 !== 0;
      // The worktrees are reviewed at the same time, so each gets a copy of its own.
      if (isWeekday)
        await Promise.all(checkouts.map((checkout, number) => workOnBranch(checkout, day * worktrees + number)));
      sizes[day] = sizeOf(world.state);
      turnClockForward(world.state);
    }
    const logSize = Buffer.byteLength(world.logText()) / 1024 ** 2;
    return [
      toTable([
        limitRow('After two weeks', 'size', sizes[12], mb),
        limitRow('After six weeks', 'size', sizes[40], mb),
        limitRow('On the largest day', 'size', Math.max(...sizes.slice(1)), mb),
        limitRow(
          `The log, with ${world.records().length} records`,
          'size',
          logSize,
          (value) => `${value.toFixed(1)} MB`,
        ),
      ]),
    ];
  });
}

// A new branch, with a FAIL and its fix on uncommitted edits, beside an untracked database that keeps changing.
async function workOnBranch(checkout, serial) {
  checkout.git('checkout', '-qfB', `work${serial}`, 'main');
  for (const [line, expected] of [
    [`use(BUG_number${serial});\n`, 1],
    [`use(checked${serial});\n`, 0],
  ]) {
    const paths = Object.keys(files).slice(serial * 5, serial * 5 + 5);
    checkout.write(
      Object.fromEntries(paths.map((path, index) => [path, files[path] + (index === 0 ? line : `edit(${serial});\n`)])),
    );
    checkout.write({ 'dev.db': randomBytes(40 * 1024 ** 2) });
    await checkout.status();
    const { code, message } = await checkout.review();
    if (code !== expected) throw new Error(message);
  }
}

function listAll(folder) {
  return readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
}

function sizeOf(folder) {
  return listAll(folder).reduce((total, path) => total + lstatSync(path).blocks * 512, 0) / 1024 ** 2;
}

function turnClockForward(folder) {
  for (const path of listAll(folder)) {
    const dayBefore = new Date(lstatSync(path).mtimeMs - 86_400_000);
    lutimesSync(path, dayBefore, dayBefore);
  }
}
