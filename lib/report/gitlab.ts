import { bodyOf } from '../schema/finding.js';
import type { Result } from '../schema/result.js';
import { line } from './escape.js';
import { isInconclusive, outcomeOf, tagOf } from './summary.js';

interface CodeQualityIssue {
  description: string;
  check_name: string;
  fingerprint: string;
  severity: string;
  location: { path: string; lines: { begin: number } };
}

const severities = ['blocker', 'critical', 'major', 'minor'];

/** GitLab's Code Quality report. It has no field for a failed run, so that becomes an issue. */
export function renderGitlab(result: Result): CodeQualityIssue[] {
  const issues = result.findings
    .filter(({ state }) => state !== 'fixed')
    .map((finding) => ({
      description: line(
        `${finding.dismissal ? 'Dismissed: ' : ''}[${tagOf(finding)}] ${finding.title}. ${bodyOf(finding)}`,
      ),
      check_name: `codex-review/${tagOf(finding)}`,
      fingerprint: finding.id,
      severity: finding.dismissal
        ? 'info'
        : (severities[Math.min(finding.priority ?? 2, finding.blocking ? 1 : 3)] as string),
      location: { path: finding.path ?? '.', lines: { begin: finding.line_start ?? 1 } },
    }));
  if (!isInconclusive(result) || result.reason === 'no_changes') return issues;
  const description = line(`${outcomeOf(result)}. ${result.message}`);
  const location = { path: '.', lines: { begin: 1 } };
  return [
    {
      description,
      check_name: 'codex-review/unverified',
      fingerprint: `unverified-${result.id}`,
      severity: 'blocker',
      location,
    },
    ...issues,
  ];
}
