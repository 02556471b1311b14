import type { Environment } from '../schema/options.js';

/** The addresses of this CI run and of its pull request. Undefined outside CI. */
export function findLinks(env: Environment): { run: string; request?: string } | undefined {
  if (env.CI_JOB_URL) {
    const { CI_MERGE_REQUEST_PROJECT_URL: project = env.CI_PROJECT_URL, CI_MERGE_REQUEST_IID: number } = env;
    return { run: env.CI_JOB_URL, ...(number && { request: `${project}/-/merge_requests/${number}` }) };
  }
  if (!env.GITHUB_RUN_ID || !env.GITHUB_SERVER_URL) return undefined;
  const project = `${env.GITHUB_SERVER_URL}/${env.GITHUB_REPOSITORY}`;
  const number = /^refs\/pull\/(\d+)\//.exec(env.GITHUB_REF ?? '')?.[1];
  return {
    run: `${project}/actions/runs/${env.GITHUB_RUN_ID}`,
    ...(number && { request: `${project}/pull/${number}` }),
  };
}
