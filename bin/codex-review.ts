#!/usr/bin/env node
import { loadCli } from '../lib/cli/load.js';

// Node's own code for a crash is 1, which here means FAIL.
process.exitCode = 3;
process.on('uncaughtException', (error) => {
  console.error('codex-review crashed:', error);
  process.exit(3);
});

const argv = process.argv.slice(2);
loadCli(__dirname, argv[0])
  .main(argv, __filename)
  .then((code) => {
    process.exitCode = code;
  });
