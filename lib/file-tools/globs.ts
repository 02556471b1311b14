import { posix } from 'node:path';
import picomatch from 'picomatch/posix.js';
import { type Content, ToolError } from './contract.js';

export interface PathFilter {
  matches: (path: string) => boolean;
  /** Where to look in a folder on disk. Dependency folders are large, so they are skipped unless a glob names them. */
  startsIn: (folder: string) => string[];
}

/** Turns a path or a glob from the model into one that is relative to the reviewer's folder, `root`. */
export function toRelative(given: string, root: string): string {
  const withSlashes = (path: string): string => (process.platform === 'win32' ? path.replaceAll('\\', '/') : path);
  const prefix = `${withSlashes(root)}/`;
  const whole = withSlashes(given);
  // Windows ignores letter case, and models write the drive's letter in either.
  const fold = (path: string): string => (process.platform === 'win32' ? path.toLowerCase() : path);
  const path = posix.normalize(fold(`${whole}/`).startsWith(fold(prefix)) ? whole.slice(prefix.length) : whole);
  if (/^(\/|\.\.(\/|$)|[A-Za-z]:\/)/.test(path))
    throw new ToolError('Only files in the repository can be read. Give a path from its root, such as src/app.js.');
  return path.replace(/\/$/, '');
}

/** A glob with no slash matches at any depth, a folder matches its files, and "!" excludes. */
export function createFilter(globs: string[], { root, workspaceLinks }: Content): PathFilter {
  // A workspace package's files are listed under their own folder, and not under its link.
  const resolve = (glob: string): string => {
    const path = toRelative(glob, root);
    const link = workspaceLinks.find((candidate) => `${path}/`.startsWith(`${candidate.path}/`));
    return link ? posix.join(link.target, path.slice(link.path.length)) : path;
  };
  const included: string[] = [];
  const excluded: string[] = [];
  for (const glob of globs) {
    if (glob.startsWith('!')) excluded.push(resolve(glob.slice(1)));
    else included.push(resolve(glob));
  }
  const isIncluded = included.length === 0 ? () => true : compile(included);
  const isExcluded = compile(excluded);

  const startsIn = (folder: string): string[] => {
    // Outside a repository, the folder on disk is all that there is.
    if (folder === '.') return [folder];
    const starts: string[] = [];
    for (const glob of included) {
      const { base } = picomatch.scan(glob);
      if (`${base}/`.startsWith(`${folder}/`)) starts.push(base);
      else if (mayLeadInto(folder, base) && glob.split(/[/{,}]/).includes(posix.basename(folder))) starts.push(folder);
    }
    return starts;
  };
  return { matches: (path) => isIncluded(path) && !isExcluded(path), startsIn };
}

// `base` is the part of a glob before its first wildcard. A plain name can match at any depth.
function mayLeadInto(folder: string, base: string): boolean {
  return !base.includes('/') || folder.startsWith(`${base}/`);
}

function compile(globs: string[]): (path: string) => boolean {
  const patterns: string[] = [];
  for (const glob of globs) {
    // picomatch would read these as a regular expression, and routes such as app/(auth)/ are common.
    const literal = glob.replace(/(?<!\\)[()|]/g, '\\$&');
    const anywhere = glob.includes('/') ? literal : `**/${literal}`;
    // Brackets can be a set of characters, or a part of a name such as [...slug].
    for (const pattern of new Set([anywhere, anywhere.replace(/(?<!\\)[[\]]/g, '\\$&')]))
      patterns.push(...(glob === '.' ? ['**'] : [pattern, `${pattern}/**`]));
  }
  return picomatch(patterns, { dot: true });
}
