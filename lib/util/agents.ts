import type { Environment } from '../schema/options.js';

// What each host sets for the commands that its model runs.
const agentsByVariable = {
  CLAUDECODE: 'Claude Code',
  CODEX_THREAD_ID: 'Codex',
  CODEX_SANDBOX: 'Codex',
  CURSOR_AGENT: 'Cursor',
  GEMINI_CLI: 'Gemini CLI',
  COPILOT_CLI: 'Copilot',
  OPENCODE: 'opencode',
  AI_AGENT: 'unnamed',
};

/** The coding agent that runs this command, if one does. */
export function findAgent(env: Environment): string | undefined {
  return Object.entries(agentsByVariable).find(([variable]) => env[variable])?.[1];
}
