// GitHub's rules: a workflow's token has no user, one comment outside the hunks refuses the whole review, and every
// query runs against the published schema.
import { schema } from '@octokit/graphql-schema';
import { buildClientSchema, graphql } from 'graphql';

let built;

export function githubRoutes(forge) {
  const repo = '/repos/team/project';
  const login = (author) => (author === 'bot' ? 'github-actions[bot]' : author);
  const user = (name) => ({ id: forge.users[name], login: login(name) });
  const shown = ({ id, body, author, at, editor, replyTo, isReview }) => ({
    id,
    node_id: `node${id}`,
    body,
    user: user(author),
    in_reply_to_id: replyTo,
    ...(isReview ? { submitted_at: at } : { created_at: at, updated_at: editor ? '2100-01-01T00:00:00Z' : at }),
  });
  const showRequest = ({ author, target, branch, isFork, isDraft, isOpen }) => ({
    user: user(author),
    state: isOpen ? 'open' : 'closed',
    draft: isDraft,
    head: {
      sha: forge.head(),
      ref: isFork ? 'main' : branch,
      repo: { full_name: isFork ? 'fork/project' : 'team/project' },
    },
    base: { ref: target, sha: forge.base(), repo: { full_name: 'team/project' } },
  });
  const node = ({ id }) => {
    const { editor } = forge.comments.find((comment) => `node${comment.id}` === id);
    const nodes = editor ? [{ editor: { __typename: 'User', login: editor } }] : [];
    return { __typename: 'IssueComment', userContentEdits: { pageInfo: { hasNextPage: false }, nodes } };
  };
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
    const [threads, start] = [forge.onLines(), Number(after ?? 0)];
    return {
      pageInfo: { hasNextPage: threads.length > start + 3, endCursor: String(start + 3) },
      nodes: threads
        .slice(start, start + 3)
        .map(({ id, thread }) => ({ id: thread, comments: { nodes: [{ fullDatabaseId: String(id) }] } })),
    };
  };
  const rootValue = {
    viewer: { login: 'github-actions[bot]' },
    node,
    repository: { pullRequest: { reviewThreads } },
    resolveReviewThread: resolving(true),
    unresolveReviewThread: resolving(false),
  };

  return [
    ['GET /user', () => ({ status: 403, body: { message: 'Resource not accessible by integration' } })],
    [`GET ${repo}/pulls/7`, () => ({ body: showRequest(forge.request) })],
    [`GET ${repo}/pulls/7/files`, () => forge.files().map(({ path, patch }) => ({ filename: path, patch }))],
    [
      `GET ${repo}/issues/7/comments`,
      () => forge.comments.filter(({ path, isReview }) => !path && !isReview).map(shown),
    ],
    [`GET ${repo}/pulls/7/reviews`, () => forge.comments.filter(({ isReview }) => isReview).map(shown)],
    [
      `POST ${repo}/pulls/7/comments/(\\d+)/replies`,
      ({ body }, id) => ({
        status: 201,
        body: shown(
          forge.reply(
            'bot',
            body,
            forge.onLines().find((root) => root.id === Number(id)),
          ),
        ),
      }),
    ],
    [`GET ${repo}/pulls/7/comments`, () => forge.comments.filter(({ path }) => path).map(shown)],
    [`POST ${repo}/issues/7/comments`, ({ body }) => ({ status: 201, body: shown(forge.add('bot', body)) })],
    [`PATCH ${repo}/issues/comments/(\\d+)`, edit(false)],
    [`PATCH ${repo}/pulls/comments/(\\d+)`, edit(true)],
    [
      `POST ${repo}/pulls/7/reviews`,
      ({ commit_id, event, body, comments }) => {
        if (
          commit_id !== forge.head() ||
          event !== 'COMMENT' ||
          !body ||
          !comments.every(isInHunk) ||
          comments.some(({ path }) => path === forge.refusedPath)
        )
          return { status: 422, body: { message: 'Line could not be resolved' } };
        for (const { path, line, body: text } of comments) forge.add('bot', text, { path, line });
        return { body: {} };
      },
    ],
    [
      `GET ${repo}/collaborators/([^/]+)/permission`,
      (_, name) =>
        name === 'stranger'
          ? { status: 404, body: {} }
          : { body: { permission: forge.mayWrite(name) ? 'write' : 'read' } },
    ],
    [
      'POST /graphql',
      async ({ query, variables }) => {
        built ??= buildClientSchema(schema.json, { assumeValid: true });
        return { body: await graphql({ schema: built, source: query, variableValues: variables, rootValue }) };
      },
    ],
    [
      `POST ${repo}/statuses/(\\w+)`,
      (fields, commit) =>
        fields.description.length > 140
          ? { status: 422, body: {} }
          : { status: 201, body: { id: forge.statuses.push({ commit, ...fields }) } },
    ],
    [
      `POST ${repo}/actions/workflows/([^/]+)/dispatches`,
      (fields, file) => ({ body: { id: forge.dispatches.push({ file, ...fields }) } }),
    ],
    [
      `GET ${repo}/releases/tags/(.+)`,
      (_, tag) => {
        const body = forge.releases.find((release) => release.tag_name === tag && !release.draft);
        return body ? { body } : { status: 404, body: {} };
      },
    ],
    [`GET ${repo}/releases`, () => forge.releases],
    [
      `POST ${repo}/releases`,
      ({ tag_name, draft }) => {
        forge.releases.push({
          tag_name,
          draft,
          assets: [],
          upload_url: `${forge.url}/uploads/${forge.releases.length}{?name,label}`,
        });
        return { status: 201, body: forge.releases.at(-1) };
      },
    ],
    [`DELETE ${repo}/releases/assets/(\\d+)`, (_, id) => ({ body: forge.releases[id].assets.pop() })],
    [
      'POST /uploads/(\\d+)',
      ({ name, upload }, id) => {
        const { assets } = forge.releases[id];
        if (assets.some((asset) => asset.name === name)) return { status: 422, body: { message: 'already_exists' } };
        return { status: 201, body: { id: assets.push({ id: Number(id), name, upload }) } };
      },
    ],
  ];
}
