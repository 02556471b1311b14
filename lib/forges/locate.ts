// Finds the forge and the request from the CI's variables.
import type { Caller, Environment } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { readGithubEvent } from './event.js';
import type { Forge } from './forge.js';
import type { Github } from './github-repository.js';

const credentials = /^(GITHUB_TOKEN|GH_TOKEN|GITLAB_TOKEN|CI_JOB_TOKEN|CI_REPOSITORY_URL)$/i;

export function isGitlab(env: Environment): boolean {
  return !env.GITHUB_REPOSITORY && Boolean(env.GITLAB_TOKEN || env.CI_PROJECT_ID);
}

export function findToken(env: Environment): string | undefined {
  const tokens = isGitlab(env) ? [env.GITLAB_TOKEN] : [env.GITHUB_TOKEN, env.GH_TOKEN];
  return tokens.map((token) => token?.trim()).find(Boolean);
}

export function findRequestNumber(env: Environment): number | undefined {
  if (isGitlab(env)) return Number(env.CI_MERGE_REQUEST_IID) || undefined;
  const { pull_request, issue, inputs } = readGithubEvent(env);
  const inRef = /^refs\/pull\/(\d+)\//.exec(env.GITHUB_REF ?? '')?.[1];
  const text = String(
    pull_request?.number ?? (issue?.pull_request ? issue.number : (inputs?.pr ?? inRef)) ?? '',
  ).trim();
  if (!/^(#?\d+)?$/.test(text)) throw new Problem('usage', `The input pr is "${text}", and not a number.`, '');
  return Number(text.replace('#', '')) || undefined;
}

/** The request with this number, or else the one that the variables name. It throws where one of them is missing. */
export async function openForge(caller: Caller, given: number | undefined): Promise<Forge> {
  const { env = process.env, signal } = caller;
  const findNumber = (): number => {
    const number = given ?? findRequestNumber(env);
    if (number === undefined) throw new Error('no variable of the CI names a pull request, so give --pr N');
    return number;
  };
  if (!isGitlab(env)) {
    const github = await openGithubRepository(caller);
    return (await import('./github.js')).openGithub(github, findNumber());
  }
  const address = {
    token: need(env, 'GITLAB_TOKEN'),
    host: env.CI_API_V4_URL?.replace(/\/api\/v4\/?$/, '') || need(env, 'CI_SERVER_URL'),
    project: env.CI_MERGE_REQUEST_PROJECT_ID || need(env, 'CI_PROJECT_ID'),
    number: findNumber(),
  };
  const [{ openGitlab }, { createSend }] = await Promise.all([import('./gitlab.js'), import('./http.js')]);
  return openGitlab(address, createSend(env, signal));
}

export async function openGithubRepository({ env = process.env, signal }: Caller): Promise<Github> {
  const api = env.GITHUB_API_URL || 'https://api.github.com';
  const address = {
    repository: need(env, 'GITHUB_REPOSITORY'),
    token: findToken(env) ?? need(env, 'GITHUB_TOKEN'),
    api,
    graphql: env.GITHUB_GRAPHQL_URL || api.replace(/(\/v3)?\/?$/, '/graphql'),
  };
  const [{ connectToGithub }, { createSend }] = await Promise.all([
    import('./github-repository.js'),
    import('./http.js'),
  ]);
  return connectToGithub(address, createSend(env, signal));
}

export function withoutForgeTokens(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !credentials.test(name)));
}

function need(env: Environment, name: string): string {
  const value = env[name]?.trim();
  if (!value) throw new Error(`${name} is not set`);
  return value;
}
