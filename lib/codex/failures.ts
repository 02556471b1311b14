import { Problem, type Reason } from '../schema/reasons.js';
import { shorten } from '../util/words.js';

// The first match wins.
const patterns: [Reason, RegExp][] = [
  ['bad_config', /^Error:? (failed to load (bootstrap )?configuration|loading config)/],
  [
    'auth',
    /\b401\b|unauthorized|token could not be refreshed|not logged in|invalid.api.key|missing environment variable/i,
  ],
  ['quota', /usage limit|quota exceeded|insufficient.quota|out of credits|status:? 429/i],
  [
    'model_unavailable',
    /model is not supported|does not exist or you do not have access|requires a newer version|model.not.found/i,
  ],
  ['refused', /content was flagged|content.policy/i],
  ['network', /stream disconnected|waiting for network|error sending request|connection (refused|reset|failed)/i],
  ['codex_missing', /spawn .*ENOENT|Missing optional dependency/],
];

/** Pass what `turn.failed` said, else stderr. Never the transcript, which echoes the diff. */
export function classifyFailure(said: string): Problem {
  const reason = patterns.find(([, pattern]) => pattern.test(said))?.[0] ?? 'codex_failed';
  return new Problem(reason, `Codex said: ${shorten(said.replace(/\s+/g, ' ').trim(), 600)}`);
}

/** Codex's stderr without the log lines and warnings that every run prints. */
export function lastWords(stderr: string): string {
  const rows = stderr
    .split('\n')
    .filter((row) => row.trim() !== '' && !/^(\d{4}-\S+ +[A-Z]+ |warning:|\s+at |Node\.js v)/i.test(row));
  const error = rows.findLastIndex((row) => /^\w*Error\b/.test(row));
  return rows.slice(error < 0 ? -5 : error).join('\n');
}

export function isSandboxFailure(output: string): boolean {
  return /^bwrap: |^sandbox-exec: |fs sandbox helper failed/m.test(output);
}
