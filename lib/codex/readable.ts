import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join, resolve, sep } from 'node:path';
import type { Environment } from '../schema/options.js';
import { isWithin, userHome } from '../util/files.js';
import { findProgram } from '../util/programs.js';
import { codexHome } from './settings.js';

/** What the reviewer may read beside its own folder and the system's. Every other path does not exist for it. */
export interface Access {
  readable: string[];
  /** The private paths that lie inside something readable. */
  denied: string[];
}

export interface Surroundings {
  env: Environment;
  /** The reviewer's own folder. */
  root: string;
  /** The checkout and the state folder. */
  private: string[];
  /** Codex itself, dependency folders and the user's `read`. */
  wanted: string[];
}

// What Codex's `:minimal` opens.
const systemFolders = ['/usr', '/bin', '/sbin', '/lib', '/lib64', '/etc', '/nix/store', '/run/current-system'];

// Never a tool's whole folder, which also holds its credentials.
const packageCaches =
  `.cargo/registry .cargo/git/checkouts .rustup/toolchains .rustup/settings.toml go/pkg/mod .m2/repository
  .gradle/caches/modules-2 .nuget/packages .pub-cache/hosted .gem/ruby .cache/pypoetry/virtualenvs .local/share/virtualenvs
  .local/share/uv/python .local/share/mise/installs .asdf/installs .pyenv/versions .pyenv/libexec .pyenv/version
  .rbenv/versions .rbenv/libexec .volta/tools /opt/homebrew/Cellar /opt/homebrew/opt /opt/homebrew/lib`.split(/\s+/);
const runtimes = ['git', 'node', 'python3', 'ruby', 'go', 'java', 'php', 'perl'];

export function planAccess({ env, root, wanted, private: own }: Surroundings): Access {
  const home = userHome(env);
  const closed = resolveAll([home, codexHome(env), ...own]);
  const isOpenable = (path: string): boolean => !closed.some((folder) => isWithin(folder, path));
  const isInOwn = (path: string): boolean =>
    resolveAll(own).some((folder) => isWithin(path, folder) && !isWithin(home, folder));
  const tools = [...toolchains(env), ...packageCaches.map((cache) => resolve(home, cache))];
  const candidates = [...resolveAll(tools).filter((path) => isOpenable(path) && !isInOwn(path)), ...resolveAll(wanted)];
  // Codex takes a path with these characters for a glob, and refuses to read by one.
  const opened = [...new Set(candidates)].filter((path) => !closed.includes(path) && !isGlob(path));
  const outer = [...resolveAll(systemFolders), ...opened];
  const readable = opened.filter((path) => !outer.some((folder) => folder !== path && isWithin(path, folder)));

  const exposed = closed.filter((path) => outer.some((folder) => isWithin(path, folder)));
  const denied = new Set(
    exposed.flatMap((folder) =>
      denyAllBut(
        folder,
        [root, ...opened].filter((path) => !isWithin(folder, path)),
      ),
    ),
  );
  return {
    readable,
    denied: [...denied].filter((path) => ![...denied].some((folder) => folder !== path && isWithin(path, folder))),
  };
}

// The folders on PATH, and the libraries beside the runtimes in them.
function toolchains(env: Environment): string[] {
  const folders = (env.PATH ?? env.Path ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
  const bins = resolveAll(runtimes.flatMap((name) => findProgram(name, env) ?? [])).map(dirname);
  const prefixes = bins.filter((folder) => basename(folder) === 'bin').map(dirname);
  const libraries = prefixes.flatMap((prefix) =>
    ['lib', 'lib64', 'libexec', 'pkg/tool'].map((name) => join(prefix, name)),
  );
  return [...folders, ...bins, ...libraries];
}

// A denied folder hides what is readable inside it, so it is taken apart down to those paths.
function denyAllBut(path: string, spared: string[]): string[] {
  if (spared.includes(path)) return [];
  if (isGlob(path)) return [path.slice(0, path.lastIndexOf(sep, path.search(globCharacter)))];
  if (!spared.some((inner) => isWithin(inner, path))) return [path];
  // The sandbox does not start if it must hide a link.
  const entries = readdirSync(path, { withFileTypes: true }).filter((entry) => !entry.isSymbolicLink());
  return entries.flatMap(({ name }) => denyAllBut(join(path, name), spared));
}

const globCharacter = /[*?[\]]/;

function isGlob(path: string): boolean {
  return globCharacter.test(path);
}

function resolveAll(paths: string[]): string[] {
  return paths.filter((path) => existsSync(path)).map((path) => realpathSync.native(path));
}
