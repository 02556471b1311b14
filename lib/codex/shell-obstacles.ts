import { existsSync } from 'node:fs';
import { readIfPresent } from '../util/files.js';
import { shorten } from '../util/words.js';

/** Why the reviewer gets no shell on this machine. */
export interface ShellObstacle {
  cause: string;
  /** What would give it one. */
  fix: string;
}

// Each kernel setting that can forbid user namespaces, with the value that does and one that does not.
const kernelSettings = [
  { name: 'kernel.apparmor_restrict_unprivileged_userns', forbidding: '1', allowing: '0' },
  { name: 'kernel.unprivileged_userns_clone', forbidding: '0', allowing: '1' },
  { name: 'user.max_user_namespaces', forbidding: '0', allowing: '15000' },
];

export function unconfined(action: string): ShellObstacle {
  return {
    cause: `a command in Codex's sandbox could ${action}`,
    fix: "Check Codex's config and any administrator's policy for permissions, and any `bwrap` on PATH.",
  };
}

export function overriddenByPolicy(keys: string[]): ShellObstacle {
  return {
    cause: `an administrator's policy for Codex overrides ${keys.join(', ')}`,
    fix: "The administrator would have to allow those settings, in Codex's requirements.toml or managed_config.toml.",
  };
}

/** Finds the cause from what the sandbox, or a command in it, printed. */
export function explainSandboxError(printed: string, platform: string = process.platform): ShellObstacle {
  const said = shorten(printed.replace(/\s+/g, ' ').trim(), 400);
  const doesNotStart = `Codex's sandbox does not start (${said})`;
  if (platform === 'win32')
    return { cause: `Codex's Windows sandbox cannot limit what is read (${said})`, fix: 'Run the review in WSL 2.' };
  if (/sandbox_apply|sandbox-exec: .*not permitted/.test(said))
    return { cause: doesNotStart, fix: 'Run the command outside any other sandbox, such as that of an agent host.' };
  if (/bwrap: .*(namespace|[ug]id map|RTM_NEW|not permitted)/.test(said))
    return { cause: doesNotStart, fix: howToAllowNamespaces() };
  if (/execvp|git does not start|fatal: |xcrun|dyld|shared libraries/.test(said)) {
    return {
      cause: `git or Node does not work in Codex's sandbox (${said})`,
      fix: 'List the folder that it needs under `read` in your own config.',
    };
  }
  const suspects = /bwrap|bubblewrap/.test(said) ? ', and check any `bwrap` on PATH' : '';
  return { cause: doesNotStart, fix: `Correct what that message names${suspects}.` };
}

function howToAllowNamespaces(): string {
  if (existsSync('/.dockerenv') || existsSync('/run/.containerenv'))
    return 'Let the container create user namespaces, as `--security-opt seccomp=unconfined --security-opt apparmor=unconfined` does.';
  for (const { name, forbidding, allowing } of kernelSettings) {
    const value = readIfPresent(`/proc/sys/${name.replace('.', '/')}`)?.toString();
    if (value?.trim() === forbidding) return `Allow user namespaces with \`sudo sysctl -w ${name}=${allowing}\`.`;
  }
  return 'Allow unprivileged user namespaces, and run the command outside any other sandbox.';
}
