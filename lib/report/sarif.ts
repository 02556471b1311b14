import type { Log, Result as SarifResult } from 'sarif';
import { bodyOf, type Finding, isBlocking } from '../schema/finding.js';
import type { Result } from '../schema/result.js';
import { plain } from './escape.js';
import { isInconclusive, outcomeOf, tagOf } from './summary.js';

const ruleTexts = {
  P0: 'A defect that breaks the release whatever the input.',
  P1: 'A serious defect under realistic conditions.',
  P2: 'A real defect with limited reach.',
  P3: 'A minor defect.',
  unrated: 'A finding to which the reviewer gave no priority.',
  unverified: 'The review did not complete, so the change has not passed.',
};

export function renderSarif(result: Result, version: string): Log {
  const failed = isInconclusive(result);
  const message = { text: asText(`${outcomeOf(result)}. ${result.message}`) };
  const rules = Object.entries(ruleTexts).map(([name, text]) => ({
    id: `codex-review/${name}`,
    shortDescription: { text },
    fullDescription: { text },
    help: {
      text: 'Fix the cause and review again. A finding that is wrong can be dismissed with `codex-review dismiss`.',
    },
  }));
  // Most viewers ignore `executionSuccessful`, and would show a run without results as clean.
  const alarm: SarifResult[] =
    failed && result.reason !== 'no_changes'
      ? [{ ruleId: 'codex-review/unverified', level: 'error', message, ...located(null, 'unverified') }]
      : [];
  return {
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [
      {
        tool: { driver: { name: 'codex-review', semanticVersion: version, rules } },
        automationDetails: { id: `codex-review/${result.mode}/${result.id}` },
        invocations: [
          { executionSuccessful: !failed, toolExecutionNotifications: failed ? [{ level: 'error', message }] : [] },
        ],
        results: [
          ...alarm,
          // GitHub ignores `suppressions`, and would open an alert for a dismissed finding.
          ...result.findings.filter(({ state }) => state === 'open').map((finding) => toResult(finding, result)),
        ],
        properties: {
          verdict: result.verdict,
          reason: result.reason,
          omitted: result.change?.omitted.map(({ path }) => path) ?? [],
        },
      },
    ],
  };
}

function toResult(finding: Finding, { fail_on }: Result): SarifResult {
  const { priority } = finding;
  return {
    ruleId: `codex-review/${priority === null ? 'unrated' : tagOf(finding)}`,
    level: isBlocking(finding, fail_on ?? 'auto') ? 'error' : priority === 3 ? 'note' : 'warning',
    message: { text: asText(`${finding.title}\n\n${bodyOf(finding)}`.trim()) },
    ...located(finding, finding.id),
  };
}

function located(finding: Finding | null, id: string): Pick<SarifResult, 'locations' | 'partialFingerprints'> {
  const uri = (finding?.path ?? '.')
    .split('/')
    .map((segment) => encodeURIComponent(Buffer.from(segment).toString()))
    .join('/');
  const startLine = finding?.line_start ?? 1;
  return {
    locations: [
      {
        physicalLocation: { artifactLocation: { uri }, region: { startLine, endLine: finding?.line_end ?? startLine } },
      },
    ],
    partialFingerprints: { primaryLocationLineHash: `${id}:1` },
  };
}

// In a SARIF message, brackets make a link and braces a placeholder.
function asText(text: string): string {
  return plain(text)
    .replace(/[\\[\]]/g, '\\$&')
    .replace(/[{}]/g, '$&$&');
}
