import { formatBytes, nameSome, shorten } from '../util/words.js';
import { createPage, type Page } from './page.js';
import { compilePattern } from './pattern.js';
import { type File, largestFile, splitLines, type View } from './view.js';

// Files are read in batches, so that a search which fills its page early need not read the rest.
const filesPerBatch = 2000;
const longestLine = 400;

/** Matches as `path:line:text`, and the lines around them as `path-line-text`. */
export async function search(view: View, files: File[], pattern: string, context: number): Promise<string> {
  const expression = compilePattern(pattern);
  const page = createPage();
  const tooLarge: string[] = [];
  let stoppedAt: string | undefined;
  for (let start = 0; start < files.length && stoppedAt === undefined; start += filesPerBatch) {
    await view.read(files.slice(start, start + filesPerBatch), ({ path }, text) => {
      if (text === undefined) tooLarge.push(path);
      if (typeof text !== 'string' || stoppedAt !== undefined) return;
      if (!addMatches(page, path, splitLines(text), expression, context)) stoppedAt = path;
    });
  }
  const rows = [page.text() || 'No matches.'];
  if (page.text() === '' && /\\[|<>]/.test(pattern)) rows.push('[Here \\|, \\< and \\> are literal. Use | and \\b.]');
  if (tooLarge.length > 0)
    rows.push(`[Not searched, as unreadable or above ${formatBytes(largestFile)}: ${nameSome(tooLarge)}]`);
  if (stoppedAt !== undefined)
    rows.push(`[Cut off in ${stoppedAt}. For the rest, narrow the pattern or the globs, or ask for less context.]`);
  return rows.join('\n');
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
