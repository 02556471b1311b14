// The verdict of `fix` is the gate's verdict on the patched content, in words that say so.
import { reviewCommand } from '../run/target.js';
import type { Finding } from '../schema/finding.js';
import { awaitsReview, Problem } from '../schema/reasons.js';
import { type Verdict, verdictOf } from '../schema/result.js';
import { count, nameSome } from '../util/words.js';
import type { Attempt, Job } from './attempts.js';

export function judgeAttempt({ review, wanted, areNamed }: Job, { reviewed, left }: Attempt): Verdict {
  const command = [reviewCommand(review.target, 'fix'), ...(areNamed ? wanted.map(({ id }) => id) : [])].join(' ');
  const { verdict, reason, message, recommendation } = reviewed;
  if (awaitsReview(reason))
    return verdictOf(
      Problem.solvedBy(command, 'no_verdict', 'The reviewer did not say whether the patch fixes every finding.'),
    );
  if (reason === 'no_changes')
    return verdictOf(new Problem('no_patch', 'The patch takes back the whole change, so nothing is left to review.'));
  if (verdict === 'pass' && left.length > 0)
    return verdictOf(new Problem('no_patch', `The reviewer does not call ${nameAll(left)} fixed by the patch.`));
  if (verdict === 'pass') {
    return {
      verdict,
      reason,
      message: 'The patch passed its review. It is not applied yet.',
      recommendation: `Read the patch and run \`${command} --apply\` because your own files do not have it yet.`,
      next: `${command} --apply`,
    };
  }
  if (verdict !== 'fail')
    return { verdict, reason, message: `The patch has no verdict. ${message}`, recommendation, next: null };

  const blocking = nameAll(reviewed.findings.filter((finding) => finding.blocking));
  if (left.length > 0) {
    return {
      verdict,
      reason,
      message: `The patch did not pass its review, and was not applied. With it, these block: ${blocking}.`,
      recommendation: 'Fix the findings yourself because no patch from Codex passed.',
      next: null,
    };
  }
  const fixAll = reviewCommand(review.target, 'fix');
  return {
    verdict,
    reason,
    message: `The patch fixes ${nameAll(wanted)}, but was not applied, because others still block: ${blocking}.`,
    recommendation: `Run \`${fixAll}\` for all of them, or take this patch with --output, because only a patch that passes is applied.`,
    next: fixAll,
  };
}

export function appliedVerdict({ patch }: Attempt): Verdict {
  return {
    verdict: 'pass',
    reason: null,
    message: `The patch passed its review, and was applied to ${count(patch.entries.length, 'file')}.`,
    recommendation: 'Run your tests and commit because the patch is only in your working tree.',
    next: null,
  };
}

function nameAll(findings: Finding[]): string {
  return nameSome(findings.map(({ id }) => id));
}
