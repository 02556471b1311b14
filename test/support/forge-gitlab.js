// GitLab's rules: a position names the diff's version and both paths, an added line has no old number, and an
// unchanged line has both.
export function gitlabRoutes(forge) {
  const request = '/api/v4/projects/5/merge_requests/7';
  const version = () => ({ base_sha: forge.base(), start_sha: forge.base(), head_sha: forge.head() });
  const shown = ({ id, body, author, at }) => ({
    id,
    body,
    system: false,
    author: { id: forge.users[author], username: author },
    created_at: at,
  });
  const post = (body, more) =>
    /^\/\w/m.test(body)
      ? { status: 500, body: { message: 'A quick action ran' } }
      : { status: 201, body: shown(forge.add('bot', body, more)) };

  return [
    ['GET /api/v4/user', () => ({ body: { id: forge.users.bot, username: 'bot' } })],
    [`GET ${request}`, () => ({ body: { sha: forge.head(), target_branch: 'main', diff_refs: version() } })],
    [
      `GET ${request}/diffs`,
      () => forge.files().map(({ path, patch }) => ({ new_path: path, old_path: path, diff: patch })),
    ],
    [
      `GET ${request}/discussions`,
      () => forge.comments.map((comment) => ({ id: comment.thread, notes: [shown(comment)] })),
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
        const level = { [forge.users.writer]: 30, [forge.users.reader]: 20 }[id];
        return level ? { body: { access_level: level } } : { status: 404, body: { message: '404 Not found' } };
      },
    ],
  ];
}
