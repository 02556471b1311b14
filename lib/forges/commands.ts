// Finds the `/codex-review` commands in a request's comments. Whether their authors may give them is decided elsewhere.
import type { Comment } from './forge.js';
import { readThread } from './markers.js';

export interface Command {
  comment: Comment;
  /** In lower case, and not always one that exists. */
  verb: string;
  /** The id or the start of one that a dismissal names, or else the finding whose thread the comment is in. */
  finding: string | undefined;
  /** Our first comment in that thread, if `finding` was taken from it. */
  threadStart?: Comment;
  /** A dismissal's reason, the question, or the ids of the findings to fix. */
  text: string;
}

const codeAndHiddenText = /^ {0,3}(```|~~~)[\s\S]*?(^ {0,3}\1|(?![\s\S]))|<!--[\s\S]*?(-->|(?![\s\S]))/gm;
const commandLine = /^\uFEFF? {0,3}\/codex-review[ \t]+([^\s:]+):?(.*)/gim;

/** Each command that starts a line, outside quotes, code and our own comments. */
export function findCommands(comments: Comment[]): Command[] {
  const threads = new Map<string | null, { id: string; start: Comment }>();
  for (const comment of comments) {
    const [id] = readThread(comment) ?? [];
    if (id && comment.thread !== null && !threads.has(comment.thread))
      threads.set(comment.thread, { id, start: comment });
  }

  const commands: Command[] = [];
  for (const comment of comments) {
    if (comment.body.startsWith('<!-- codex-review ')) continue;
    const thread = threads.get(comment.thread);
    const ofThread = { finding: thread?.id, threadStart: thread?.start };
    const prose = comment.body.replace(codeAndHiddenText, (text) => text.replace(/./g, ' '));
    for (const { 0: line, 1: word = '', 2: rest = '', index } of prose.matchAll(commandLine)) {
      const verb = word.toLowerCase().replace(/[,.!]$/, '');
      if (verb === 'dismiss') {
        const { id, reason } = readDismissal(rest.trim(), thread !== undefined);
        commands.push({ comment, verb, text: reason, ...(id ? { finding: id } : ofThread) });
        continue;
      }
      if (verb === 'fix') {
        commands.push({ comment, verb, ...ofThread, text: rest.trim() });
        continue;
      }
      // A question goes on to the end of the comment, and can have code in it.
      commands.push({ comment, verb, ...ofThread, text: comment.body.slice(index + line.length - rest.length).trim() });
      if (verb === 'ask') break;
    }
  }
  return commands;
}

function readDismissal(words: string, isInThread: boolean): { id?: string; reason: string } {
  const [, first = '', rest = ''] = /^`?(\w+)`?[:,]?(.*)/.exec(words) ?? [];
  const id = first.toLowerCase();
  // In a thread the id is optional, so it must be told from words such as "feed".
  const looksLikeId = /^f[0-9a-f]{3,10}$/.test(id) && (/\d/.test(id) || id.length > 6);
  const namesId = isInThread ? looksLikeId : /^f[0-9a-f]+$/.test(id);
  const reason = namesId ? rest.trim() : words;
  const given = reason.replace(/^--reason[ =]*/, '');
  // People type the command's own flags, and ask for help. None of that may pass for a reason to dismiss.
  const isNoReason =
    /(^|\s)(--|[–—])undo\b|^(--?\w|\?)|^\W*(undo|help|reason)\W*$/i.test(given) || !/[\p{L}\p{N}]/u.test(given);
  const text = isNoReason ? '' : given;
  return { id: namesId ? id : undefined, reason: text };
}
