import type { Environment } from '../schema/options.js';

/**
 * The addresses of this CI run and of its pull request, and who opened that or else pushed. Undefined outside CI.
 * No forge has a variable for a request's author, so `codex-review ci` sets one.
 */
export function findLinks(env: Environment): { run: string; request?: string; author?: string } | undefined {
  const isPush = (env.GITHUB_EVENT_NAME ?? env.CI_PIPELINE_SOURCE) === 'push';
  const name = isPush ? (env.GITHUB_ACTOR ?? env.GITLAB_USER_LOGIN) : env.CODEX_REVIEW_AUTHOR;
  const author = name ? { author: name } : {};
  if (env.CI_JOB_URL) {
    const { CI_MERGE_REQUEST_PROJECT_URL: project = env.CI_PROJECT_URL, CI_MERGE_REQUEST_IID: number } = env;
    return { run: env.CI_JOB_URL, ...(number && { request: `${project}/-/merge_requests/${number}` }), ...author };
  }
  if (!env.GITHUB_RUN_ID || !env.GITHUB_SERVER_URL) return undefined;
  const project = `${env.GITHUB_SERVER_URL}/${env.GITHUB_REPOSITORY}`;
  const number = /^refs\/pull\/(\d+)\//.exec(env.GITHUB_REF ?? '')?.[1];
  return {
    run: `${project}/actions/runs/${env.GITHUB_RUN_ID}`,
    ...(number && { request: `${project}/pull/${number}` }),
    ...author,
  };
}
