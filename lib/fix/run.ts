import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { isSettled } from '../gate/assess.js';
import { resolveFindingId } from '../log/ids.js';
import { type Known, readKnown } from '../review/known.js';
import { createRequest, type Review } from '../review/request.js';
import { checkSigningKey } from '../review/trust.js';
import { refuseUnderCodex } from '../reviewer/choices.js';
import type { Context } from '../run/context.js';
import { appendRecord } from '../run/record.js';
import { checkOutput, saveReport } from '../run/report-file.js';
import { buildFailure, buildResult, explainError } from '../run/result.js';
import { openTarget, reviewCommand } from '../run/target.js';
import { type Finding, isBlocking } from '../schema/finding.js';
import { defaultTimeout, type FixOptions } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { isPassOrFail, type Result, type Verdict, verdictOf } from '../schema/result.js';
import { checkWritable } from '../state/project.js';
import { isOwnReport } from '../state/reports.js';
import { stateHome } from '../util/files.js';
import { messageOf } from '../util/words.js';
import { writeToCheckout } from './apply.js';
import { getReviewedPatch, type Job } from './attempts.js';
import { exactBytesOf } from './patch.js';
import { appliedVerdict, judgeAttempt } from './verdict.js';

// Two tries, each with its review. In CI no agent host is waiting, so each gets the usual time.
const mostCalls = 4;

/** `fix`, from top to bottom: choose the findings, get a reviewed patch, and hand it over. */
export async function runFix(
  context: Context,
  { finding = [], apply, output, ...options }: FixOptions,
): Promise<Result> {
  refuseUnderCodex(context.env, options);
  const outputFile = output === undefined ? undefined : checkPatchFile(context, output);
  const target = await openTarget(context, options);
  context.setDeadline(options.timeout ?? target.config.timeout ?? (context.env.CI ? mostCalls : 1) * defaultTimeout);
  if (apply && target.change.tip.commit !== (target.repository.head?.commit ?? null))
    throw new Problem(
      'usage',
      '--apply writes to the working tree, which is not at that commit.',
      'Check it out, or use --output.',
    );
  checkSigningKey(context, target.config);
  const review = { context, target, request: await createRequest(context, target, { ...options, engine: 'inline' }) };
  Object.assign(context.facts, { fail_on: review.request.threshold, applied: false });

  const known = await readKnown(review);
  const named = [finding].flat();
  const wanted = named.length > 0 ? findNamed(known, named) : findBlocking(review, known);
  checkWritable(target.project, target.change.tip.branch);
  const job = { review, known, wanted, areNamed: named.length > 0 };
  const result = await deliverPatch(job, apply === true, outputFile).catch((error) => buildFailure(context, error));
  return recordCost(review, result);
}

async function deliverPatch(job: Job, shouldApply: boolean, outputFile: string | undefined): Promise<Result> {
  const { context, target } = job.review;
  const attempt = await getReviewedPatch(job);
  const { patch, reviewed, explanation } = attempt;
  let verdict: Verdict = judgeAttempt(job, attempt);
  if (shouldApply && verdict.verdict === 'pass') {
    try {
      await writeToCheckout(target, patch);
      verdict = appliedVerdict(attempt);
      context.facts.applied = true;
    } catch (error) {
      verdict = verdictOf(explainError(error, context));
    }
  }
  if (context.facts.applied && target.change.source !== 'worktree')
    context.notes.add('The verdict is about the index or the commit, so stage or commit the patch to have it there.');
  if (outputFile) {
    saveReport(outputFile, await exactBytesOf(target, patch), context, patch.hasMasks ? 0o600 : undefined);
    context.notes.add(`The patch is in ${outputFile}.`);
  }

  const { change, engine, reviewers, incremental, access, diff_only, model, notes } = reviewed;
  const findings = [...reviewed.findings, ...listFixedEarlier(job, reviewed)];
  if (patch.hasMasks)
    notes.push('Secrets are masked in the patch as it is shown. --apply and --output keep them as they are.');
  return buildResult(context, verdict, {
    ...{ change, findings, engine, reviewers, incremental, access, diff_only, model },
    notes: notes.filter((note) => !context.notes.has(note)),
    output: [explanation, reviewed.output && `Review of the patch: ${reviewed.output}`].filter(Boolean).join('\n\n'),
    reused: reviewed.reused && !context.facts.usage?.input_tokens,
    patch: patch.shown,
    patch_fixes: attempt.left.length === 0 && isPassOrFail(reviewed),
  });
}

// A review lists only what it saw fixed itself, and not what an earlier review of the same patch did.
function listFixedEarlier({ wanted }: Job, reviewed: Result): Finding[] {
  if (!isPassOrFail(reviewed)) return [];
  const gone = wanted.filter(({ id }) => !reviewed.findings.some((finding) => finding.id === id));
  return gone.map((finding) => ({ ...finding, state: 'fixed' }));
}

// It is easy to take --output for the file that is to be fixed.
function checkPatchFile({ env, cwd }: Context, output: string): string {
  const file = checkOutput(resolve(cwd, output));
  const stats = statSync(file, { throwIfNoEntry: false });
  const hasContent = stats?.isFile() && stats.size > 0;
  if (hasContent && !isOwnReport(stateHome(env, cwd), file))
    throw new Problem(
      'usage',
      `--output would overwrite ${file}, which codex-review did not write.`,
      'Name a new file.',
    );
  return file;
}

function findBlocking({ target, request }: Review, { assessment }: Known): Finding[] {
  const blocking = assessment.findings.filter((finding) => isBlocking(finding, request.threshold));
  if (blocking.length > 0) return blocking;
  if (!isSettled(assessment))
    throw Problem.solvedBy(
      reviewCommand(target),
      'not_covered',
      'This content needs a review before there is anything to fix.',
    );
  const advice = assessment.findings.find(({ state }) => state === 'open');
  const next = advice
    ? `To fix one that is only advice, name it: \`codex-review fix ${advice.id}\`.`
    : 'There is nothing to fix.';
  throw new Problem('nothing_to_do', 'No blocking finding is open.', next);
}

function findNamed({ log, assessment }: Known, named: string[]): Finding[] {
  return [...new Set(named.map((given) => resolveFindingId(log, given)))].map((id) => {
    const finding = assessment.findings.find((candidate) => candidate.id === id && candidate.state === 'open');
    if (finding) return finding;
    const next =
      "`codex-review findings` lists those that are. For a challenge's advice, run `challenge --gate` first.";
    throw new Problem('usage', `${id} is not an open finding of this content's reviews.`, next);
  });
}

// The log gets only what the run cost. A verdict there could be taken for one on the user's own content.
async function recordCost({ context, target }: Review, result: Result): Promise<Result> {
  if (!result.usage?.input_tokens) return result;
  const verdict: Verdict = {
    verdict: 'done',
    reason: null,
    message: result.message,
    recommendation: 'Run `codex-review status` because this record is no verdict on your content.',
  };
  const fields = { change: null, fail_on: null, output: '', model: result.model, applied: result.applied };
  try {
    await appendRecord(context, target, buildResult(context, verdict, fields));
    return result;
  } catch (error) {
    return { ...result, notes: [...result.notes, `This run's cost is not in the log: ${messageOf(error)}`] };
  }
}
