import type { Patch } from '../schema/patch.js';

export interface User {
  id: number;
  name: string;
}

export interface Comment {
  id: number;
  body: string;
  author: User;
  isOurs: boolean;
  createdAt: string;
  /** Shared by a comment and its replies. Null where a comment can have none, as in GitHub's conversation. */
  thread: string | null;
  /** Asks the forge whether anyone but its author has edited it. */
  wasEditedByOthers: () => Promise<boolean>;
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
  number: number;
  head: string;
  /** The ref under which the target's repository offers `head`. */
  headRef: string;
  /** Undefined for a fork's branch, whose name means nothing in this repository. */
  branch: string | undefined;
  /** The branch that it is to be merged into, and a commit of that branch. */
  target: string | undefined;
  base: string | undefined;
  author: User;
  isOpen: boolean;
  isDraft: boolean;
}

/** One pull request or merge request. Every list is whole, however many pages it takes. */
export interface Forge {
  readState: () => Promise<RequestState>;
  readPatches: () => Promise<Patch[]>;
  listComments: () => Promise<Comment[]>;
  mayWrite: (user: User) => Promise<boolean>;
  post: (body: string) => Promise<void>;
  /** Posts in the comment's thread, or else in the conversation. */
  reply: (comment: Comment, body: string) => Promise<void>;
  /** The most comments that one call of `postOnLines` takes. It posts all of them or none. */
  batchSize: number;
  /** `heading` introduces the comments, where the forge posts them as one review. */
  postOnLines: (head: string, comments: (Spot & { body: string })[], heading: string) => Promise<void>;
  /** What follows the opening fence of a suggestion for these lines. */
  suggestionTag: (spot: Spot) => string;
  edit: (comment: Comment, body: string) => Promise<void>;
  setResolved: (comment: Comment, isResolved: boolean) => Promise<void>;
}

export function statusOf(error: unknown): number | undefined {
  return (error as { status?: number }).status;
}

/** For `catch`: a stranger is no member, and a deleted account is no user. */
export function falseIfNotFound(error: unknown): false {
  if (statusOf(error) !== 404) throw error;
  return false;
}
