// GitLab's rules: a position names the diff's version and both paths, an added line has no old number, and an
// unchanged line has both.
export function gitlabRoutes(forge) {
  const request = '/api/v4/projects/5/merge_requests/7';
  const version = () => ({ base_sha: forge.base(), start_sha: forge.base(), head_sha: forge.head() });
  const shown = ({ id, body, author, at, editor, resolved }) => ({
    id,
    body,
    system: false,
    author: { id: forge.users[author], username: author },
    created_at: at,
    updated_at: editor || resolved ? '2100-01-01T00:00:00Z' : at,
  });
  const showRequest = ({ author, target, branch, isDraft, isOpen }) => ({
    sha: forge.head(),
    source_branch: branch,
    target_branch: target,
    author: { id: forge.users[author], username: author },
    state: isOpen ? 'opened' : 'closed',
    draft: isDraft,
    diff_refs: version(),
  });
  const post = (body, more) =>
    /^\/\w/m.test(body)
      ? { status: 500, body: { message: 'A quick action ran' } }
      : { status: 201, body: shown(forge.add('bot', body, more)) };

  return [
    ['GET /api/v4/user', () => ({ body: { id: forge.users.bot, username: 'bot' } })],
    [`GET ${request}`, () => ({ body: showRequest(forge.request) })],
    [
      'POST /api/graphql',
      ({ variables }) => {
        const { editor } = forge.comments.find(({ id }) => variables.id === `gid://gitlab/Note/${id}`);
        return { body: { data: { note: { lastEditedBy: editor ? { username: editor } : null } } } };
      },
    ],
    [
      `POST ${request}/discussions/(\\w+)/notes`,
      ({ body }, thread) => post(body, { thread, replyTo: forge.comments.find((root) => root.thread === thread).id }),
    ],
    [
      `GET ${request}/diffs`,
      ({ per_page }) =>
        per_page > 30
          ? { status: 500, body: {} }
          : forge.files().map(({ path, patch }) => ({ new_path: path, old_path: path, diff: patch })),
    ],
    [
      `GET ${request}/discussions`,
      () =>
        [...Map.groupBy(forge.comments, ({ thread }) => thread)].map(([id, notes]) => ({
          id,
          notes: notes.map(shown),
        })),
    ],
    [`POST ${request}/notes`, ({ body }) => post(body)],
    [
      `PUT ${request}/notes/(\\d+)`,
      ({ body }, id) => ({
        body: shown(
          Object.assign(
            forge.comments.find((other) => other.id === Number(id)),
            { body },
          ),
        ),
      }),
    ],
    [
      `POST ${request}/discussions`,
      (fields) => {
        const at = (name) => fields[`position[${name}]`];
        const [path, line] = [at('new_path'), Number(at('new_line'))];
        const found = forge.locate(path, line);
        const isValid =
          found &&
          at('position_type') === 'text' &&
          at('old_path') &&
          Object.entries(version()).every(([name, id]) => at(name) === id) &&
          at('old_line') === found.old?.toString();
        return isValid ? post(fields.body, { path, line }) : { status: 400, body: { message: 'line_code is invalid' } };
      },
    ],
    [
      `PUT ${request}/discussions/(\\w+)`,
      ({ resolved }, id) => {
        if (!forge.mayResolve) return { status: 403, body: { message: 'Forbidden' } };
        forge.comments.find(({ thread }) => thread === id).resolved = resolved === 'true';
        return { body: {} };
      },
    ],
    [
      'GET /api/v4/projects/5/members/all/(\\d+)',
      (_, id) => {
        const level = { [forge.users.writer]: 30, [forge.users.colleague]: 30, [forge.users.reader]: 20 }[id];
        return level ? { body: { access_level: level } } : { status: 404, body: { message: '404 Not found' } };
      },
    ],
  ];
}
