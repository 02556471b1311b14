import { readGithubEvent } from '../forges/event.js';
import type { User } from '../forges/forge.js';
import { findRequestNumber } from '../forges/locate.js';
import type { Environment } from '../schema/options.js';

/** What started the job, in the same terms for both forges. */
export interface Trigger {
  defaultBranch: string | undefined;
  /** The number of the request that it is about. */
  request: number | undefined;
  /** The commit that the job belongs to. */
  head: string | undefined;
  /** Where a merge group or a push to the default branch starts. All zeros for a first push. */
  base: string | undefined;
  /** Someone started the job by hand on the default branch, to close the gaps since the last release. */
  isCatchUp: boolean;
  /** The release whose gaps it closes, if that is tagged already. */
  tag: string | undefined;
  /** The branch that a merge group goes into. */
  queueTarget: string | undefined;
  /** Set if a comment or a review started the job. */
  commenter: User | undefined;
  /** GitHub runs these jobs from the request's own workflow file, so they must not be given the secrets. */
  isFromReview: boolean;
}

export function readTrigger(env: Environment): Trigger {
  const event = readGithubEvent(env);
  const name = env.GITHUB_EVENT_NAME ?? env.CI_PIPELINE_SOURCE ?? '';
  const defaultBranch = event.repository?.default_branch ?? env.CI_DEFAULT_BRANCH;
  const branch = env.CI_COMMIT_BRANCH ?? env.GITHUB_REF?.replace('refs/heads/', '');
  const isDefaultPush = name === 'push' && branch === defaultBranch;
  const isFromReview = name.startsWith('pull_request_review');
  const isCatchUp = ['workflow_dispatch', 'web'].includes(name) && branch === defaultBranch;
  const { sender, merge_group: group } = event;
  return {
    defaultBranch,
    request: findRequestNumber(env),
    head:
      event.pull_request?.head?.sha ??
      group?.head_sha ??
      (env.CI_MERGE_REQUEST_SOURCE_BRANCH_SHA || (isDefaultPush ? env.GITHUB_SHA : undefined)),
    base: group?.base_sha ?? (isDefaultPush ? (event.before ?? env.CI_COMMIT_BEFORE_SHA) : undefined),
    isCatchUp,
    tag: (isCatchUp && (event.inputs?.tag ?? env.CODEX_REVIEW_TAG)?.trim()) || undefined,
    queueTarget: group && (group.base_ref?.replace('refs/heads/', '') ?? defaultBranch),
    commenter: sender && (isFromReview || name === 'issue_comment') ? { id: sender.id, name: sender.login } : undefined,
    isFromReview,
  };
}
