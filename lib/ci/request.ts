// The job for a pull request or merge request. Whichever event started it, it brings the whole request up to date.
import { basename } from 'node:path';
import { hasSigners } from '../config/config.js';
import type { RequestState } from '../forges/forge.js';
import { openForge, openGithubRepository, withoutForgeTokens } from '../forges/locate.js';
import { mainRemote } from '../git/repository.js';
import { type Discussion, readDiscussion } from '../publish/discussion.js';
import { explain } from '../publish/explain.js';
import { publish } from '../publish/publish.js';
import { replyToCommands } from '../publish/replies.js';
import { judgeRequest } from '../publish/review.js';
import { openCheckout } from '../run/checkout.js';
import { loadConfig } from '../run/config.js';
import { buildFailure } from '../run/result.js';
import type { Environment, ReviewOptions } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { type Result, verdictOf } from '../schema/result.js';
import { checkName, reportOn, setStatus, underWay } from './commit-status.js';
import { fetchBranches, fetchCommit, fetchEarlierCommits } from './fetch.js';
import { findRefusal } from './go-ahead.js';
import { type Job, passIfEmpty, receiveRecords, reviewOptionsOf, runMode, sendRecords, withToken } from './job.js';

interface Outcome {
  result: Result;
  remarks: string[];
  warnings: string[];
}

export async function judgePullRequest(started: Job, pr: number): Promise<Result> {
  // The comments may have a FAIL that the records have lost, so there is no verdict without them.
  const failClosed = (error: unknown): never => {
    throw new Problem('forge_failed', explain('The request was not read', error, started.context));
  };
  const forge = await openForge(started.context, pr).catch(failClosed);
  const request = await forge.readState().catch(failClosed);
  if (!request.isOpen) throw new Problem('nothing_to_do', 'The request is closed.');
  const discussion = await readDiscussion(forge, request).catch(async (error) => {
    await setStatus(started, request.head, request.target, {
      state: 'error',
      description: 'The comments were not read',
    });
    return failClosed(error);
  });
  if (await handOver(started, discussion))
    throw new Problem('nothing_to_do', 'A run on the default branch takes over.');

  const job = bindToRequest(started, request);
  const { context, options } = job;
  const head = chooseHead(job, request);
  const refusal = await findRefusal(job, forge, discussion).catch(failClosed);
  const { result, remarks, warnings } = await judge(job, discussion, refusal, head).catch(
    (error): Outcome => ({ result: buildFailure(context, error), remarks: [], warnings: [] }),
  );
  if (result.reason === 'nothing_to_do') return result;

  const live = { head, focus: options.focus, warnings, remarks };
  const published = await publish(result, context, { pr, check: checkName(job) }, live);
  await setStatus(job, head, request.target, reportOn(published));
  return replyToCommands(
    published,
    context,
    { ...reviewOptionsOf(options), base: options.commitStatus ? undefined : options.base, head, pr },
    discussion,
  );
}

// A commit status can go to the newest commit. A job's own result belongs to the commit that it was started for.
function chooseHead({ context, options, trigger }: Job, request: RequestState): string {
  const startedFor = options.head ?? trigger.head ?? context.env.CI_COMMIT_SHA;
  return options.commitStatus || startedFor === undefined ? request.head : startedFor;
}

// A reply in a thread starts a job that has no secrets. It can start the same workflow on the default branch, though.
async function handOver({ context, options, trigger }: Job, { request, commanders }: Discussion): Promise<boolean> {
  const { CODEX_API_KEY: key, GITHUB_WORKFLOW_REF: workflow } = context.env;
  const { isFromReview, defaultBranch, commenter } = trigger;
  if (!isFromReview || !options.commitStatus || key || !workflow || !defaultBranch) return false;
  if (!commanders.has(commenter?.name ?? ''))
    throw new Problem('nothing_to_do', 'This comment has no command that counts.');
  try {
    const { startWorkflow } = await import('../forges/github-repository.js');
    const file = basename(workflow.replace(/@.*/, ''));
    await startWorkflow(await openGithubRepository(context), file, defaultBranch, request.number);
    return true;
  } catch (error) {
    const message = explain('The workflow was not started on the default branch', error, context);
    // This job could record a dismissal, but not sign it. The request would turn green, and its release would fail.
    const { config } = await loadConfig(await openCheckout(context), context.env);
    if (hasSigners(config) && !context.env.CODEX_REVIEW_SIGNING_KEY)
      throw new Problem('forge_failed', message, 'Comment `/codex-review review` in the conversation.');
    context.notes.add(message);
    return false;
  }
}

// A job that a comment starts has the variables of the default branch. The records must name the request.
function bindToRequest(job: Job, { number, branch, headRef, target, author }: RequestState): Job {
  const env: Environment = { ...job.context.env, CODEX_REVIEW_AUTHOR: author.name };
  if (env.GITHUB_REPOSITORY)
    Object.assign(env, { GITHUB_REF: headRef, GITHUB_HEAD_REF: branch ?? `pull/${number}`, GITHUB_BASE_REF: target });
  return { ...job, context: { ...job.context, env } };
}

async function judge(job: Job, discussion: Discussion, refusal: Problem | undefined, head: string): Promise<Outcome> {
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
  const { result, remarks, hasNewDismissals } = await judgeRequest(withoutTokens, asked, discussion, review);

  const warnings = result.verdict === 'skipped' && !hasNewDismissals ? [] : await sendRecords(job);
  const notes = [...new Set([...context.notes, ...result.notes])];
  return { result: { ...(base === target ? passIfEmpty(result) : result), notes }, remarks, warnings };
}
