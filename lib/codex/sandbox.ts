// The sandbox check: proves, with no model, that the reviewer's commands can read enough and no more.
import { existsSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { isWithin, realPaths } from '../util/files.js';
import { parseJson } from '../util/json.js';
import { messageOf } from '../util/words.js';
import { lastErrorLines } from './failures.js';
import { isolationPins, permissionProfile, toFlags, type WithShell } from './isolation.js';
import { captureProcess, type Launch, profileFlags } from './process.js';
import { planReadList, type Surroundings } from './readable.js';
import { codexHome } from './settings.js';
import { explainSandboxError, type ShellObstacle, unconfined } from './shell-obstacles.js';
import { resolveSearchPath, toolchainVariables } from './toolchains.js';

/** The paths that must be closed to the reviewer, and those that must be open. */
export type Paths = Pick<Surroundings, 'private' | 'mustRead'>;

export type SandboxCheck = ShellObstacle | { installation: string };

// Runs inside the sandbox. Pipes to a child are forbidden there, so git writes straight to stderr.
const probe = (privateFiles: string[]): string => `
const succeeds = (action) => { try { return action() !== false; } catch { return false; } };
const emptyTree = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';
const git = require('child_process').spawnSync('git', ['diff', emptyTree, emptyTree], { stdio: ['inherit', 2, 2] });
if (git.error) console.error('git does not start: ' + git.error.message);
fs.writeSync(1, JSON.stringify({
  ranGit: git.status === 0,
  wrote: succeeds(() => fs.writeFileSync('written', '')),
  read: ${JSON.stringify(privateFiles)}.filter((file) => succeeds(() => fs.readFileSync(file).length > 0)),
}));`;
const probeResultSchema = z.object({ ranGit: z.boolean(), wrote: z.boolean(), read: z.array(z.string()) });

/**
 * Tries the sandbox on the empty repository in `launch.root`, so that the check need not wait for the copy.
 * If it passes, it returns the folder of Codex's own binary, which the sandbox must be able to read.
 */
export async function checkSandbox(launch: Launch, paths: Paths, signal: AbortSignal): Promise<SandboxCheck> {
  const canary = `${launch.root}.canary`;
  writeFileSync(canary, 'private');
  const privateFiles = realPaths([canary, join(codexHome(launch.env), 'config.toml')]).filter(
    (file) => !realPaths(paths.mustRead).includes(file),
  );
  writeFileSync(join(launch.root, 'probe.js'), probe(privateFiles));

  const tryWith = async (binary: string): Promise<SandboxCheck> => {
    const installation = installationOf(binary);
    const sandbox = planShell(launch, { ...paths, mustRead: [installation, ...paths.mustRead] });
    const args = [
      ...profileFlags(launch),
      ...toFlags(isolationPins({ root: launch.root, mcpServers: [], sandbox })),
      // Without this flag, the command ignores an administrator's policy, which a real run obeys.
      ...['sandbox', '--include-managed-config', '--permission-profile', permissionProfile],
      ...['--', realpathSync(process.execPath), '-e', "eval(fs.readFileSync('probe.js','utf8'))"],
    ];
    const { exitCode, stdout, stderr } = await captureProcess(withResolvedSearchPath(launch), args, signal);
    const found = probeResultSchema.safeParse(parseJson(stdout.slice(stdout.lastIndexOf('{')))).data;
    if (found?.read[0] !== undefined) return unconfined(`read ${found.read[0]}`);
    if (found?.wrote) return unconfined('write to its folder');
    if (exitCode === 0 && found?.ranGit) return { installation };

    // Behind a wrapper script or a version manager's shim, only this message tells where Codex's own binary is.
    const behind = /execvp (.+[\\/]codex[\w-]*): No such file/.exec(stderr)?.[1];
    if (behind !== undefined && binary === launch.file && !isWithin(behind, installation)) return tryWith(behind);
    return explainSandboxError(
      lastErrorLines(stderr) || (exitCode === null ? 'it did not finish' : `exit code ${exitCode}`),
    );
  };
  return tryWith(launch.file).catch((error) => {
    // A folder that we cannot inspect rules the shell out, but not the review.
    if (!(error as NodeJS.ErrnoException).syscall) throw error;
    return { cause: `the sandbox could not be set up (${messageOf(error)})`, fix: 'Correct what that message names.' };
  });
}

export function planShell({ env, root }: Pick<Launch, 'env' | 'root'>, paths: Paths): WithShell {
  return { hasShell: true, readList: planReadList({ env, root, ...paths }), variables: toolchainVariables(env) };
}

/** Resolves the links in PATH. It is set on Codex itself, so that commands keep the `rg` that Codex adds to it. */
export function withResolvedSearchPath<Value extends Launch>(launch: Value): Value {
  if (process.platform === 'win32') return launch;
  return { ...launch, env: { ...launch.env, PATH: resolveSearchPath(launch.env) } };
}

// Codex's package folder, or only its binary if it has none. Codex runs both itself and its `rg` inside the sandbox.
function installationOf(binary: string): string {
  const folder = dirname(dirname(realpathSync(binary)));
  return existsSync(join(folder, 'codex-package.json')) ? folder : binary;
}
