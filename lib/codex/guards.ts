// The set-up was checked before the run. These functions notice when the run itself shows something else.
import { fileToolStatus } from '../schema/file-tool-status.js';
import { Problem } from '../schema/reasons.js';
import { readIfPresent } from '../util/files.js';
import { shorten } from '../util/words.js';
import type { ConfinedCodex } from './access.js';
import type { Command } from './command.js';
import type { Transcript } from './events.js';
import { isSandboxFailure } from './failures.js';
import { fileServerName } from './isolation.js';
import { disallowedKeyIn, rulesOutShell } from './policy.js';
import type { Rollout } from './rollout.js';

/** A sign that the reviewer is not confined. The call must stop at once. */
export function findBreach(transcript: Transcript, { sandbox, mcpServers }: ConfinedCodex): Problem | null {
  const replaced = transcript.policyMessages.find((message) => rulesOutShell(disallowedKeyIn(message) ?? ''));
  if (sandbox.hasShell && replaced !== undefined) return new Problem('sandbox_unavailable', replaced);

  const next = "Check for an administrator's policy that forces Codex's features or MCP servers on.";
  if (!sandbox.hasShell && transcript.hasRunCommand)
    return new Problem('codex_setup', 'Codex ran a command although we had switched its shell off.', next);
  const foreign = [...transcript.serversCalled].find((server) => server !== fileServerName(mcpServers));
  if (foreign === undefined) return null;
  return new Problem('codex_setup', `Codex called the MCP server "${foreign}", which a reviewer must not have.`, next);
}

/** A sign that the reviewer could read no file, so that its verdict means little. */
export function findReadFailure(
  { outputs, toolFailures }: Transcript,
  { statusFile }: Command,
  rollout: Rollout,
): Problem | null {
  const problem = (message: string): Problem => new Problem('sandbox_unavailable', message);
  if (outputs[0] !== undefined && outputs.every(isSandboxFailure)) return problem(outputs[0]);
  // A command that a policy's rules reject leaves no event, only an output in Codex's record.
  const rejection = rollout.outputs?.find((output) => /^exec_command failed/m.test(output));
  if (outputs.length === 0 && rejection !== undefined) return problem(shorten(rejection, 300));
  if (statusFile === undefined) return null;

  const lines = (readIfPresent(statusFile)?.toString() ?? '').split('\n');
  const { listed, answered, failed } = fileToolStatus;
  if (!lines.includes(listed)) return problem('Codex did not give the reviewer its file tools.');
  const cause = lines.find((line) => line.startsWith(failed))?.slice(failed.length) ?? toolFailures[0];
  if (cause === undefined || lines.includes(answered)) return null;
  return problem(`The reviewer's file tools did not work: ${cause}`);
}
