#!/usr/bin/env node
import { loadCli } from '../lib/cli/load.js';

// Node's own code for a crash is 1, which here means FAIL.
process.exitCode = 3;
process.on('uncaughtException', (error) => {
  console.error('codex-review crashed:', error);
  process.exit(3);
});

// npm only warns about `engines`, and a version manager can give a hook an older Node than the one that installed it.
if (Number.parseInt(process.versions.node, 10) < 26) {
  console.error(`codex-review needs Node 26 or later, and ${process.execPath} is ${process.version}.`);
  process.exit(3);
}

const argv = process.argv.slice(2);
loadCli(__dirname, argv[0])
  .main(argv, __filename)
  .then((code) => {
    process.exitCode = code;
  });
