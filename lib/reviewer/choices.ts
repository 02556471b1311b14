// The options that a review and a consult share, with the config applied.
import { isUnderCodex } from '../codex/settings.js';
import type { Config } from '../config/config.js';
import type { Environment, RunOptions } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import type { Access } from '../schema/result.js';

export function refuseUnderCodex(env: Environment, { force }: RunOptions): void {
  if (isUnderCodex(env) && !force)
    throw new Problem('under_codex', 'This runs under Codex, which would be reviewing its own work.');
}

/** Undefined where neither a flag nor the config names an effort. */
export function wantedEffort({ effort, xhigh }: RunOptions, config: Config): string | undefined {
  if (xhigh && effort !== undefined && effort !== 'xhigh')
    throw new Problem('usage', `--xhigh and --effort ${effort} cannot be combined.`);
  return xhigh ? 'xhigh' : (effort ?? config.effort);
}

export function wantedAccess({ diffOnly, noShell }: RunOptions, config: Config): Access {
  if (diffOnly ?? config.diff_only) return 'diff';
  return noShell || !config.shell ? 'files' : 'shell';
}
