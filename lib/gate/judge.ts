import type { Answer } from '../schema/answer.js';
import { Problem } from '../schema/reasons.js';
import {
  type Finding,
  isBlocking,
  isSevereEnough,
  placeOf,
  type Threshold,
  type Verdict,
  verdictOf,
} from '../schema/result.js';
import { count, nameSome } from '../util/words.js';

/** One call to Codex, as the gate sees it. */
export interface Attempt {
  failure: Problem | null;
  answer: Answer;
  /** The ids of the open findings that went with it. */
  earlier: string[];
  /** Set where a native reviewer never saw all of the diff. */
  unread?: Problem;
}

export interface Case {
  /** Absent where the answer comes from the log. */
  attempts?: Attempt[];
  findings: Finding[];
  threshold: Threshold | null;
  /** The only way to a PASS is to state what was read. */
  coverage: { omitted: number; wasAnyReviewed: boolean } | Problem;
  /** Paths that changed while the review ran. */
  moved?: string[];
  /** The command that asks the reviewer. */
  command: string;
}

/** The gate. In order, and the first match wins. Without a threshold, a complete run is `done`. */
export function judge({ attempts = [], findings, threshold, coverage, moved = [], command }: Case): Verdict {
  const unfinished = findUnfinished(attempts);
  if (unfinished) return verdictOf(unfinished);

  const flaw = findAnyFlaw(
    attempts,
    findings.filter(({ state }) => state === 'fixed').map(({ id }) => id),
  );
  const blocking = findings.filter((finding) => isBlocking(finding, threshold));
  if (blocking[0]) {
    const gap = flaw ?? (coverage instanceof Problem ? coverage : undefined);
    return {
      verdict: 'fail',
      reason: null,
      message: `${describeBlocking(blocking, threshold)}${gap ? ` ${gap.message}` : ''}`,
      recommendation: `Fix ${blocking[0].id} and review again before you ship because ${describe(blocking[0])}.`,
      next: command,
    };
  }

  if (flaw) return verdictOf(flaw);
  if (coverage instanceof Problem) return verdictOf(coverage);
  const open = findings.filter(({ state }) => state === 'open');
  const doubtful = open
    .filter((finding) => isSevereEnough(finding, threshold))
    .map((finding) => `${finding.id} (${placeOf(finding)})`);
  if (doubtful.length > 0)
    return verdictOf(
      Problem.solvedBy(
        command,
        'in_doubt',
        `No reviewer has said whether this content still has ${nameSome(doubtful)}.`,
      ),
    );
  if (moved.length > 0)
    return verdictOf(new Problem('content_changed', `${nameSome(moved)} changed during the review.`));

  const areOpen = `${count(open.length, 'finding')} ${open.length === 1 ? 'is' : 'are'} open${threshold && open.length > 0 ? ' as advice' : ''}`;
  const isObjected =
    open.some(({ patch_incorrect }) => patch_incorrect) || attempts.some(({ answer }) => answer.incorrect);
  return {
    verdict: threshold === null ? 'done' : 'pass',
    reason: null,
    nothing_reviewed: !coverage.wasAnyReviewed,
    message: coverage.wasAnyReviewed
      ? `${coverage.omitted > 0 ? `The change was reviewed but for ${count(coverage.omitted, 'omitted file')}` : 'The whole change was reviewed'}, and ${areOpen}.`
      : 'Nothing was reviewed, because every changed file is omitted.',
    recommendation: coverage.wasAnyReviewed
      ? recommend(open[0], isObjected, threshold !== null)
      : 'Check the omitted files yourself because no reviewer saw them.',
  };
}

/** Whether the reviewer finished and saw everything, whatever it found. Only such a run covers its change. */
export function isAnswered(attempts: Attempt[], fixed: string[]): boolean {
  return !findUnfinished(attempts) && !findAnyFlaw(attempts, fixed);
}

/** What keeps one finished answer from counting, if anything does. `fixed` holds the ids that it settled. */
export function findFlaw({ answer, earlier, unread }: Attempt, fixed: string[]): Problem | undefined {
  if (answer.form !== 'structured')
    return new Problem('no_verdict', 'Codex answered in prose, with no structured verdict.');
  if (answer.reports.some(({ priority }) => priority === null))
    return new Problem('no_verdict', 'A finding has no priority.');
  if (!answer.complete) return new Problem('no_verdict', 'Codex did not confirm that it reviewed all of the change.');
  if (answer.incorrect && answer.reports.length === 0 && earlier.every((id) => fixed.includes(id)))
    return new Problem('no_verdict', 'Codex called the patch incorrect and named no finding.');
  return unread;
}

function findUnfinished(attempts: Attempt[]): Problem | undefined {
  const failure = attempts.find((attempt) => attempt.failure)?.failure;
  if (failure) return failure;
  return attempts.some(({ answer }) => answer.form === 'empty') ? new Problem('empty_output') : undefined;
}

function findAnyFlaw(attempts: Attempt[], fixed: string[]): Problem | undefined {
  return attempts.map((attempt) => findFlaw(attempt, fixed)).find(Boolean);
}

function recommend(worst: Finding | undefined, isObjected: boolean, isGated: boolean): string {
  if (isGated && isObjected)
    return `Look into ${worst?.id ?? "Codex's answer"} before you ship because Codex calls the patch incorrect, although no finding blocks.`;
  if (worst)
    return `${isGated ? `Ship, and look into ${worst.id},` : `Look into ${worst.id}`} because ${describe(worst)}.`;
  return `${isGated ? 'Ship' : 'Carry on'} because the review completed and left no finding open.`;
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
