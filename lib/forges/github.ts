import { type Comment, type Forge, falseIfNotFound, statusOf } from './forge.js';
import type { Github } from './github-repository.js';

/** What comments in the conversation, comments on lines and reviews have in common. */
interface Posted {
  id: number | bigint;
  node_id: string;
  body?: string;
  user: { id: number | bigint; login: string } | null;
  created_at: string;
  updated_at?: string;
}

interface Edits {
  node: { userContentEdits: { pageInfo: { hasNextPage: boolean }; nodes: { editor: { login: string } | null }[] } };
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

const editsQuery = `query ($id: ID!) {
  node(id: $id) {
    ... on Comment { userContentEdits(first: 100) { pageInfo { hasNextPage } nodes { editor { login } } } }
  }
}`;

export function openGithub({ client, query, project }: Github, number: number): Forge {
  const { owner, repo } = project;
  const pull = { ...project, pull_number: number };
  const issue = { ...project, issue_number: number };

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

  const toComment = ({ id, node_id, body, user, created_at, updated_at }: Posted, thread: string | null): Comment => ({
    id: Number(id),
    body: body ?? '',
    author: { id: Number(user?.id ?? 0), name: user?.login ?? '' },
    isOurs: user?.login === login,
    createdAt: created_at,
    thread,
    async wasEditedByOthers() {
      if (updated_at === created_at || !node_id) return false;
      const { pageInfo, nodes } = (await query<Edits>(editsQuery, { id: node_id })).node.userContentEdits;
      // GraphQL leaves out the suffix of an app's name.
      const names = [user?.login, user?.login.replace(/\[bot\]$/, '')];
      return pageInfo.hasNextPage || nodes.some(({ editor }) => !names.includes(editor?.login));
    },
  });

  const post = async (body: string): Promise<void> => {
    await client.request('POST /repos/{owner}/{repo}/issues/{issue_number}/comments', { ...issue, body });
  };

  return {
    async readState() {
      const { head, base, user, state, draft } = (
        await client.request('GET /repos/{owner}/{repo}/pulls/{pull_number}', pull)
      ).data;
      return {
        number,
        head: head.sha,
        headRef: `refs/pull/${number}/head`,
        branch: head.repo?.full_name === base?.repo?.full_name ? head.ref : undefined,
        target: base?.ref,
        base: base?.sha,
        author: { id: Number(user?.id ?? 0), name: user?.login ?? '' },
        isOpen: state !== 'closed',
        isDraft: draft === true,
      };
    },

    readPatches: async () =>
      (await client.paginate('GET /repos/{owner}/{repo}/pulls/{pull_number}/files', { ...pull, per_page: 100 })).map(
        (file) => ({ path: file.filename, renamedFrom: file.previous_filename, text: file.patch ?? '' }),
      ),

    async listComments() {
      login ??= await findLogin();
      const [inConversation, onLines, reviews] = await Promise.all([
        client.paginate('GET /repos/{owner}/{repo}/issues/{issue_number}/comments', { ...issue, per_page: 100 }),
        client.paginate('GET /repos/{owner}/{repo}/pulls/{pull_number}/comments', { ...pull, per_page: 100 }),
        client
          .paginate('GET /repos/{owner}/{repo}/pulls/{pull_number}/reviews', { ...pull, per_page: 100 })
          .catch(falseIfNotFound),
      ]);
      const comments = [
        ...inConversation.map((comment) => toComment(comment, null)),
        ...onLines.map((comment) => toComment(comment, String(comment.in_reply_to_id ?? comment.id))),
      ];
      // A review with no time is a draft.
      for (const review of reviews || [])
        if (review.submitted_at) comments.push(toComment({ ...review, created_at: review.submitted_at }, null));
      return comments;
    },

    mayWrite: ({ name }) =>
      client
        .request('GET /repos/{owner}/{repo}/collaborators/{username}/permission', { ...project, username: name })
        .then(({ data }) => ['admin', 'maintain', 'write'].includes(data.permission), falseIfNotFound),

    post,

    async reply({ thread }, body) {
      if (thread === null) return post(body);
      const fields = { ...pull, comment_id: Number(thread), body };
      await client.request('POST /repos/{owner}/{repo}/pulls/{pull_number}/comments/{comment_id}/replies', fields);
    },

    // One review is one notification. Larger ones run into GitHub's limit on new content.
    batchSize: 30,
    suggestionTag: () => 'suggestion',
    async postOnLines(head, comments, heading) {
      await client.request('POST /repos/{owner}/{repo}/pulls/{pull_number}/reviews', {
        ...pull,
        commit_id: head,
        event: 'COMMENT',
        body: heading,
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
