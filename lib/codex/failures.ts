import { Problem, type Reason } from '../schema/reasons.js';
import { shorten } from '../util/words.js';

const lostLoginRace = /refresh token was already used/i;

export const readOnlyHomeFix =
  'Make that folder writable, or set CODEX_HOME to a writable copy of it. Inside a sandbox, allow writes to it.';

// The first match wins. A row may name a next step that is more exact than its reason's.
const patterns: [Reason, RegExp, string?][] = [
  ['bad_config', /^Error:? (failed to load (bootstrap )?configuration|loading config)/],
  [
    'codex_setup',
    /failed to initialize.*(Read-only file system|Permission denied|Operation not permitted|Access is denied)/,
    `Codex cannot write to its home folder, CODEX_HOME. ${readOnlyHomeFix}`,
  ],
  ['sandbox_unavailable', /fs sandbox helper failed|refusing to run unsandboxed|required MCP servers failed/],
  [
    'refused',
    /flagged (for|as)|was flagged|content.(policy|filter)|limited access|invalid.prompt|(cyber|usage).policy/i,
  ],
  ['quota', /spend (cap|limit)|hard.limit/i, "Have the workspace's owner raise the spend cap, or use another account."],
  [
    'quota',
    /out of credits|upgrade to Plus: |status 402|insufficient.quota|quota exceeded/i,
    "Check the account's plan and credits, or use another account.",
  ],
  ['quota', /usage limit/i],
  [
    'auth',
    /status:? 401|unauthorized|token could not be refreshed|not logged in|invalid.api.key|missing environment variable/i,
  ],
  ['context_overflow', /ran out of room|context.(length|window)|prompt is too long|status 413/i],
  ['rate_limited', /status:? (429|503|529)|rate.limit|at capacity|high demand|overloaded/i],
  [
    'model_unavailable',
    /model is not supported|does not exist or you do not have access|requires a newer version|model.not.found/i,
  ],
  [
    'network',
    /stream disconnected|waiting for network|error sending request|connection (refused|reset|failed)|status 50[24]|certificate/i,
  ],
  ['codex_missing', /spawn .*ENOENT|Missing optional dependency/],
  [
    'codex_setup',
    /status 40[345]|unsupported|not supported|(unknown|invalid).(parameter|value|variant|field|schema)|invalid_request_error|unexpected argument|not allowed by|requirements\.toml|provider .* not found/i,
  ],
];

/** Pass what `turn.failed` said, else stderr. Never the transcript, which echoes the diff. */
export function classifyFailure(said: string): Problem {
  const [reason = 'codex_failed', , next] = patterns.find(([, pattern]) => pattern.test(said)) ?? [];
  return new Problem(reason, `Codex said: ${shorten(said.replace(/\s+/g, ' ').trim(), 600)}`, next);
}

/** Whether the same call can succeed in a moment. When several processes refresh one login, all but one lose. */
export function isRetryable({ reason, message }: Problem): boolean {
  return reason === 'rate_limited' || lostLoginRace.test(message);
}

/** Codex's stderr without the log lines and warnings that every run prints. */
export function lastErrorLines(stderr: string): string {
  const rows = stderr
    .split('\n')
    .filter((row) => row.trim() !== '' && !/^(\d{4}-\S+ +[A-Z]+ |warning:|\s+at |Node\.js v)/i.test(row));
  const error = rows.findLastIndex((row) => /^\w*Error\b/.test(row));
  return rows.slice(error < 0 ? -5 : error).join('\n');
}

export function isSandboxFailure(output: string): boolean {
  return /^bwrap: |^sandbox-exec: |^.{0,200}(error building bubblewrap|blocked by policy|refusing to run unsandboxed)/.test(
    output,
  );
}
