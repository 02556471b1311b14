// The build keeps this file in a bundle of its own, so that only a run that publishes loads the clients.
export { Octokit } from '@octokit/core';
export { paginateRest } from '@octokit/plugin-paginate-rest';
export { EnvHttpProxyAgent, fetch } from 'undici';
