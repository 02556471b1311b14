#!/usr/bin/env node
import { main } from '../lib/cli/main.js';

// Node's own code for a crash is 1, which here means FAIL.
process.exitCode = 3;
process.on('uncaughtException', (error) => {
  console.error('codex-review crashed:', error);
  process.exit(3);
});

main(process.argv.slice(2)).then((code) => {
  process.exitCode = code;
});
