// GitHub's rules: a workflow's token has no user, one comment outside the hunks refuses the whole review, and every
// query runs against the published schema.
import { schema } from '@octokit/graphql-schema';
import { buildClientSchema, graphql } from 'graphql';

let built;

export function githubRoutes(forge) {
  const repo = '/repos/team/project';
  const login = (author) => (author === 'bot' ? 'github-actions[bot]' : author);
  const shown = ({ id, body, author, at }) => ({
    id,
    body,
    user: { id: forge.users[author], login: login(author) },
    created_at: at,
  });
  const edit =
    (isOnLines) =>
    ({ body }, id) => {
      const comment = forge.comments.find((other) => other.id === Number(id) && Boolean(other.path) === isOnLines);
      return comment ? { body: shown(Object.assign(comment, { body })) } : { status: 404, body: {} };
    };
  const isInHunk = ({ path, line, side, start_line: start }) =>
    side === 'RIGHT' &&
    forge.locate(path, line) &&
    (start === undefined || (start < line && forge.locate(path, start)?.hunk === forge.locate(path, line).hunk));
  const resolving =
    (resolved) =>
    ({ input }) => {
      if (!forge.mayResolve) throw new Error('Resource not accessible by integration');
      forge.comments.find(({ thread }) => thread === input.threadId).resolved = resolved;
      return { thread: { id: input.threadId } };
    };
  const reviewThreads = ({ after }) => {
    const [threads, start] = [forge.comments.filter(({ path }) => path), Number(after ?? 0)];
    return {
      pageInfo: { hasNextPage: threads.length > start + 3, endCursor: String(start + 3) },
      nodes: threads
        .slice(start, start + 3)
        .map(({ id, thread }) => ({ id: thread, comments: { nodes: [{ fullDatabaseId: String(id) }] } })),
    };
  };
  const rootValue = {
    viewer: { login: 'github-actions[bot]' },
    repository: { pullRequest: { reviewThreads } },
    resolveReviewThread: resolving(true),
    unresolveReviewThread: resolving(false),
  };

  return [
    ['GET /user', () => ({ status: 403, body: { message: 'Resource not accessible by integration' } })],
    [
      `GET ${repo}/pulls/7`,
      () => ({ body: { head: { sha: forge.head() }, base: { ref: 'main', sha: forge.base() } } }),
    ],
    [`GET ${repo}/pulls/7/files`, () => forge.files().map(({ path, patch }) => ({ filename: path, patch }))],
    [`GET ${repo}/issues/7/comments`, () => forge.comments.filter(({ path }) => !path).map(shown)],
    [`GET ${repo}/pulls/7/comments`, () => forge.comments.filter(({ path }) => path).map(shown)],
    [`POST ${repo}/issues/7/comments`, ({ body }) => ({ status: 201, body: shown(forge.add('bot', body)) })],
    [`PATCH ${repo}/issues/comments/(\\d+)`, edit(false)],
    [`PATCH ${repo}/pulls/comments/(\\d+)`, edit(true)],
    [
      `POST ${repo}/pulls/7/reviews`,
      ({ commit_id, event, body, comments }) => {
        if (commit_id !== forge.head() || event !== 'COMMENT' || !body || !comments.every(isInHunk))
          return { status: 422, body: { message: 'Line could not be resolved' } };
        for (const { path, line, body: text } of comments) forge.add('bot', text, { path, line });
        return { body: {} };
      },
    ],
    [
      `GET ${repo}/collaborators/(\\w+)/permission`,
      (_, name) =>
        name === 'stranger'
          ? { status: 404, body: {} }
          : { body: { permission: name === 'writer' ? 'write' : 'read' } },
    ],
    [
      'POST /graphql',
      async ({ query, variables }) => {
        built ??= buildClientSchema(schema.json, { assumeValid: true });
        return { body: await graphql({ schema: built, source: query, variableValues: variables, rootValue }) };
      },
    ],
    [
      `GET ${repo}/actions/workflows/review.yml/runs`,
      ({ event, head_sha }) => ({
        body: { workflow_runs: event === 'pull_request' && head_sha === forge.head() ? [{ id: 9 }] : [] },
      }),
    ],
    [`GET ${repo}/actions/runs/9`, () => ({ body: { status: 'completed' } })],
    [`POST ${repo}/actions/runs/9/rerun`, () => ({ status: 201, body: { count: ++forge.reruns } })],
  ];
}
