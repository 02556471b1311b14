import { type Comment, type Forge, falseIfNotFound } from './forge.js';
import type { Send } from './http.js';

export interface GitlabAddress {
  host: string;
  project: string;
  number: number;
  token: string;
}

// The fields that we read of GitLab's answers.
interface Account {
  id: number;
  username: string;
}

interface MergeRequest {
  sha: string;
  source_branch: string;
  target_branch: string;
  source_project_id: number;
  target_project_id: number;
  state: string;
  draft: boolean;
  author?: Account;
  diff_refs: { base_sha: string; start_sha: string; head_sha: string } | null;
}

interface Note {
  id: number;
  body: string;
  system: boolean;
  author: Account;
  created_at: string;
  updated_at?: string;
}

const developer = 30;
const editorQuery = 'query ($id: NoteID!) { note(id: $id) { lastEditedBy { username } } }';

export function openGitlab({ host, project, number, token }: GitlabAddress, send: Send): Forge {
  const { call, list } = createClient(host, token, send);
  const projectPath = `v4/projects/${encodeURIComponent(project)}`;
  const request = `${projectPath}/merge_requests/${number}`;
  let self: number | undefined;
  let version: MergeRequest['diff_refs'] = null;

  // Resolving a thread changes a note's time too, so only GraphQL can tell an edit.
  const wasEditedByOthers = async ({ id, author, created_at, updated_at = created_at }: Note): Promise<boolean> => {
    if (updated_at === created_at) return false;
    const { data } = await call<{ data?: { note: { lastEditedBy: { username: string } | null } | null } }>(
      'POST',
      'graphql',
      { query: editorQuery, variables: { id: `gid://gitlab/Note/${id}` } },
    );
    if (!data?.note) throw new Error('GitLab does not say who edited it');
    return (data.note.lastEditedBy ?? author).username !== author.username;
  };

  return {
    async readState() {
      const found = await call<MergeRequest>('GET', request);
      version = found.diff_refs ?? version;
      return {
        number,
        head: found.sha,
        headRef: `refs/merge-requests/${number}/head`,
        branch: found.source_project_id === found.target_project_id ? found.source_branch : undefined,
        target: found.target_branch,
        base: version?.base_sha,
        author: { id: found.author?.id ?? 0, name: found.author?.username ?? '' },
        isOpen: !['closed', 'merged'].includes(found.state),
        isDraft: found.draft,
      };
    },

    async readPatches() {
      // Older servers fail on a larger page of these.
      const files = await list<{ new_path: string; old_path: string; diff: string }>(`${request}/diffs`, 30);
      return files.map((file) => ({ path: file.new_path, renamedFrom: file.old_path, text: file.diff }));
    },

    async listComments() {
      self ??= (await call<Account>('GET', 'v4/user')).id;
      const comments: Comment[] = [];
      for (const { id: thread, notes = [] } of await list<{ id: string; notes?: Note[] }>(
        `${request}/discussions`,
        100,
      )) {
        for (const note of notes.filter(({ system }) => !system)) {
          comments.push({
            id: note.id,
            body: note.body,
            author: { id: note.author.id, name: note.author.username },
            isOurs: note.author.id === self,
            createdAt: note.created_at,
            thread,
            wasEditedByOthers: () => wasEditedByOthers(note),
          });
        }
      }
      return comments;
    },

    mayWrite: ({ id }) =>
      call<{ access_level: number }>('GET', `${projectPath}/members/all/${id}`).then(
        (member) => member.access_level >= developer,
        falseIfNotFound,
      ),

    post: (body) => call('POST', `${request}/notes`, { body }),

    reply: ({ thread }, body) => call('POST', `${request}/discussions/${thread}/notes`, { body }),

    // A comment is on the last of its lines.
    suggestionTag: ({ start, end }) => `suggestion:-${end - start}+0`,
    batchSize: 1,
    async postOnLines(head, comments) {
      if (version?.head_sha !== head) throw new Error("GitLab's diff is not yet of this commit");
      for (const { path, oldPath, end, oldLine, body } of comments) {
        const position = {
          position_type: 'text',
          ...version,
          new_path: path,
          old_path: oldPath,
          new_line: end,
          ...(oldLine !== null && { old_line: oldLine }),
        };
        const form = new URLSearchParams({ body });
        for (const [name, value] of Object.entries(position)) form.set(`position[${name}]`, String(value));
        await call('POST', `${request}/discussions`, form);
      }
    },

    edit: ({ id }, body) => call('PUT', `${request}/notes/${id}`, { body }),

    setResolved: ({ thread }, isResolved) => call('PUT', `${request}/discussions/${thread}?resolved=${isResolved}`),
  };
}

interface Client {
  call: <Answer>(method: string, path: string, fields?: object) => Promise<Answer>;
  list: <Item>(path: string, pageSize: number) => Promise<Item[]>;
}

function createClient(host: string, token: string, send: Send): Client {
  const request = async (method: string, path: string, fields?: object): ReturnType<Send> => {
    const isJson = fields !== undefined && !(fields instanceof URLSearchParams);
    const response = await send(`${host.replace(/\/+$/, '')}/api/${path}`, {
      method,
      headers: { 'private-token': token, ...(isJson && { 'content-type': 'application/json' }) },
      body: isJson ? JSON.stringify(fields) : fields,
      // `fetch` would carry the token's header along to another host.
      redirect: 'error',
    });
    if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
    return response;
  };
  return {
    call: async <Answer>(method: string, path: string, fields?: object) =>
      (await (await request(method, path, fields)).json()) as Answer,
    async list<Item>(path: string, pageSize: number) {
      const items: Item[] = [];
      // Behind a proxy, the server's own links can name a host that we cannot reach.
      for (let page = 1; ; page++) {
        const response = await request('GET', `${path}?per_page=${pageSize}&page=${page}`);
        items.push(...((await response.json()) as Item[]));
        const hasMore = response.headers.get('x-next-page') || response.headers.get('link')?.includes('rel="next"');
        if (!hasMore) return items;
      }
    },
  };
}
