// Front matter limits a rules file to some paths. People write `globs: **/*.ts` without quotes, which is not valid
// YAML, so the few fields that matter are read as text.
import picomatch from 'picomatch/posix.js';
import type { Candidate } from './locate.js';

/** The file's rules without its front matter, or null if they apply to none of the changed paths. */
export function applyScope({ scope, folder }: Candidate, text: string, changed: string[]): string | null {
  if (scope === null) return text;
  const [, frontMatter = '', body = text] =
    /^---[ \t]*\n(.*?)^---[ \t]*$(.*)/ms.exec(text.startsWith('---') ? text : '') ?? [];
  const listOf = (field: string): string[] => readList(frontMatter, field);
  const matchesChange = (globs: string[]): boolean => {
    // In a nested folder, people write globs from there and from the root.
    const anchored = globs.map((glob) => glob.replace(/\/$/, '/**').replace(/^(!?)\.?\//, '$1'));
    const ignore = anchored.filter((glob) => /^!./.test(glob)).map((glob) => glob.slice(1));
    const wanted = anchored.filter((glob) => !glob.startsWith('!'));
    const matches = picomatch(wanted.length === 0 && ignore.length > 0 ? ['**'] : wanted, { dot: true, ignore });
    const inside = changed.filter((path) => folder === '.' || path.startsWith(`${folder}/`));
    return inside.some((path) => matches(path) || (folder !== '.' && matches(path.slice(folder.length + 1))));
  };

  const applies = {
    copilot: () => !listOf('excludeAgent').includes('code-review') && matchesChange(listOf('applyTo')),
    claude: () => listOf('paths').length === 0 || matchesChange(listOf('paths')),
    // A Cursor rule with neither field is used only when someone asks for it. Its `*.ts` matches at any depth.
    cursor: () =>
      listOf('alwaysApply')[0]?.toLowerCase() === 'true' ||
      matchesChange(listOf('globs').map((glob) => glob.replace(/^(!?)([^/]+)$/, '$1**/$2'))),
  };
  return applies[scope]() ? body.trim() : null;
}

// The value can be one line with commas, a list in brackets, or a block of lines.
function readList(frontMatter: string, field: string): string[] {
  const value =
    new RegExp(`^["']?${field}["']?[ \\t]*:(.*(?:\\n(?:[ \\t\\]#-].*|(?=\\n)))*)`, 'im').exec(frontMatter)?.[1] ?? '';
  const withoutComments = value.replace(/\s#.*/g, '').trim();
  const items = withoutComments.replace(/^\[(.*)\]$|^[>|]-?\n/s, '$1').match(/(?:\{[^}]*\}|[^,\n])+/g) ?? [];
  return items.map((item) => item.replace(/^\s*-\s|["']/g, '').trim()).filter(Boolean);
}
