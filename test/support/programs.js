import { test } from 'vitest';
import which from 'which';

/** A test that needs programs which npm cannot install. Without them it is skipped, except in this project's CI. */
export const testWith = (...programs) =>
  test.runIf(process.env.TEST_REQUIRE_PROGRAMS || programs.every((name) => which.sync(name, { nothrow: true })));
