import { readFileSync } from 'node:fs';
import type { Environment } from '../schema/options.js';
import type { Forge } from './forge.js';

const credentials = /^(GITHUB_TOKEN|GH_TOKEN|GITLAB_TOKEN|CI_JOB_TOKEN|CI_REPOSITORY_URL)$/i;

/** The request that the CI's variables name, or the one with this number. It throws where one is missing. */
export async function openForge(env: Environment, given: number | undefined, signal: AbortSignal): Promise<Forge> {
  const need = (name: string): string => {
    const value = env[name]?.trim();
    if (!value) throw new Error(`${name} is not set`);
    return value;
  };
  const numbered = (found: unknown): number => {
    if (!(Number(given ?? found) > 0)) throw new Error('no variable of the CI names a pull request, so give --pr N');
    return Number(given ?? found);
  };

  if (!env.GITHUB_REPOSITORY && (env.GITLAB_TOKEN || env.CI_PROJECT_ID)) {
    const address = {
      token: need('GITLAB_TOKEN'),
      host: env.CI_API_V4_URL?.replace(/\/api\/v4\/?$/, '') || need('CI_SERVER_URL'),
      project: env.CI_MERGE_REQUEST_PROJECT_ID || need('CI_PROJECT_ID'),
      number: numbered(env.CI_MERGE_REQUEST_IID),
    };
    return (await import('./gitlab.js')).openGitlab(address, signal);
  }
  const api = env.GITHUB_API_URL || 'https://api.github.com';
  const address = {
    repository: need('GITHUB_REPOSITORY'),
    token: need('GITHUB_TOKEN'),
    api,
    graphql: env.GITHUB_GRAPHQL_URL || api.replace(/(\/v3)?\/?$/, '/graphql'),
    number: numbered(given ?? numberFromGithub(env)),
  };
  return (await import('./github.js')).openGithub(address, signal);
}

export function withoutForgeTokens(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !credentials.test(name)));
}

function numberFromGithub({ GITHUB_EVENT_PATH: file, GITHUB_REF: ref = '' }: Environment): unknown {
  const event = file ? JSON.parse(readFileSync(file, 'utf8')) : {};
  return (
    event.pull_request?.number ??
    (event.issue?.pull_request ? event.issue.number : /^refs\/pull\/(\d+)\//.exec(ref)?.[1])
  );
}
