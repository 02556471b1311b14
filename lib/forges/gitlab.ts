import {
  createRequesterFn,
  MergeRequestDiscussions,
  MergeRequestNotes,
  MergeRequests,
  ProjectMembers,
  Users,
} from './clients.js';
import type { Forge } from './forge.js';
import { patientFetch } from './rate-limits.js';

export interface GitlabAddress {
  host: string;
  project: string;
  number: number;
  token: string;
}

const developer = 30;

export function openGitlab({ host, project, number, token }: GitlabAddress, signal: AbortSignal): Forge {
  const options = { host, token, rateLimits: {}, requesterFn: createRequester(signal) };
  const [requests, discussions] = [new MergeRequests(options), new MergeRequestDiscussions(options)];
  let self: number | undefined;
  let version = { base_sha: '', start_sha: '', head_sha: '' };

  return {
    async readState() {
      const { sha, diff_refs, target_branch } = await requests.show(project, number);
      version = (diff_refs as typeof version | null) ?? version;
      return { head: sha as string, target: target_branch as string, base: version.base_sha };
    },

    readPatches: async () =>
      (await requests.allDiffs(project, number, { perPage: 100 })).map((file) => ({
        path: file.new_path as string,
        renamedFrom: file.old_path as string,
        text: file.diff,
      })),

    async listComments() {
      self ??= (await new Users(options).showCurrentUser()).id;
      return (await discussions.all(project, number, { perPage: 100 })).flatMap(({ id: thread, notes }) =>
        (notes ?? [])
          .filter(({ system }) => !system)
          .map(({ id, body, author, created_at }) => ({
            id,
            body,
            author: { id: author.id, name: author.username },
            isOurs: author.id === self,
            createdAt: created_at as string,
            thread,
          })),
      );
    },

    async mayWrite({ id }) {
      const member = await new ProjectMembers(options).show(project, id, { includeInherited: true });
      return (member.access_level as number) >= developer;
    },

    async post(body) {
      await new MergeRequestNotes(options).create(project, number, body);
    },

    batchSize: 1,
    async postOnLines(head, comments) {
      if (version.head_sha !== head) throw new Error("GitLab's diff is not yet of this commit");
      for (const { path, oldPath, end, oldLine, body } of comments) {
        const position = {
          positionType: 'text',
          baseSha: version.base_sha,
          startSha: version.start_sha,
          headSha: head,
          newPath: path,
          oldPath,
          newLine: String(end),
          ...(oldLine !== null && { oldLine: String(oldLine) }),
        } as const;
        await discussions.create(project, number, body, { position });
      }
    },

    async edit({ id }, body) {
      await new MergeRequestNotes(options).edit(project, number, id, { body });
    },

    async setResolved({ thread }, isResolved) {
      await discussions.resolve(project, number, thread ?? '', isResolved);
    },
  };
}

// The client's own requester repeats a refused request at once, whatever Retry-After says, and a failed post too.
function createRequester(signal: AbortSignal): ReturnType<typeof createRequesterFn> {
  const send = patientFetch(signal);
  return createRequesterFn(
    async (_, request) => request,
    async (endpoint, request) => {
      const { prefixUrl, searchParams, method, headers, body } = request as Record<string, string> & RequestInit;
      const url = new URL(endpoint, prefixUrl?.replace(/\/?$/, '/'));
      url.search = searchParams ?? '';
      // `fetch` would carry the token's header along to another host.
      const response = await send(url, { method, headers, body, redirect: 'error' });
      const { status } = response;
      if (!response.ok) throw Object.assign(new Error(await response.text()), { status });
      return { status, headers: Object.fromEntries(response.headers), body: (await response.json()) as never };
    },
  );
}
