import type { Answer } from '../schema/answer.js';
import { type Finding, isBlocking, isSevereEnough, placeOf, type Threshold } from '../schema/finding.js';
import { Problem } from '../schema/reasons.js';
import { type Verdict, verdictOf } from '../schema/result.js';
import { count, nameSome } from '../util/words.js';

/** One call to Codex, as the gate sees it. */
export interface Attempt {
  failure: Problem | null;
  answer: Answer;
  /** The ids of the open findings that the reviewer was asked about in this call. */
  earlier: string[];
  /** Set if a native reviewer never saw all of the diff. */
  unshown?: Problem;
}

/** Everything that a verdict depends on. */
export interface Case {
  /** This run's calls. Absent if the answer comes from the log. */
  attempts?: Attempt[];
  /** The most severe first. */
  findings: Finding[];
  /** Null if no gate applies. */
  threshold: Threshold | null;
  /** What was reviewed, or else why the change is not covered. There is no PASS without the former. */
  coverage: Covered | Problem;
  /** The paths that changed while the review ran. */
  moved?: string[];
  /** The command that reviews this change. */
  command: string;
}

interface Covered {
  /** The number of omitted files. */
  omitted: number;
  wasAnyReviewed: boolean;
}

/** The gate. Its checks run in order, and the first that applies decides. With no threshold, a complete run is `done`. */
export function judge(facts: Case): Verdict {
  const { attempts = [], findings, threshold, coverage, moved = [], command } = facts;
  const unfinished = findUnfinished(attempts);
  if (unfinished) return verdictOf(unfinished);

  const fixedIds = findings.filter(({ state }) => state === 'fixed').map(({ id }) => id);
  const flaw = findFirstFlaw(attempts, fixedIds);
  const blocking = findings.filter((finding) => isBlocking(finding, threshold));
  if (blocking.length > 0) return fail(blocking, facts, flaw ?? (coverage instanceof Problem ? coverage : undefined));

  if (flaw) return verdictOf(flaw);
  if (coverage instanceof Problem) return verdictOf(coverage);
  const open = findings.filter(({ state }) => state === 'open');
  // Any severe finding that is still open is in doubt, or it would have been blocking.
  const doubtful = open.filter((finding) => isSevereEnough(finding, threshold));
  if (doubtful.length > 0) return verdictOf(Problem.solvedBy(command, 'in_doubt', describeDoubt(doubtful)));
  if (moved.length > 0)
    return verdictOf(new Problem('content_changed', `${nameSome(moved)} changed during the review.`));

  const advice = open.filter(({ fix_edited }) => !fix_edited);
  return pass(advice, facts, coverage);
}

/** Whether the reviewer finished and saw everything, whatever it found. Only such a run covers its change. */
export function isAnswered(attempts: Attempt[], fixedIds: string[]): boolean {
  return !findUnfinished(attempts) && !findFirstFlaw(attempts, fixedIds);
}

/** Why a finished answer does not count as a review, if it does not. `fixedIds` are the findings that are now fixed. */
export function findFlaw({ answer, earlier, unshown }: Attempt, fixedIds: string[]): Problem | undefined {
  if (answer.form !== 'structured')
    return new Problem('no_verdict', 'Codex answered in prose, with no structured verdict.');
  if (answer.reports.some(({ priority }) => priority === null))
    return new Problem('no_verdict', 'A finding has no priority.');
  if (!answer.complete) return new Problem('no_verdict', 'Codex did not confirm that it reviewed all of the change.');

  const fixed = new Set(fixedIds);
  const hasOpenFinding =
    answer.reports.length > 0 ||
    earlier.some((id) => !fixed.has(id)) ||
    answer.judgements.some(({ state }) => state === 'reopened');
  if (answer.incorrect && !hasOpenFinding)
    return new Problem('no_verdict', 'Codex called the patch incorrect and named no finding.');
  return unshown;
}

function findUnfinished(attempts: Attempt[]): Problem | undefined {
  const failure = attempts.find((attempt) => attempt.failure)?.failure;
  if (failure) return failure;
  return attempts.some(({ answer }) => answer.form === 'empty') ? new Problem('empty_output') : undefined;
}

function findFirstFlaw(attempts: Attempt[], fixedIds: string[]): Problem | undefined {
  return attempts.map((attempt) => findFlaw(attempt, fixedIds)).find(Boolean);
}

// `alsoWrong` is a second reason why there is no PASS, which the user will meet after fixing the findings.
function fail(blocking: Finding[], { threshold, command }: Case, alsoWrong: Problem | undefined): Verdict {
  const worst = blocking[0] as Finding;
  const message = describeBlocking(blocking, threshold);
  return {
    verdict: 'fail',
    reason: null,
    message: alsoWrong ? `${message} ${alsoWrong.message}` : message,
    recommendation: `Fix ${worst.id} and review again before you ship because ${describeWorst(worst)}.`,
    next: command,
  };
}

function pass(advice: Finding[], { attempts = [], threshold }: Case, { omitted, wasAnyReviewed }: Covered): Verdict {
  const isGated = threshold !== null;
  const verdict = isGated ? 'pass' : 'done';
  if (!wasAnyReviewed) {
    return {
      verdict,
      reason: null,
      nothing_reviewed: true,
      message: 'Nothing was reviewed, because every changed file is omitted.',
      recommendation: 'Check the omitted files yourself because no reviewer saw them.',
    };
  }

  const reviewed =
    omitted > 0 ? `The change was reviewed but for ${count(omitted, 'omitted file')}` : 'The whole change was reviewed';
  const open = `${count(advice.length, 'finding')} ${advice.length === 1 ? 'is' : 'are'} open`;
  const isCalledIncorrect =
    advice.some(({ patch_incorrect }) => patch_incorrect) || attempts.some(({ answer }) => answer.incorrect);
  return {
    verdict,
    reason: null,
    message: `${reviewed}, and ${open}${isGated && advice.length > 0 ? ' as advice' : ''}.`,
    recommendation: recommend(advice[0], isCalledIncorrect, isGated),
  };
}

function recommend(worst: Finding | undefined, isCalledIncorrect: boolean, isGated: boolean): string {
  if (isGated && isCalledIncorrect)
    return `Look into ${worst?.id ?? "Codex's answer"} before you ship because Codex calls the patch incorrect, although no finding blocks.`;
  if (!worst) return `${isGated ? 'Ship' : 'Carry on'} because the review completed and left no finding open.`;
  const action = isGated ? `Ship, and look into ${worst.id},` : `Look into ${worst.id}`;
  return `${action} because ${describeWorst(worst)}.`;
}

function describeDoubt(findings: Finding[]): string {
  const names = nameSome(findings.map((finding) => `${finding.id} (${placeOf(finding)})`));
  return findings.every(({ fix_edited }) => fix_edited)
    ? `No reviewer has checked the edited fix for ${names}.`
    : `No reviewer has said whether this content still has ${names}.`;
}

function describeWorst(finding: Finding): string {
  return `the most severe open finding is P${finding.priority ?? '?'} "${finding.title}" (${placeOf(finding)})`;
}

function describeBlocking(blocking: Finding[], threshold: Threshold | null): string {
  const isOpen = `${blocking.length === 1 ? 'is' : 'are'} open`;
  if (threshold === 'auto' && blocking.some(({ priority }) => priority === 2))
    return `${count(blocking.length, 'blocking finding')} ${isOpen}. A P2 blocks where Codex calls the patch incorrect.`;
  return `${count(blocking.length, 'finding')} at ${threshold === 'auto' ? 'P1' : threshold} or above ${isOpen}.`;
}
