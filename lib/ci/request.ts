// The job for a pull request or merge request. Whichever event started it, it brings the whole request up to date.
import { basename } from 'node:path';
import type { RequestState } from '../forges/forge.js';
import { findSummary } from '../forges/ledger.js';
import { openForge, openGithubRepository, withoutForgeTokens } from '../forges/locate.js';
import { mainRemote } from '../git/repository.js';
import { type Discussion, readDiscussion } from '../publish/discussion.js';
import { explain } from '../publish/explain.js';
import { identifyJob, publish } from '../publish/publish.js';
import { answerQuestions } from '../publish/questions.js';
import { judgeRequest } from '../publish/review.js';
import { openCheckout } from '../run/checkout.js';
import { buildFailure } from '../run/result.js';
import type { Environment, ReviewOptions } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { type Result, verdictOf } from '../schema/result.js';
import { checkName, reportOn, setStatus, underWay } from './commit-status.js';
import { fetchBranches, fetchCommit, fetchEarlierCommits } from './fetch.js';
import { findGoAhead, type GoAhead } from './go-ahead.js';
import { type Job, passIfEmpty, receiveRecords, reviewOptionsOf, runMode, sendRecords, withToken } from './job.js';

interface Outcome {
  result: Result;
  remarks: string[];
  warnings: string[];
}

export async function judgePullRequest(given: Job, pr: number): Promise<Result> {
  const { discussion, goAhead } = await readRequest(given, pr);
  const { request } = discussion;
  if (!request.isOpen) throw new Problem('nothing_to_do', 'The request is closed.');
  if (await handOver(given, discussion)) throw new Problem('nothing_to_do', 'A run on the default branch takes over.');

  const context = { ...given.context, env: describeRequest(given.context.env, request) };
  const job = { ...given, context };
  const { options, trigger } = job;
  // A commit status can go to the newest commit. A job's own result belongs to the commit that it was started for.
  const head = options.commitStatus
    ? request.head
    : (options.head ?? trigger.head ?? context.env.CI_COMMIT_SHA ?? request.head);

  const { result, remarks, warnings } = await judge(job, discussion, goAhead, head).catch(
    (error): Outcome => ({ result: buildFailure(context, error), remarks: [], warnings: [] }),
  );
  if (result.reason === 'nothing_to_do') return result;
  const live = { head, focus: options.focus, warnings, remarks, goAheadAt: goAhead.at };
  const published = await publish(result, context, { pr, check: checkName(job) }, live);
  await setStatus(job, head, request.target, reportOn(result));
  return published;
}

// The comments may have a FAIL that the records have lost, so there is no verdict without them.
async function readRequest(job: Job, pr: number): Promise<{ discussion: Discussion; goAhead: GoAhead }> {
  const { context, options } = job;
  try {
    const forge = await openForge(context, pr);
    const discussion = await readDiscussion(forge);
    const summary = findSummary(discussion.summaries, identifyJob(context.env, checkName(job), options.focus));
    return { discussion, goAhead: await findGoAhead(job, forge, discussion, summary?.ledger) };
  } catch (error) {
    throw new Problem('forge_failed', explain('The request was not read', error, context));
  }
}

// A reply in a thread starts a job that has no secrets. It can start the same workflow on the default branch, though.
async function handOver({ context, options, trigger }: Job, { request, commands }: Discussion): Promise<boolean> {
  const { CODEX_API_KEY: key, GITHUB_WORKFLOW_REF: workflow } = context.env;
  const { isFromReview, defaultBranch, commenter } = trigger;
  if (!isFromReview || !options.commitStatus || key || !workflow || !defaultBranch) return false;
  if (!commands.some(({ comment }) => comment.author.name === commenter?.name))
    throw new Problem('nothing_to_do', 'This comment has no command that counts.');
  try {
    const { startWorkflow } = await import('../forges/github-repository.js');
    const file = basename(workflow.replace(/@.*/, ''));
    await startWorkflow(await openGithubRepository(context), file, defaultBranch, request.number);
    return true;
  } catch (error) {
    // A dismissal needs no key, so this job may still do all that is asked.
    context.notes.add(explain('The workflow was not started on the default branch', error, context));
    return false;
  }
}

// A job that a comment starts has the variables of the default branch. The records must name the request.
function describeRequest(env: Environment, { number, branch, headRef, target }: RequestState): Environment {
  if (!env.GITHUB_REPOSITORY) return env;
  return { ...env, GITHUB_REF: headRef, GITHUB_HEAD_REF: branch ?? `pull/${number}`, GITHUB_BASE_REF: target };
}

async function judge(job: Job, discussion: Discussion, { refusal }: GoAhead, head: string): Promise<Outcome> {
  const { context, options, trigger } = job;
  const { request } = discussion;
  const { repository, project } = await openCheckout(withToken(context));
  await fetchBranches(repository, [trigger.defaultBranch, request.target]);
  await fetchCommit(repository, head, request.headRef);
  await receiveRecords(job);
  await fetchEarlierCommits(repository, project, context.env.GITHUB_HEAD_REF ?? request.branch ?? null);

  const target = `refs/remotes/${mainRemote(repository)}/${request.target}`;
  const base = options.commitStatus ? target : (options.base ?? target);
  const review = async (asked: ReviewOptions): Promise<Result> => {
    if (refusal) {
      const trial = await runMode(job, { ...asked, dryRun: true });
      if (trial.reason !== 'dry_run') return trial;
      if (!trial.reused) return { ...trial, ...verdictOf(refusal), preview: undefined, usage: null };
    }
    await setStatus(job, head, request.target, underWay);
    return runMode(job, asked);
  };
  const asked = { ...reviewOptionsOf(options), head, base };
  const withoutTokens = { ...context, env: withoutForgeTokens(context.env) };
  const { result, remarks } = await judgeRequest(withoutTokens, asked, discussion, review);

  const warnings = await answerQuestions(context, { ...asked, pr: request.number }, discussion);
  if (result.verdict !== 'skipped') warnings.push(...(await sendRecords(job)));
  const notes = [...new Set([...context.notes, ...result.notes])];
  return { result: { ...(base === target ? passIfEmpty(result) : result), notes }, remarks, warnings };
}
