// The end of a text report: the verdict and the next step.
import type { Finding } from '../schema/finding.js';
import { awaitsReview } from '../schema/reasons.js';
import type { Result } from '../schema/result.js';
import { count, formatCost } from '../util/words.js';
import { line } from './escape.js';
import { type Style, wrap } from './prose.js';
import { blockingFindings, outcomeOf, spendOf, weightOf } from './summary.js';

/** For a pipe. Programs and agents know a report by these lines. */
export function renderPipeFooter(result: Result): string[] {
  const { mode, verdict, reason, gaps = [] } = result;
  const isGated = result.fail_on !== null || mode === 'review' || mode === 'status';
  const caveat =
    mode === 'fix' && verdict === 'pass' && !result.applied ? ' (with this patch, which is not applied)' : '';
  const outcome = verdict === 'done' ? '' : `${isGated ? 'GATE' : 'RESULT'}: ${outcomeOf(result)}${caveat}`;
  const spend = mode === 'status' ? '' : spendOf(result);
  const gap = outcome && spend ? ' '.repeat(Math.max(3, 30 - outcome.length)) : '';
  const needsMessage = verdict === 'unverified' ? reason !== 'interrupted' : mode === 'fix' || gaps.length > 0;
  const [worst] = blockingFindings(result);
  const mayDismiss = verdict === 'fail' && mode !== 'fix' && worst;
  const hint = mayDismiss ? ` If it is wrong: codex-review dismiss ${line(worst.id)} --reason WHY` : '';
  return [
    needsMessage ? line(result.message) + (reason ? ` [${reason}]` : '') : '',
    outcome + gap + spend,
    `Recommendation: ${line(result.recommendation)}${hint}`,
  ];
}

/** For a person: two lines, where the message is short enough. */
export function renderTerminalFooter(result: Result, style: Style): string[] {
  const { paint } = style;
  const tint = { pass: paint.green, done: paint.green, fail: paint.red }[result.verdict as string] ?? paint.yellow;
  const facts = [countFindings(result), describeSpend(result)].filter(Boolean).join(' · ');
  const brokeOff = result.verdict === 'unverified' && result.reason !== 'interrupted' && !awaitsReview(result.reason);
  // The message of a failure ends with its next step.
  const step = brokeOff
    ? `${line(result.message)} [${result.reason}]`
    : `${paint.bold('Next:')} ${line(describeNextStep(result))}`;
  // A command that is broken across lines cannot be pasted.
  const isCommand = !brokeOff && result.next !== null;
  return [
    wrap(`${paint.bold(tint(headlineOf(result)))}  ${facts}`.trimEnd(), style),
    isCommand ? step : wrap(step, style),
  ];
}

function headlineOf({ mode, verdict, reason, applied, running }: Result): string {
  if (reason === 'interrupted') return 'INTERRUPTED';
  if (awaitsReview(reason))
    return running?.some((run) => run.is_this_content) ? 'NOT REVIEWED YET, a review is running' : 'NOT REVIEWED YET';
  if (verdict === 'unverified') return 'NOT VERIFIED';
  if (mode !== 'fix') return verdict.toUpperCase();
  if (applied) return 'PASS, and applied';
  return `${verdict.toUpperCase()} with this patch`;
}

function countFindings({ findings, verdict, mode, nothing_reviewed }: Result): string {
  const byWeight = Map.groupBy(findings, weightOf);
  const counts = ['blocking', 'in doubt', 'advice', 'dismissed', 'fixed'].flatMap((weight) => {
    const amount = byWeight.get(weight)?.length;
    return amount ? `${amount} ${weight}` : [];
  });
  if (nothing_reviewed) return 'nothing was reviewed';
  const isClean = counts.length === 0 && ['pass', 'done'].includes(verdict) && mode !== 'consult';
  return isClean ? 'no findings' : counts.join(', ');
}

function describeSpend({ mode, reused, usage, chain = [] }: Result): string {
  if (mode === 'status') return chain.length > 0 ? `covered by ${count(chain.length, 'review')}` : '';
  if (reused) return 'from the log, at no cost';
  if (usage === null) return '';
  const tokens = count(usage.input_tokens + usage.output_tokens, 'token');
  return usage.cost_usd === null ? tokens : `${tokens}, about ${formatCost(usage.cost_usd)}`;
}

function describeNextStep(result: Result): string {
  const { mode, verdict, reason, next, recommendation, findings } = result;
  if (reason === 'interrupted') return `start the ${mode} again`;
  if (awaitsReview(reason)) return next ?? recommendation;
  if (mode === 'fix') return describeStepAfterFix(result);
  if (verdict === 'fail' && next) return describeStepAfterFail(result, next);

  const isCalledIncorrect = findings.some((finding) => isAdvice(finding) && finding.patch_incorrect);
  const isPlainPass = verdict === 'pass' && !result.nothing_reviewed && !isCalledIncorrect;
  if (!isPlainPass) return recommendation;
  return findings.some(isAdvice) ? 'ship, or take the advice first' : 'ship';
}

function describeStepAfterFail(result: Result, reviewCommand: string): string {
  const blocking = blockingFindings(result);
  const omitted = new Set(result.change?.omitted.map(({ path }) => path));
  if (blocking.every(({ path }) => omitted.has(path ?? '')))
    return 'fix or dismiss the finding, which blocks although its file is omitted';
  const fix = reviewCommand.replace(' review', ' fix');
  // With flags, the line has no room for the hint.
  if (fix !== 'codex-review fix') return fix;
  return `${fix} (or, if wrong, dismiss ${blocking.length === 1 ? blocking[0]?.id : 'ID'} --reason WHY)`;
}

function describeStepAfterFix({ applied, verdict, next }: Result): string {
  if (applied) return 'run your tests, and commit';
  if (verdict === 'pass' && next) return next;
  return next ? `${next} (for all findings)` : 'fix them yourself; nothing was applied';
}

function isAdvice(finding: Finding): boolean {
  return weightOf(finding) === 'advice';
}
