import * as z from 'zod';
import type { Comment } from './forge.js';

// A marker counts only as the first line of a comment that our own account wrote.

const ledgerSchema = z.object({
  run: z.string().nullable(),
  head: z.string(),
  at: z.string(),
  /** Tokens and dollars, by run. */
  costs: z.record(z.string(), z.tuple([z.number(), z.number().nullable()])),
  /** The title of each finding that the request has had, and whether it is fixed. */
  findings: z.record(z.string(), z.tuple([z.string(), z.boolean()])),
});

/** What the summary remembers of earlier runs. It is only ever shown: the gate goes by the log. */
export type Ledger = z.infer<typeof ledgerSchema>;

export type ThreadState = 'open' | 'fixed' | 'dismissed';

export interface Thread {
  comment: Comment;
  state: ThreadState;
  /** The finding's words, below the marker and the line that says how it ended. */
  text: string;
}

export interface DismissCommand {
  comment: Comment;
  finding: string;
  reason: string;
}

export function summaryMarker(ledger: Ledger): string {
  return `<!-- codex-review summary ${Buffer.from(JSON.stringify(ledger)).toString('base64')} -->`;
}

export function findSummary(comments: Comment[]): { comment: Comment; ledger?: Ledger } | undefined {
  const comment = comments.find(({ isOurs, body }) => isOurs && body.startsWith('<!-- codex-review summary '));
  if (!comment) return undefined;
  try {
    const stored = Buffer.from(comment.body.split(' ')[3] ?? '', 'base64').toString();
    return { comment, ledger: ledgerSchema.parse(JSON.parse(stored)) };
  } catch {
    // Someone edited it. The next summary starts its count again.
    return { comment };
  }
}

export function threadBody(id: string, state: ThreadState, ending: string, text: string): string {
  return `<!-- codex-review finding ${id} ${state} -->\n${state === 'open' ? '' : `${ending}\n\n`}${text}`;
}

export function findThreads(comments: Comment[]): Map<string, Thread> {
  const threads = new Map<string, Thread>();
  for (const comment of comments.filter(({ isOurs }) => isOurs)) {
    const body = comment.body.replaceAll('\r\n', '\n');
    const [, id, state, rest = ''] =
      /^<!-- codex-review finding (\w+) (open|fixed|dismissed) -->\n(.*)/s.exec(body) ?? [];
    const text = state === 'open' ? rest : rest.replace(/^.*\n\n/, '');
    if (id && !threads.has(id)) threads.set(id, { comment, state: state as ThreadState, text });
  }
  return threads;
}

/** Each `/codex-review dismiss ID reason` that starts a line, outside quotes, code and our own comments. */
export function findDismissCommands(comments: Comment[]): DismissCommand[] {
  return comments
    .filter(({ body }) => !body.startsWith('<!-- codex-review '))
    .flatMap((comment) => {
      const prose = comment.body.replace(
        /^ {0,3}(```|~~~)[\s\S]*?(^ {0,3}\1|(?![\s\S]))|<!--[\s\S]*?(-->|(?![\s\S]))/gm,
        '',
      );
      const orders = prose.matchAll(/^\uFEFF? {0,3}\/codex-review[ \t]+dismiss[ \t]+`?(\w+)`?[:,]?(.*)/gim);
      return [...orders].map(([, finding = '', reason = '']) => ({
        comment,
        finding: finding.toLowerCase(),
        // People type the command's own flags. `--undo` must never pass for a reason to dismiss.
        reason: /(^|\s)(--|[–—])undo\b/i.test(reason) ? '' : reason.trim().replace(/^--reason[ =]*/, ''),
      }));
    });
}
