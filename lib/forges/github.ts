import { Octokit, paginateRest } from './clients.js';
import { type Comment, type Forge, statusOf } from './forge.js';
import { patientFetch } from './rate-limits.js';

export interface GithubAddress {
  api: string;
  graphql: string;
  repository: string;
  number: number;
  token: string;
}

interface ThreadsPage {
  repository: {
    pullRequest: {
      reviewThreads: {
        pageInfo: { hasNextPage: boolean; endCursor: string | null };
        nodes: { id: string; comments: { nodes: { fullDatabaseId: string }[] } }[];
      };
    };
  };
}

const threadsQuery = `query ($owner: String!, $repo: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $repo) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes { id comments(first: 1) { nodes { fullDatabaseId } } }
      }
    }
  }
}`;

export function openGithub({ api, graphql, repository, number, token }: GithubAddress, signal: AbortSignal): Forge {
  const client = new (Octokit.plugin(paginateRest))({
    auth: token,
    baseUrl: api.replace(/\/+$/, ''),
    userAgent: 'codex-review',
    request: { fetch: patientFetch(signal) },
  });
  const query = client.graphql.defaults({ url: graphql });
  const [owner = '', repo = ''] = repository.split('/');
  const [pull, issue] = [
    { owner, repo, pull_number: number },
    { owner, repo, issue_number: number },
  ];

  // An app's token, such as a workflow's, has no user.
  const findLogin = async (): Promise<string> => {
    try {
      return (await client.request('GET /user')).data.login;
    } catch (error) {
      if (statusOf(error) !== 403) throw error;
      const { viewer } = await query<{ viewer: { login: string } }>('query { viewer { login } }');
      return viewer.login.replace(/(\[bot\])?$/, '[bot]');
    }
  };

  const listThreads = async (): Promise<Map<string, string>> => {
    const threads = new Map<string, string>();
    for (let after: string | null = null; ;) {
      const page: ThreadsPage = await query<ThreadsPage>(threadsQuery, { owner, repo, number, after });
      const { nodes, pageInfo } = page.repository.pullRequest.reviewThreads;
      for (const { id, comments } of nodes) threads.set(String(comments.nodes[0]?.fullDatabaseId), id);
      if (!pageInfo.hasNextPage) return threads;
      after = pageInfo.endCursor;
    }
  };
  let login: string | undefined;
  let threads: Map<string, string> | undefined;

  return {
    async readState() {
      const { head, base } = (await client.request('GET /repos/{owner}/{repo}/pulls/{pull_number}', pull)).data;
      return { head: head.sha, target: base?.ref, base: base?.sha };
    },

    readPatches: async () =>
      (await client.paginate('GET /repos/{owner}/{repo}/pulls/{pull_number}/files', { ...pull, per_page: 100 })).map(
        (file) => ({ path: file.filename, renamedFrom: file.previous_filename, text: file.patch ?? '' }),
      ),

    async listComments() {
      login ??= await findLogin();
      const lists = [
        await client.paginate('GET /repos/{owner}/{repo}/issues/{issue_number}/comments', { ...issue, per_page: 100 }),
        await client.paginate('GET /repos/{owner}/{repo}/pulls/{pull_number}/comments', { ...pull, per_page: 100 }),
      ];
      return lists.flatMap((list, isOnLines) =>
        list.map(
          ({ id, body = '', user, created_at }): Comment => ({
            id: Number(id),
            body,
            author: { id: Number(user?.id ?? 0), name: user?.login ?? '' },
            isOurs: user?.login === login,
            createdAt: created_at,
            thread: isOnLines ? String(id) : null,
          }),
        ),
      );
    },

    async mayWrite({ name }) {
      const route = 'GET /repos/{owner}/{repo}/collaborators/{username}/permission';
      return ['admin', 'maintain', 'write'].includes(
        (await client.request(route, { owner, repo, username: name })).data.permission,
      );
    },

    async post(body) {
      await client.request('POST /repos/{owner}/{repo}/issues/{issue_number}/comments', { ...issue, body });
    },

    // One review is one notification. Larger ones run into GitHub's limit on new content.
    batchSize: 30,
    async postOnLines(head, comments) {
      await client.request('POST /repos/{owner}/{repo}/pulls/{pull_number}/reviews', {
        ...pull,
        commit_id: head,
        event: 'COMMENT',
        body: 'New findings from Codex.',
        comments: comments.map(({ path, start, end, body }) => ({
          path,
          body,
          line: end,
          side: 'RIGHT',
          ...(start < end && { start_line: start, start_side: 'RIGHT' }),
        })),
      });
    },

    async edit({ id, thread }, body) {
      const fields = { owner, repo, comment_id: id, body };
      await client.request(`PATCH /repos/{owner}/{repo}/${thread ? 'pulls' : 'issues'}/comments/{comment_id}`, fields);
    },

    async setResolved({ thread }, isResolved) {
      threads ??= await listThreads();
      const name = isResolved ? 'resolveReviewThread' : 'unresolveReviewThread';
      const id = threads.get(thread ?? '');
      if (id) await query(`mutation ($id: ID!) { ${name}(input: { threadId: $id }) { thread { id } } }`, { id });
    },
  };
}
