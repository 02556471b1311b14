import { type Finding, nameDismisser, placeOf } from '../schema/finding.js';
import { reasons } from '../schema/reasons.js';
import { describeReason, type Result, type Usage } from '../schema/result.js';
import { count, formatBytes, formatCost, formatNumber, nameSome } from '../util/words.js';

// The sentences that every format shares. They are unescaped: each format escapes in its own way.

export function blockingFindings(result: Pick<Result, 'findings'>): Finding[] {
  return result.findings.filter(({ blocking }) => blocking);
}

/** Whether the run has no verdict to offer, so that an empty list of findings means nothing. */
export function isInconclusive({ verdict }: Result): boolean {
  return !['pass', 'fail', 'done'].includes(verdict);
}

/** What follows "GATE: ". */
export function outcomeOf(
  result: Pick<Result, 'verdict' | 'reason' | 'findings'> & { nothing_reviewed?: boolean },
): string {
  const cause = result.reason && reasons[result.reason].cause;
  const blocking = blockingFindings(result);
  const kind = blocking.every(({ priority }) => (priority ?? 0) <= 1) ? 'critical' : 'blocking';
  return {
    pass: result.nothing_reviewed ? 'PASS (nothing was reviewed)' : 'PASS',
    fail: `FAIL (${count(blocking.length, `${kind} finding`)})`,
    unverified: `FAIL (fail-closed: ${cause} — needs human attention)`,
    error: `NOT RUN (${cause})`,
    skipped: `SKIPPED (${cause})`,
    done: 'DONE (no gate applies)',
  }[result.verdict];
}

export function titleOf({ mode, focus }: Result): string {
  if (mode === 'review') return focus !== null ? 'code review — custom instructions via codex exec' : 'code review';
  return mode === 'challenge' ? 'adversarial challenge' : mode;
}

export function formatUsage(usage: Usage | null): string {
  if (usage === null) return 'Tokens: unknown';
  const tokens = `Tokens: ${formatNumber(usage.input_tokens + usage.output_tokens)}`;
  return usage.cost_usd === null ? tokens : `${tokens} | Est. cost: ~${formatCost(usage.cost_usd)}`;
}

export function spendOf(result: Result): string {
  return result.reused ? 'Tokens: none (reused)' : formatUsage(result.usage);
}

export function baseOf({ change, reviewers, incremental, model }: Result): string | null {
  if (change === null) return null;
  const base = `${change.base}${change.merge_base ? ` (${change.merge_base.slice(0, 7)})` : ''}`;
  const facts = [
    base,
    `${count(change.files, 'file')}${change.content && change.content !== 'the working tree' ? ` of ${change.content}` : ''}`,
    reviewers.length > 1 && 'deep review',
    incremental && 'only new edits sent',
    model,
  ];
  return facts.filter(Boolean).join(', ');
}

export function stateOf(finding: Finding): string {
  if (finding.fix_edited) return 'fix edited';
  if (finding.state === 'open') return finding.new ? 'new' : finding.in_doubt ? 'in doubt' : 'still open';
  const { dismissal } = finding;
  return dismissal ? `dismissed ${describeDismissal(dismissal)}` : finding.state;
}

export function describeDismissal(dismissal: NonNullable<Finding['dismissal']>): string {
  const { at, reason, source, signer } = dismissal;
  const origin = source === 'comment' ? 'in a comment' : 'name not verified';
  const signature = signer ? `signed by ${signer}` : source && 'unsigned';
  return `by ${nameDismisser(dismissal)} on ${at.slice(0, 10)}: ${reason} (${[origin, signature].filter(Boolean).join(', ')})`;
}

/** What a finding means for the gate. */
export function weightOf({ state, blocking, in_doubt }: Finding): string {
  if (state !== 'open') return state;
  if (in_doubt) return 'in doubt';
  return blocking ? 'blocking' : 'advice';
}

/** Whether it blocks, its state, and who saw it where that is not simply the one reviewer. */
export function remarkOn(finding: Finding, { reviewers, fail_on }: Pick<Result, 'reviewers' | 'fail_on'>): string {
  const { state, in_doubt, blocking, priority, seen_by } = finding;
  const why = blocking && priority === 2 && fail_on === 'auto' ? ' because Codex calls the patch incorrect' : '';
  const isSeenTold = seen_by.length > 1 || (reviewers.length > 1 && seen_by.length > 0);
  const remarks = [
    state === 'open' && !in_doubt && weightOf(finding) + why,
    stateOf(finding),
    isSeenTold && `seen by ${seen_by.join(', ')}`,
  ];
  return remarks.filter(Boolean).join(', ');
}

export function tagOf({ priority }: Finding): string {
  return `P${priority ?? '?'}`;
}

export function rangeOf(finding: Finding): string {
  const { path, line_start, line_end } = finding;
  return placeOf(finding) + (path !== null && line_end !== null && line_end !== line_start ? `-${line_end}` : '');
}

export function briefOf(finding: Finding): string {
  return `[${tagOf(finding)}] ${finding.id} ${placeOf(finding)} ${finding.title}`;
}

/** The labelled facts that qualify a verdict. Lists stop at `most` names. */
export function qualifiersOf(result: Result, now: number, most: number): [string, string][] {
  const { change, findings, source } = result;
  const amounts = { new: 0, 'still open': 0, 'in doubt': 0, 'fix edited': 0, fixed: 0 };
  const dismissed = findings.filter(({ state }) => state === 'dismissed');
  for (const finding of findings)
    if (finding.state !== 'dismissed') amounts[stateOf(finding) as keyof typeof amounts]++;
  const omitted = (change?.omitted ?? []).map(
    ({ path, reason, bytes }) =>
      `${path} (${describeReason(reason)}${bytes === null ? '' : `, ${formatBytes(bytes)}`})`,
  );
  const secrets = change?.masked ?? [];
  // A file of tests can hold dozens.
  const masked = [...Map.groupBy(secrets, ({ path }) => path)].flatMap(([path, own]) =>
    own.length > 3
      ? `${own.length} in ${path}`
      : own.map(({ line, rule }) => `${placeOf({ path, line_start: line })} (${rule})`),
  );
  const carried = result.carried ? ', carried over from another base with the same changes' : '';
  const rows: [string, string | false | undefined][] = [
    ...result.notes.map((note): [string, string] => ['Note', note]),
    ['Reused', source && `the answer of ${source.id}, ${formatAge(now - Date.parse(source.timestamp))} old${carried}`],
    [
      'Findings',
      Object.entries(amounts)
        .flatMap(([state, amount]) => (amount > 0 ? `${amount} ${state}` : []))
        .join(', '),
    ],
    ['Rules', nameSome(change?.rules ?? [], most)],
    ['Access', result.access === 'files' && 'read and search tools, no shell'],
    ['Diff only', result.diff_only && 'the reviewer could read no file beyond the diff'],
    ['Masked', masked.length > 0 && `${count(secrets.length, 'secret')}: ${nameSome(masked, most)}`],
    ['Omitted', omitted.length > 0 && `${count(omitted.length, 'file')}, not reviewed: ${nameSome(omitted, most)}`],
    ...findings.flatMap(describeEndedDismissal).slice(0, most),
    [
      'Dismissed',
      dismissed.length > 0 &&
        `${count(dismissed.length, 'finding')}: ${nameSome(
          dismissed.map(({ id }) => id),
          most,
        )}`,
    ],
  ];
  return rows.filter((row): row is [string, string] => Boolean(row[1]));
}

const whyEnded = {
  lines_changed: 'its lines have changed',
  more_severe: 'it was reported again as more severe',
  reopened: 'Codex found that an edit made the reason untrue',
};

function describeEndedDismissal({ id, ended_dismissal: ended }: Finding): [string, string][] {
  return ended ? [['Dismissal ended', `${id}, because ${whyEnded[ended.why]}. The reason was: ${ended.reason}`]] : [];
}

function formatAge(milliseconds: number): string {
  const units = [
    ['day', 86_400],
    ['hour', 3600],
    ['minute', 60],
  ] as const;
  const seconds = Math.max(0, milliseconds / 1000);
  const [unit, size] = units.find(([, length]) => seconds >= length) ?? ['second', 1];
  return count(Math.floor(seconds / size), unit);
}
