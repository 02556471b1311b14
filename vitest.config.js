// What needs neither git nor Codex, and one file that takes the gate through both.
const quick = [
  'test/{coverage,findings,gate,prompt}/*.test.ts',
  'test/report/markdown.test.ts',
  'test/review/gate.test.ts',
];

export default ({ mode }) => ({
  test: {
    include: mode === 'quick' ? quick : ['test/**/*.test.ts'],
    env: mode === 'quick' ? { HISTORIES: '300' } : {},
    globalSetup: 'test/support/machine.js',
    tags: [{ name: 'slow', description: 'Runs in `npm run test:slow`, and not in `npm test`.' }],
    provide: { suite: ['slow', 'all'].includes(mode) ? mode : 'main' },
    setupFiles: 'test/support/select.js',
    reporters: ['./test/support/reporter.js'],
    testTimeout: 90_000,
    hookTimeout: 90_000,
    // Most of a test's time is spent waiting for git and Codex.
    maxWorkers: 4,
    // No test mocks a module or changes a global, so a worker can keep what it has loaded for its next file.
    isolate: false,
    // The built library runs as it is shipped.
    server: { deps: { external: [/\/dist\//] } },
    css: true,
    expect: { requireAssertions: true, poll: { timeout: 15_000 } },
  },
});
