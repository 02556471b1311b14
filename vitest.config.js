// What needs neither git nor Codex, and one file that takes the gate through both.
const quick = ['test/{assess,prompt}/*.test.ts', 'test/report/markdown.test.ts', 'test/review/gate.test.ts'];

export default ({ mode }) => ({
  test: {
    include: mode === 'quick' ? quick : ['test/**/*.test.ts'],
    env: mode === 'quick' ? { HISTORIES: '300' } : {},
    globalSetup: 'test/support/machine.js',
    reporters: ['default', './test/support/skipped.js'],
    testTimeout: 90_000,
    // Most of a test's time is spent waiting for git and Codex.
    maxWorkers: 3,
    css: true,
    expect: { requireAssertions: true, poll: { timeout: 15_000 } },
  },
});
