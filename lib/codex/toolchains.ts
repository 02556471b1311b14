// Finds the folders that compilers and runtimes need, so that they work inside the reviewer's sandbox.
import { existsSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import type { Environment } from '../schema/options.js';
import { memoize } from '../util/collections.js';
import { realPaths, userHome } from '../util/files.js';
import { findProgram, foldersOnPath } from '../util/programs.js';

// Never a tool's whole folder, which also holds its credentials.
const cachesInHome = [
  '.m2/repository',
  '.gradle/caches/modules-2',
  '.nuget/packages',
  '.pub-cache/hosted',
  '.gem/ruby',
  '.cache/pypoetry/virtualenvs',
  'Library/Caches/pypoetry/virtualenvs',
  '.local/share/virtualenvs',
  '.local/share/uv/python',
  '.volta/tools',
];
// pyenv, rbenv, asdf and mise share this layout, with a folder `shims` on PATH.
const versionManager = ['shims', 'bin', 'versions', 'version', 'installs', 'libexec', 'plugins', 'pyenv.d', 'rbenv.d'];
// Tools whose folder a variable can move, and the parts of it that the reviewer needs.
const toolHomes = [
  { variable: 'CARGO_HOME', inHome: '.cargo', parts: ['registry', 'git/checkouts'] },
  { variable: 'RUSTUP_HOME', inHome: '.rustup', parts: ['toolchains', 'settings.toml', 'update-hashes'] },
  { variable: 'GOPATH', inHome: 'go', parts: ['pkg/mod'] },
  { variable: 'GOMODCACHE', parts: ['.'] },
  { variable: 'GOROOT', parts: ['.'] },
  { variable: 'JAVA_HOME', parts: ['.'] },
  { variable: 'DEVELOPER_DIR', parts: ['.'] },
  { variable: 'PYENV_ROOT', inHome: '.pyenv', parts: versionManager },
  { variable: 'RBENV_ROOT', inHome: '.rbenv', parts: versionManager },
  { variable: 'ASDF_DATA_DIR', inHome: '.asdf', parts: versionManager },
  { variable: 'MISE_DATA_DIR', inHome: '.local/share/mise', parts: versionManager },
];
const versionVariables = ['PYENV_VERSION', 'RBENV_VERSION', 'RUSTUP_TOOLCHAIN'];
// Not `var` or the rest of `etc`, which hold databases and their passwords. Node cannot start without OpenSSL's config.
const homebrew = ['Cellar', 'opt', 'lib', 'share', 'Frameworks', 'etc/openssl@3', 'etc/ca-certificates'];
const machineWide = [
  '/nix/store',
  // Apple's /usr/bin/git only starts the git in one of these.
  '/Library/Developer/CommandLineTools',
  '/Applications/Xcode.app',
  '/var/db/xcode_select_link',
  '/var/select/developer_dir',
];
const runtimes = ['git', 'node', 'python3', 'ruby', 'go', 'java', 'php', 'perl'];

/** Folders that may or may not exist. */
export function findToolchainFolders(env: Environment): string[] {
  // The selected Xcode can have any name, such as Xcode-beta.app, and its git needs all of the bundle.
  const bundles = realPaths(machineWide).map((path) => path.replace(/(?<=\.app)\/.*/, ''));
  const folders = [...bundles, ...cachesInHome.map((cache) => join(userHome(env), cache))];
  const addParts = (parent: string, parts: string[]): void =>
    void folders.push(...parts.map((part) => join(parent, part)));

  for (const { variable, inHome, parts } of toolHomes) {
    const location = firstFolder(env[variable]) ?? (inHome && join(userHome(env), inHome));
    if (location) addParts(location, parts);
  }
  for (const folder of realPaths(foldersOnPath(env))) {
    const prefix = dirname(folder);
    folders.push(folder);
    if (basename(folder) === 'shims') addParts(prefix, versionManager);
    if (existsSync(join(prefix, 'Cellar'))) addParts(prefix, homebrew);
  }
  // This Node runs the sandbox check, and need not be the one on PATH.
  for (const program of realPaths([process.execPath, ...findRuntimes(env)])) {
    const prefix = dirname(dirname(program));
    folders.push(dirname(program));
    if (basename(dirname(program)) !== 'bin') continue;
    const isGoRoot = existsSync(join(prefix, 'src/runtime'));
    addParts(prefix, isGoRoot ? ['.'] : ['lib', 'lib64', 'libexec']);
  }
  return folders;
}

/** The variables by which toolchains find those folders. Only real paths exist in the sandbox. */
export function toolchainVariables(env: Environment): Record<string, string> {
  const variables: Record<string, string> = {};
  for (const variable of ['HOME', ...toolHomes.map((home) => home.variable)]) {
    const [location] = realPaths([firstFolder(env[variable]) ?? '']);
    if (location !== undefined) variables[variable] = location;
  }
  for (const variable of versionVariables) {
    if (env[variable]) variables[variable] = env[variable];
  }
  return variables;
}

/** PATH with no links in it. In the Linux sandbox, a folder that is reached through a link does not exist. */
export function resolveSearchPath(env: Environment): string {
  const folders = realPaths(foldersOnPath(env));
  for (const program of findRuntimes(env)) {
    // The program can be a link too, by way of a folder such as nvm's `current`. Its real folder then takes over.
    const [listed = '', real = ''] = realPaths([dirname(program), program]);
    if (!folders.includes(dirname(real))) folders.splice(folders.indexOf(listed) + 1, 0, dirname(real));
  }
  return [...new Set(folders)].join(delimiter);
}

// Each search tries every folder on PATH, and one run needs the answer four times.
const findRuntimes = memoize((env: Environment) => runtimes.flatMap((name) => findProgram(name, env) ?? []));

// GOPATH can be a list.
function firstFolder(value: string | undefined): string | undefined {
  const folder = value?.split(delimiter)[0];
  return folder && isAbsolute(folder) ? folder : undefined;
}
