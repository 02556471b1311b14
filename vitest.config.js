import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/support/machine.js',
    reporters: ['default', './test/support/skipped.js'],
    testTimeout: 90_000,
    // Most of a test's time is spent waiting for git and Codex.
    maxWorkers: 3,
    css: true,
    expect: { requireAssertions: true, poll: { timeout: 15_000 } },
  },
});
