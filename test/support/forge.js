// One pull request on a stateful GitHub or GitLab, on loopback, over the world's bare repository.
import { spawnSync } from 'node:child_process';
import { createServer } from 'node:http';
import { dirname } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { githubRoutes } from './forge-github.js';
import { gitlabRoutes } from './forge-gitlab.js';

export const forgeToken = 'forge-token-canary';
export const kinds = ['github', 'gitlab'];
const users = { bot: 1, writer: 2, reader: 3, stranger: 4, colleague: 5, 'dependabot[bot]': 6 };

/** `forge.comments` holds `{ id, author, body, thread, path, line, resolved, editor, isReview }`. Pages hold three items. */
export async function startForge(world, kind) {
  const remote = world.addRemote();
  const git = (...args) => world.git('--git-dir', remote, ...args);
  // Both forges give out a commit that a forced push has left on no branch.
  git('config', 'uploadpack.allowAnySHA1InWant', 'true');
  const diffs = new Map();
  const forge = {
    comments: [],
    requests: [],
    /** `branch` is in the bare repository, but a fork's is not shown as ours. */
    request: { author: 'writer', target: 'main', branch: 'feature', isFork: false, isDraft: false, isOpen: true },
    statuses: [],
    dispatches: [],
    releases: [],
    mayResolve: true,
    mayPush: true,
    /** Returns a reply in place of the forge's own, or nothing. */
    intercept: () => undefined,
    users,
    head: () => git('rev-parse', forge.request.branch),
    base: () => git('merge-base', forge.request.target, forge.head()),
    files() {
      const ends = [forge.base(), forge.head()];
      const toFile = (path) => ({ path, patch: git('diff', ...ends, '--', path).replace(/^.*?\n(?=@@)/s, '') });
      return diffs.getOrInsertComputed(ends.join(), () =>
        git('diff', '--name-only', ...ends)
          .split('\n')
          .map(toFile),
      );
    },
    /** The hunk that shows a line of the new file, and the line's old number if it is unchanged. */
    locate(path, wanted) {
      let [hunk, old, now] = [0, 0, 0];
      const patch = forge.files().find((file) => file.path === path)?.patch ?? '';
      for (const row of patch.split('\n')) {
        const header = /^@@ -(\d+)\S* \+(\d+)/.exec(row);
        if (header) [hunk, old, now] = [hunk + 1, Number(header[1]), Number(header[2])];
        else if (row[0] === '-') old++;
        else if (now++ === wanted) return { hunk, old: row[0] === '+' ? null : old };
        else if (row[0] !== '+') old++;
      }
    },
    add(author, body, more = {}) {
      const id = 100 + forge.comments.length;
      forge.comments.push({ id, author, body, thread: `t${id}`, at: new Date().toISOString(), ...more });
      return forge.comments.at(-1);
    },
    reply: (author, body, { id, thread, path }) => forge.add(author, body, { thread, path, replyTo: id }),
    summaries: () =>
      forge.comments.filter(({ author, body }) => author === 'bot' && body.includes('codex-review summary')),
    onLines: () => forge.comments.filter(({ author, path, replyTo }) => author === 'bot' && path && !replyTo),
    mayWrite: (name) => ['writer', 'colleague'].includes(name),
  };
  const routes = (kind === 'github' ? githubRoutes : gitlabRoutes)(forge);

  const answer = async (request, url, bytes) => {
    if (/^(\/team)?\/project\.git\//.test(url.pathname)) return serveGit(forge, request, url, bytes, remote, world.env);
    forge.requests.push(`${request.method} ${url.pathname}`);
    const given = request.headers['private-token'] ?? request.headers.authorization?.replace(/^\w+ /, '');
    if (given !== forgeToken) return { status: 401, body: { message: 'Bad credentials' } };
    const intercepted = forge.intercept(request, url);
    if (intercepted) return intercepted;
    const fields = readFields(request.headers['content-type'], bytes.toString());
    if (fields.body?.length > 65_536) return { status: 422, body: { message: 'Body is too long' } };
    for (const [pattern, handle] of routes) {
      const match = new RegExp(`^${pattern}$`).exec(`${request.method} ${url.pathname}`);
      if (match) return paged(await handle({ ...Object.fromEntries(url.searchParams), ...fields }, match[1]), url);
    }
    return { status: 404, body: { message: 'Not Found' } };
  };
  const server = createServer(async (request, response) => {
    const {
      status = 200,
      headers,
      body,
    } = await answer(request, new URL(request.url, forge.url), await buffer(request));
    response.writeHead(status, { 'content-type': 'application/json', ...headers });
    response.end(Buffer.isBuffer(body) ? body : JSON.stringify(body));
  });
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
  world.onClose(() => server.close().closeAllConnections());
  forge.url = `http://127.0.0.1:${server.address().port}`;
  forge.env =
    kind === 'github'
      ? {
          GITHUB_TOKEN: forgeToken,
          GITHUB_REPOSITORY: 'team/project',
          GITHUB_API_URL: forge.url,
          GITHUB_GRAPHQL_URL: `${forge.url}/graphql`,
          GITHUB_REF: 'refs/pull/7/merge',
        }
      : {
          GITLAB_TOKEN: forgeToken,
          CI_API_V4_URL: `${forge.url}/api/v4`,
          CI_PROJECT_ID: '5',
          CI_MERGE_REQUEST_IID: '7',
        };
  return forge;
}

function readFields(type, text) {
  if (text === '') return {};
  if (/urlencoded/.test(type)) return Object.fromEntries(new URLSearchParams(text));
  return /json/.test(type) ? JSON.parse(text) : { upload: text };
}

function paged(reply, url) {
  if (!Array.isArray(reply)) return reply;
  const page = Number(url.searchParams.get('page') ?? 1);
  url.searchParams.set('page', page + 1);
  const headers = reply.length > 3 * page ? { link: `<${url}>; rel="next"` } : {};
  return { headers, body: reply.slice(3 * page - 3, 3 * page) };
}

// A private repository: a job's own token may fetch, and the forge's token may also push.
function serveGit(forge, request, url, input, remote, env) {
  const password = atob(request.headers.authorization?.slice(6) ?? '').split(':')[1];
  if (![forgeToken, 'job-token'].includes(password))
    return { status: 401, headers: { 'www-authenticate': 'Basic' }, body: '' };
  if (/receive-pack/.test(url.href) && !(forge.mayPush && password === forgeToken)) return { status: 403, body: '' };
  const { stdout } = spawnSync('git', ['http-backend'], {
    input,
    env: {
      ...env,
      GIT_PROJECT_ROOT: dirname(remote),
      GIT_HTTP_EXPORT_ALL: '1',
      REMOTE_USER: 'bot',
      PATH_INFO: url.pathname.replace('/team', ''),
      QUERY_STRING: url.search.slice(1),
      REQUEST_METHOD: request.method,
      CONTENT_TYPE: request.headers['content-type'],
      HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
    },
  });
  const end = stdout.indexOf('\r\n\r\n');
  const type = /content-type: (.*)/i.exec(stdout.subarray(0, end))[1];
  return { headers: { 'content-type': type }, body: stdout.subarray(end + 4) };
}
