// We know our threads and answers by a hidden first line, which counts only in a comment of our own account.
import type { Comment } from './forge.js';

export type ThreadState = 'open' | 'fixed' | 'dismissed';

export interface Thread {
  comment: Comment;
  state: ThreadState;
  /** The finding's words, below the marker and the line that says how it ended. */
  text: string;
}

export function threadBody(id: string, state: ThreadState, ending: string, text: string): string {
  return `<!-- codex-review finding ${id} ${state} -->\n${state === 'open' ? '' : `${ending}\n\n`}${text}`;
}

/** The thread of each finding, by the finding's id. */
export function findThreads(comments: Comment[]): Map<string, Thread> {
  const threads = new Map<string, Thread>();
  for (const comment of comments) {
    const [id, thread] = readThread(comment) ?? [];
    if (id && thread && !threads.has(id)) threads.set(id, thread);
  }
  return threads;
}

export function readThread(comment: Comment): [id: string, thread: Thread] | undefined {
  if (!comment.isOurs) return undefined;
  const body = comment.body.replaceAll('\r\n', '\n');
  const [, id, state, rest = ''] =
    /^<!-- codex-review finding (\w+) (open|fixed|dismissed) -->\n(.*)/s.exec(body) ?? [];
  const text = state === 'open' ? rest : rest.replace(/^.*\n\n/, '');
  return id === undefined ? undefined : [id, { comment, state: state as ThreadState, text }];
}

export function answerMarker({ id, createdAt }: Comment): string {
  return `<!-- codex-review answer ${id} ${createdAt} -->`;
}

export function hasAnswer(question: Comment, comments: Comment[]): boolean {
  return comments.some(({ isOurs, body }) => isOurs && body.startsWith(answerMarker(question)));
}
