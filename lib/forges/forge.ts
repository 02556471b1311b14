import type { Patch } from '../schema/patch.js';

export interface Comment {
  id: number;
  body: string;
  author: { id: number; name: string };
  isOurs: boolean;
  createdAt: string;
  /** Where it stands, as its forge needs to know to edit it. Null in GitHub's conversation. */
  thread: string | null;
}

/** Lines of one hunk, in the new file. */
export interface Spot {
  path: string;
  oldPath: string;
  start: number;
  end: number;
  /** The last line's number in the old file, if the request leaves that line unchanged. */
  oldLine: number | null;
}

export interface RequestState {
  head: string;
  /** The branch that it is to be merged into, and a commit of that branch. */
  target: string | undefined;
  base: string | undefined;
}

/** One pull request or merge request. Every list is whole, however many pages it takes. */
export interface Forge {
  readState: () => Promise<RequestState>;
  readPatches: () => Promise<Patch[]>;
  listComments: () => Promise<Comment[]>;
  mayWrite: (author: Comment['author']) => Promise<boolean>;
  post: (body: string) => Promise<void>;
  /** The most comments that one call of `postOnLines` takes. It posts all of them or none. */
  batchSize: number;
  postOnLines: (head: string, comments: (Spot & { body: string })[]) => Promise<void>;
  edit: (comment: Comment, body: string) => Promise<void>;
  setResolved: (comment: Comment, isResolved: boolean) => Promise<void>;
}

export function statusOf(error: unknown): number | undefined {
  return (error as { status?: number }).status;
}
