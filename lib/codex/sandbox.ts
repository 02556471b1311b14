import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Problem } from '../schema/reasons.js';
import { readIfPresent } from '../util/files.js';
import { lastWords } from './failures.js';
import { sandboxCommand } from './isolation.js';
import { captureProcess, type Launch } from './process.js';
import { type Access, planAccess, type Surroundings } from './readable.js';

/** A file in the reviewer's folder, in git's config format, and the value that it holds under `codex-review.owner`. */
export interface Probe {
  file: string;
  value: string;
}

/** Proves, with no model, that a command in the sandbox can read the reviewer's folder. Returns the access that did. */
export async function proveSandbox(
  launch: Launch,
  surroundings: Pick<Surroundings, 'private' | 'wanted'>,
  probe: Probe,
  signal: AbortSignal,
  binary: string = launch.file,
): Promise<Access> {
  const access = planAccess({ ...launch, ...surroundings, wanted: [installationOf(binary), ...surroundings.wanted] });
  const command = ['git', 'config', '--file', probe.file, 'codex-review.owner'];
  const args = [...sandboxCommand(launch.root, access), ...command];
  const { exitCode, stdout, stderr } = await captureProcess(launch, args, signal);
  if (exitCode === 0 && stdout.includes(probe.value)) return access;

  // Behind a wrapper script or a version manager's shim, only this message tells where Codex's own binary is.
  const behind = /execvp (.+[\\/]codex[\w-]*): No such file/.exec(stderr)?.[1];
  if (behind !== undefined && binary === launch.file) return proveSandbox(launch, surroundings, probe, signal, behind);
  throw sandboxUnavailable(lastWords(stderr) || `exit code ${exitCode}`);
}

export function sandboxUnavailable(said: string): Problem {
  return new Problem(
    'sandbox_unavailable',
    `The reviewer could read no file, because Codex's sandbox does not work here: ${said.replace(/\s+/g, ' ').trim()}`,
    `To review the diff alone, add --diff-only, or set CODEX_REVIEW_DIFF_ONLY=1 for every run. To let it read the code, ${fixForThisMachine()}.`,
  );
}

// Codex runs its own binary inside the sandbox, and brings `rg` along.
function installationOf(binary: string): string {
  const folder = dirname(dirname(realpathSync(binary)));
  return existsSync(join(folder, 'codex-package.json')) ? folder : binary;
}

const kernelSettings = [
  ['kernel.apparmor_restrict_unprivileged_userns', '1', '0'],
  ['kernel.unprivileged_userns_clone', '0', '1'],
  ['user.max_user_namespaces', '0', '15000'],
] as const;

function fixForThisMachine(): string {
  if (process.platform === 'win32')
    return 'set up the elevated sandbox, with `sandbox = "elevated"` under `[windows]` in Codex\'s config';
  if (process.platform !== 'linux') return 'run the command outside any other sandbox, such as that of an agent host';
  if (existsSync('/.dockerenv') || existsSync('/run/.containerenv'))
    return 'let the container create user namespaces, as `--security-opt seccomp=unconfined --security-opt apparmor=unconfined` does';
  const forbids = ([name, value]: readonly string[]): boolean =>
    readIfPresent(`/proc/sys/${name?.replace('.', '/')}`)
      ?.toString()
      .trim() === value;
  const [name, , allowing] = kernelSettings.find(forbids) ?? [];
  return name
    ? `allow user namespaces with \`sudo sysctl -w ${name}=${allowing}\``
    : 'allow unprivileged user namespaces, check any `bwrap` on PATH, and run outside any other sandbox';
}
