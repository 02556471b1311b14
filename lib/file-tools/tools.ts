import { formatBytes, formatNumber, nameSome } from '../util/words.js';
import { type Call, type Content, type Reply, ToolError } from './contract.js';
import { createFilter, toRelative } from './globs.js';
import { createPage } from './page.js';
import { search } from './search.js';
import { largestFile, openView, splitLines, type View } from './view.js';

const longestLine = 2000;

/** Answers one call of `read_file`, `search` or `list_files`. */
export async function runTool(content: Content, call: Call): Promise<Reply> {
  try {
    return { text: await answer(content, call), isError: false };
  } catch (error) {
    if (error instanceof ToolError) return { text: error.message, isError: true };
    throw error;
  }
}

async function answer(content: Content, call: Call): Promise<string> {
  const view = await openView(content, (call.tool !== 'list_files' && call.version) || 'head');
  if (call.tool === 'read_file') return readFile(view, toRelative(call.path, content.root), call);

  const files = view.list(createFilter(call.globs ?? [], content));
  const installed = content.folders.map(({ path }) => path).filter((path) => path !== '.');
  const hint =
    installed.length > 0
      ? `\n[Installed packages count only if a glob names their folder: ${nameSome(installed)}]`
      : '';
  if (files.length === 0) return `No file matches the globs.${hint}`;
  if (call.tool === 'search') {
    const found = await search(view, files, call.pattern, call.context ?? 0);
    return found.startsWith('No matches.') ? found + hint : found;
  }
  return listPaths(files.map(({ path }) => path)) + (call.globs?.length ? '' : hint);
}

async function readFile(view: View, path: string, range: { start?: number; end?: number }): Promise<string> {
  let lines: string[] | undefined;
  await view.read([await view.find(path)], (_, text) => {
    if (typeof text === 'string') lines = splitLines(text);
  });
  if (lines === undefined) throw new ToolError(`That file is binary, unreadable or above ${formatBytes(largestFile)}.`);
  if (lines.length === 0) return '[The file is empty.]';

  const start = range.start || 1;
  const end = Math.min(range.end || lines.length, lines.length);
  if (start > lines.length) throw new ToolError(`The file ends at line ${lines.length}.`);
  if (end < start) throw new ToolError('end is before start.');

  const page = createPage();
  for (let number = start; number <= end; number++) {
    const line = lines[number - 1] as string;
    const cut = line.length > longestLine ? ' [line cut: search shows the text around a match]' : '';
    if (!page.add(`${number} ${line.slice(0, longestLine)}${cut}`))
      return `${page.text()}\n[The file has ${lines.length} lines. For more, call again with start=${number}.]`;
  }
  return page.text();
}

function listPaths(paths: string[]): string {
  const page = createPage();
  for (const [index, path] of paths.entries()) {
    if (page.add(path)) continue;
    const rest = paths.slice(index);
    const folders = new Set(rest.map((file) => file.split('/', 2).join('/')));
    return `${page.text()}\n[${formatNumber(rest.length)} more files. To see them, give globs such as ${nameSome([...folders], 30)}.]`;
  }
  return page.text();
}
