import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { projectRoot } from '../support/world.js';

const read = (...path) => readFileSync(join(projectRoot, ...path), 'utf8');

const lockFiles = execFileSync('git', ['ls-files', '*package-lock.json'], { cwd: projectRoot, encoding: 'utf8' })
  .trim()
  .split('\n');

// npm downloads everything in the root's lock file to install from a git URL.
test("the root's lock file has no test tool and no linter", () => {
  const tools = /codex|sarif-multitool|playwright|vitest|graphql-schema|biome|knip|husky|\/zx$/;
  const locked = Object.keys(JSON.parse(read('package-lock.json')).packages);
  expect(locked).toContain('node_modules/esbuild');
  expect(locked.filter((path) => tools.test(path))).toEqual([]);
});

test.each(lockFiles)('%s names no registry, and npm will not add one', (lockFile) => {
  expect(read(lockFile).match(/"resolved".*/g)).toBeNull();
  // npm reads only the .npmrc beside the package.json.
  expect(read(dirname(lockFile), '.npmrc')).toContain('omit-lockfile-registry-resolved=true');
});
