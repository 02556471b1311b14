import type { Attempt } from '../gate/judge.js';
import type { Answer } from '../schema/answer.js';
import type { ReviewerName } from '../schema/finding.js';
import { sum } from '../util/collections.js';

/** What came back for one part, or for several together. */
export interface Reply {
  /** The last attempt at each part. */
  attempts: (Attempt & { reviewer: ReviewerName })[];
  /** The answers of earlier attempts that had to be repeated. They cover nothing, but their findings count. */
  replaced: Answer[];
  model: string | null;
  notes: string[];
  /** How many of the attempts were answered in an earlier run. */
  reused: number;
}

export const emptyReply: Reply = { attempts: [], replaced: [], model: null, notes: [], reused: 0 };

export function combineReplies(replies: Reply[]): Reply {
  return {
    attempts: replies.flatMap(({ attempts }) => attempts),
    replaced: replies.flatMap(({ replaced }) => replaced),
    model: replies.find(({ model }) => model)?.model ?? null,
    notes: replies.flatMap(({ notes }) => notes),
    reused: sum(replies, ({ reused }) => reused),
  };
}
