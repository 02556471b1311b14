// Finds the `/codex-review` commands in a request's comments. Whether their authors may give them is decided elsewhere.
import type { Comment } from './forge.js';
import { readThread } from './markers.js';

export interface Command {
  comment: Comment;
  /** In lower case, and not always one that exists. */
  verb: string;
  /** The id or the start of one that a dismissal names, or else the finding whose thread the comment is in. */
  finding: string | undefined;
  /** A dismissal's reason, or the question. */
  text: string;
}

const codeAndHiddenText = /^ {0,3}(```|~~~)[\s\S]*?(^ {0,3}\1|(?![\s\S]))|<!--[\s\S]*?(-->|(?![\s\S]))/gm;
const commandLine = /^\uFEFF? {0,3}\/codex-review[ \t]+(\w+)[:,.!]?(.*)/gim;

/** Each command that starts a line, outside quotes, code and our own comments. */
export function findCommands(comments: Comment[]): Command[] {
  const findingOfThread = new Map<string | null, string>();
  for (const comment of comments) {
    const [id] = readThread(comment) ?? [];
    if (id && comment.thread !== null) findingOfThread.set(comment.thread, id);
  }

  const commands: Command[] = [];
  for (const comment of comments) {
    if (comment.body.startsWith('<!-- codex-review ')) continue;
    const finding = findingOfThread.get(comment.thread);
    const prose = comment.body.replace(codeAndHiddenText, (text) => text.replace(/./g, ' '));
    for (const { 0: line, 1: word = '', 2: rest = '', index } of prose.matchAll(commandLine)) {
      const verb = word.toLowerCase();
      if (verb === 'dismiss') {
        commands.push({ comment, verb, ...readDismissal(rest.trim(), finding) });
        continue;
      }
      // A question goes on to the end of the comment, and can have code in it.
      commands.push({ comment, verb, finding, text: comment.body.slice(index + line.length - rest.length).trim() });
      if (verb === 'ask') break;
    }
  }
  return commands;
}

function readDismissal(words: string, ofThread: string | undefined): Pick<Command, 'finding' | 'text'> {
  const [, first = '', rest = ''] = /^`?(\w+)`?[:,]?(.*)/.exec(words) ?? [];
  const id = first.toLowerCase();
  // In a thread the id is optional, so it must be told from words such as "feed".
  const looksLikeId = /^f[0-9a-f]{3,10}$/.test(id) && (/\d/.test(id) || id.length > 6);
  const namesId = id !== '' && (ofThread === undefined || looksLikeId);
  const reason = namesId ? rest.trim() : words;
  // People type the command's own flags. `--undo` must never pass for a reason to dismiss.
  const text = /(^|\s)(--|[–—])undo\b/i.test(reason) ? '' : reason.replace(/^--reason[ =]*/, '');
  return { finding: namesId ? id : ofThread, text };
}
