// GitHub's client, and what we ask of a repository as a whole.
import { Octokit, paginateRest } from './clients.js';
import { falseIfNotFound } from './forge.js';
import type { Send } from './http.js';

export interface GithubAddress {
  api: string;
  graphql: string;
  repository: string;
  token: string;
}

export interface Github {
  client: Octokit & ReturnType<typeof paginateRest>;
  query: Octokit['graphql'];
  project: { owner: string; repo: string };
}

export interface CommitStatus {
  context: string;
  state: 'pending' | 'success' | 'failure' | 'error';
  description: string;
  target_url?: string;
}

export function connectToGithub({ api, graphql, repository, token }: GithubAddress, send: Send): Github {
  const client = new (Octokit.plugin(paginateRest))({
    auth: token,
    baseUrl: api.replace(/\/+$/, ''),
    userAgent: 'codex-review',
    request: { fetch: send },
  });
  const [owner = '', repo = ''] = repository.split('/');
  return { client, query: client.graphql.defaults({ url: graphql }), project: { owner, repo } };
}

export async function setCommitStatus({ client, project }: Github, sha: string, status: CommitStatus): Promise<void> {
  await client.request('POST /repos/{owner}/{repo}/statuses/{sha}', { ...project, sha, ...status });
}

export async function startWorkflow({ client, project }: Github, file: string, ref: string, pr: number): Promise<void> {
  const fields = { ...project, workflow_id: file, ref, inputs: { pr: String(pr) } };
  await client.request('POST /repos/{owner}/{repo}/actions/workflows/{workflow_id}/dispatches', fields);
}

/**
 * Attaches a page to the tag's release, in place of one of the same name. If there is none, it creates a draft: to
 * publish is the team's step, and a published release may be immutable.
 */
export async function attachToRelease(
  { client, project }: Github,
  tag: string,
  name: string,
  page: string,
): Promise<void> {
  const published = await client
    .request('GET /repos/{owner}/{repo}/releases/tags/{tag}', { ...project, tag })
    .catch(falseIfNotFound);
  // Only the list has the drafts.
  const listed =
    !published &&
    (await client.request('GET /repos/{owner}/{repo}/releases', { ...project, per_page: 100 }).catch(falseIfNotFound));
  const found = published ? published.data : (listed ? listed.data : []).find(({ tag_name }) => tag_name === tag);
  const release =
    found ??
    (await client.request('POST /repos/{owner}/{repo}/releases', { ...project, tag_name: tag, draft: true })).data;
  const earlier = release.assets.find((asset) => asset.name === name);
  if (earlier)
    await client.request('DELETE /repos/{owner}/{repo}/releases/assets/{asset_id}', {
      ...project,
      asset_id: Number(earlier.id),
    });
  await client.request({
    method: 'POST',
    url: release.upload_url,
    name,
    headers: { 'content-type': 'text/html' },
    data: page,
  });
}
