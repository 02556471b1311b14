import { existsSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import type { Environment } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { listIfPresent } from '../util/files.js';
import { withoutGitState } from '../util/git-environment.js';
import { findProgram } from '../util/programs.js';
import type { Launch } from './process.js';

// Codex runs in a folder of ours, where a relative path in one of these would mean another file.
const pathVariables = ['CODEX_HOME', 'CODEX_CA_CERTIFICATE', 'SSL_CERT_FILE'];

/** Finds the program, to be started in `root`. */
export function locateCodex(root: string, env: Environment, profile?: string): Launch {
  const name = env.CODEX_REVIEW_CODEX || 'codex';
  const found = findProgram(name, env);
  if (found === undefined) {
    throw new Problem(
      'codex_missing',
      env.CODEX_REVIEW_CODEX
        ? `CODEX_REVIEW_CODEX is ${name}, which is not a program.`
        : 'There is no `codex` on PATH.',
    );
  }
  // Windows ignores the case of a variable's name.
  const codexEnv = Object.fromEntries(
    Object.entries(withoutGitState(env)).filter(([name]) => !/^CODEX_REVIEW_SIGNING_KEY$/i.test(name)),
  );
  for (const variable of pathVariables) {
    if (env[variable]) codexEnv[variable] = resolve(env[variable]);
  }
  // Codex looks a project's trust up by the platform's own spelling of its path, which git's is not on Windows.
  return { file: binaryBehind(found), root: resolve(root), env: codexEnv, profile };
}

// npm installs a Node launcher, behind a .cmd on Windows. Going past it saves a start of Node for each call.
function binaryBehind(found: string): string {
  const shimmed = [join(dirname(found), 'node_modules'), join(dirname(found), '..')].map((modules) =>
    join(modules, '@openai/codex/bin/codex.js'),
  );
  const launcher = /\.cmd$/i.test(found) ? shimmed.find(existsSync) : realpathSync(found);
  if (!launcher || !/[\\/]bin[\\/]codex\.js$/.test(launcher)) return found;

  const platformPackage = `@openai/codex-${process.platform}-${process.arch}`;
  const folders = createRequire(launcher).resolve.paths(platformPackage) ?? [];
  const installed = folders.map((folder) => join(folder, platformPackage)).find(existsSync);
  const vendor = join(installed ?? dirname(dirname(launcher)), 'vendor');
  const binaries = listIfPresent(vendor).map((target) =>
    join(vendor, target, 'bin', process.platform === 'win32' ? 'codex.exe' : 'codex'),
  );
  return binaries.find(existsSync) ?? found;
}
