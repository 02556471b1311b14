import type { Answer } from '../schema/answer.js';
import { Problem } from '../schema/reasons.js';
import { type Finding, isBlocking, placeOf, type Threshold, type Verdict, verdictOf } from '../schema/result.js';
import { count, nameSome } from '../util/words.js';

/** One call to Codex, as the gate sees it. */
export interface Attempt {
  failure: Problem | null;
  answer: Answer;
  /** The ids of the earlier findings that went with it. */
  earlier: string[];
  /** Set where a native reviewer never saw all of the diff. */
  unread?: Problem;
}

export interface Evidence {
  /** Empty where the answer comes from the log. */
  attempts: Attempt[];
  findings: Finding[];
  threshold: Threshold | null;
  /** `shown` is the only way to a PASS, and the caller must state it. */
  coverage: 'shown' | Problem;
  /** Paths that changed while the review ran. */
  moved: string[];
  /** How many of the changed files the reviewer was not shown, and whether that is all of them. */
  omitted?: { count: number; isAll: boolean };
}

/** The gate. In order, and the first match wins. Without a threshold, a complete run is `done`. */
export function judge(evidence: Evidence): Verdict {
  const { attempts, findings, threshold, moved } = evidence;
  const unfinished = findUnfinished(attempts);
  if (unfinished) return verdictOf(unfinished);

  const blocking = findings.filter((finding) => isBlocking(finding, threshold));
  if (blocking[0]) {
    const stale = evidence.coverage === 'shown' ? '' : ` ${evidence.coverage.message}`;
    return {
      verdict: 'fail',
      reason: null,
      message: `${describeBlocking(blocking, threshold)}${stale}`,
      recommendation: `Fix ${blocking[0].id} and review again before you ship because ${describe(blocking[0])}.`,
    };
  }

  const doubt =
    findDoubt(evidence) ??
    (moved.length > 0 && new Problem('content_changed', `${nameSome(moved)} changed during the review.`));
  if (doubt) return verdictOf(doubt);

  const open = findings.filter(({ state }) => state === 'open');
  const objection = open.find((finding) => finding.patch_incorrect);
  const action = threshold === null ? `Look into ${open[0]?.id}` : `Ship, and look into ${open[0]?.id},`;
  return {
    verdict: threshold === null ? 'done' : 'pass',
    reason: null,
    message: `${describeCoverage(evidence)}, and ${count(open.length, 'finding')} ${open.length === 1 ? 'is' : 'are'} open${threshold && open.length > 0 ? ' as advice' : ''}.`,
    recommendation: objection
      ? `Look into ${objection.id} before you ship because Codex calls the patch incorrect, although no finding blocks.`
      : open[0]
        ? `${action} because ${describe(open[0])}.`
        : evidence.omitted?.isAll
          ? 'Check the omitted files yourself because no reviewer saw them.'
          : `${threshold === null ? 'Carry on' : 'Ship'} because the review completed and left no finding open.`,
  };
}

/** Whether the reviewer finished and saw everything, whatever it found. Only such a run covers its change. */
export function isAnswered(evidence: Pick<Evidence, 'attempts' | 'coverage' | 'findings'>): boolean {
  return !findUnfinished(evidence.attempts) && !findDoubt(evidence);
}

/** What keeps one finished answer from counting, if anything does. */
export function findFlaw(
  { answer, earlier, unread }: Attempt,
  findings: Pick<Finding, 'id' | 'state'>[],
): Problem | undefined {
  if (answer.form !== 'structured')
    return new Problem('no_verdict', 'Codex answered in prose, with no structured verdict.');
  if (answer.reports.some(({ priority }) => priority === null))
    return new Problem('no_verdict', 'A finding has no priority.');
  if (!answer.complete) return new Problem('no_verdict', 'Codex did not confirm that it reviewed all of the change.');
  const isFixed = (id: string): boolean => findings.some((finding) => finding.id === id && finding.state === 'fixed');
  if (answer.incorrect && answer.reports.length === 0 && earlier.every(isFixed)) {
    return new Problem('no_verdict', 'Codex called the patch incorrect and named no finding.');
  }
  return unread;
}

function findUnfinished(attempts: Attempt[]): Problem | undefined {
  const failure = attempts.find((attempt) => attempt.failure)?.failure;
  if (failure) return failure;
  return attempts.some(({ answer }) => answer.form === 'empty') ? new Problem('empty_output') : undefined;
}

function findDoubt({
  attempts,
  coverage,
  findings,
}: Pick<Evidence, 'attempts' | 'coverage' | 'findings'>): Problem | undefined {
  const flaw = attempts.map((attempt) => findFlaw(attempt, findings)).find(Boolean);
  return flaw ?? (coverage === 'shown' ? undefined : coverage);
}

function describe(finding: Finding): string {
  return `the most severe open finding is P${finding.priority} "${finding.title}" (${placeOf(finding)})`;
}

function describeBlocking(blocking: Finding[], threshold: Threshold | null): string {
  const isOpen = `${blocking.length === 1 ? 'is' : 'are'} open`;
  if (threshold === 'auto' && blocking.some(({ priority }) => priority === 2))
    return `${count(blocking.length, 'blocking finding')} ${isOpen}. A P2 blocks where Codex calls the patch incorrect.`;
  return `${count(blocking.length, 'finding')} at ${threshold === 'auto' ? 'P1' : threshold} or above ${isOpen}.`;
}

function describeCoverage({ omitted }: Evidence): string {
  if (omitted?.isAll) return 'Nothing was reviewed, because every changed file is omitted';
  return omitted?.count
    ? `The change was reviewed but for ${count(omitted.count, 'omitted file')}`
    : 'The whole change was reviewed';
}
