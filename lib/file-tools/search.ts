import { messageOf, shorten } from '../util/words.js';
import { ToolError } from './contract.js';
import { createPage, type Page } from './page.js';
import { type File, splitLines, type View } from './view.js';

// Files are read in batches, so that a search which fills its page early need not read the rest.
const filesPerBatch = 2000;
const longestLine = 400;

/** Matches as `path:line:text`, and the lines around them as `path-line-text`. Null if there are none. */
export async function search(view: View, files: File[], pattern: string, context: number): Promise<string | null> {
  const expression = compile(pattern);
  const page = createPage();
  let stoppedAt: string | undefined;
  for (let start = 0; start < files.length && stoppedAt === undefined; start += filesPerBatch) {
    await view.read(files.slice(start, start + filesPerBatch), ({ path }, text) => {
      if (text === null || stoppedAt !== undefined) return;
      if (!addMatches(page, path, splitLines(text), expression, context)) stoppedAt = path;
    });
  }
  if (stoppedAt === undefined) return page.text() || null;
  return `${page.text()}\n[Cut off in ${stoppedAt}. For the rest, narrow the pattern or the globs, or ask for less context.]`;
}

// Models write patterns for grep and ripgrep. These are the two common forms that JavaScript would misread.
function compile(pattern: string): RegExp {
  const classes: Record<string, string> = {
    space: '\\s',
    blank: ' \\t',
    digit: '0-9',
    alpha: 'A-Za-z',
    alnum: 'A-Za-z0-9',
    upper: 'A-Z',
    lower: 'a-z',
    word: '\\w',
  };
  const ignoresCase = pattern.startsWith('(?i)');
  const source = pattern.slice(ignoresCase ? 4 : 0).replace(/\[:([a-z]+):\]/g, (whole, name) => classes[name] ?? whole);
  try {
    return new RegExp(source, ignoresCase ? 'i' : '');
  } catch (error) {
    const fault = messageOf(error).split(': ').at(-1) ?? '';
    throw new ToolError(`The pattern is not a valid JavaScript regular expression: ${shorten(fault, 100)}.`);
  }
}

/** Returns false once the page is full. */
function addMatches(page: Page, path: string, lines: string[], expression: RegExp, context: number): boolean {
  let firstUnprinted = 0;
  for (const [index, line] of lines.entries()) {
    if (!expression.test(line)) continue;
    const last = Math.min(index + context, lines.length - 1);
    for (let shown = Math.max(firstUnprinted, index - context); shown <= last; shown++) {
      const text = lines[shown] as string;
      const column = text.search(expression);
      const separator = column < 0 ? '-' : ':';
      if (!page.add([path, shown + 1, cutAround(text, column)].join(separator))) return false;
    }
    firstUnprinted = last + 1;
  }
  return true;
}

function cutAround(line: string, column: number): string {
  if (line.length <= longestLine) return line;
  const start = Math.max(0, column - longestLine / 4);
  return (start > 0 ? '…' : '') + shorten(line.slice(start), longestLine);
}
