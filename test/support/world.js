// A throwaway home, a repository and a scripted model, with the built command and the real Codex.
import { execFileSync } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { shareCompiledCode, takeHeadStart } from './head-start.js';
import { startModel } from './model.js';
import { honest } from './reviewer.js';

export const projectRoot = fileURLToPath(new URL('../..', import.meta.url));
export const bin = join(projectRoot, 'dist/codex-review.cjs');
export const codexVersions = {
  newest: join(projectRoot, 'tools/codex/node_modules/@openai/codex/bin/codex.js'),
  oldest: join(projectRoot, 'tools/full-suite/node_modules/codex-oldest/bin/codex.js'),
};
export const defaultCodex = process.env.TEST_CODEX || 'newest';

/**
 * The repository has one commit on `main`, and is on the branch `feature`.
 * Without a `headStart`, neither the command nor Codex has ever run in this home.
 */
export async function createWorld({
  codex = defaultCodex,
  files = { 'app.js': 'export const one = 1;\n' },
  headStart = undefined,
} = {}) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'codex-review-test-')));
  const home = join(dir, 'home');
  for (const folder of ['home/.codex', 'tmp']) mkdirSync(join(dir, folder), { recursive: true });
  writeFileSync(
    join(home, '.gitconfig'),
    '[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n',
  );
  const model = await startModel(honest);
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    TMPDIR: join(dir, 'tmp'),
    CODEX_HOME: join(home, '.codex'),
    CODEX_REVIEW_CODEX: codexVersions[codex],
    GIT_CONFIG_NOSYSTEM: '1',
  };
  const configureCodex = ({ top = '', tables = '', retries = 0, url = model.url } = {}) =>
    writeFileSync(join(env.CODEX_HOME, 'config.toml'), codexConfig({ top, tables, retries, url }));
  configureCodex();

  const cleanUps = [model.close];
  const world = {
    ...checkoutAt(join(dir, 'repo'), env),
    dir,
    home,
    model,
    configureCodex,
    /** Gives the repository an `origin` that holds `main`. */
    addRemote() {
      const url = join(dir, 'team', 'project.git');
      world.git('init', '-q', '--bare', url);
      world.git('remote', 'add', 'origin', url);
      world.git('push', '-q', 'origin', 'main');
      return url;
    },
    /** Another machine: a clone with a state folder of its own. */
    clone(name, ...flags) {
      world.git('clone', '-q', ...flags, `file://${join(dir, 'team', 'project.git')}`, join(dir, name));
      const clone = checkoutAt(join(dir, name), { ...env, CODEX_REVIEW_HOME: join(dir, `${name}-state`) });
      if (headStart) shareCompiledCode(headStart, clone.state);
      return clone;
    },
    onClose: (cleanUp) => cleanUps.push(cleanUp),
    close() {
      for (const cleanUp of cleanUps) cleanUp();
      rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
    },
  };
  if (headStart) takeHeadStart(headStart, world);
  mkdirSync(world.root);
  world.git('init', '-q');
  if (files) {
    world.commit(files, 'Start');
    world.git('checkout', '-qb', 'feature');
  }
  return world;
}

export function checkoutAt(root, env) {
  const state = env.CODEX_REVIEW_HOME ?? join(env.HOME, '.codex-review');
  const self = {
    root,
    env,
    state,
    /** What the library needs to work here. */
    context: { cwd: root, env },
    git: (...args) =>
      execFileSync('git', args, { cwd: root, env, encoding: 'utf8', stdio: 'pipe', maxBuffer: 2 ** 30 }).trim(),
    /** Null deletes a file. */
    write(files) {
      for (const [name, content] of Object.entries(files)) {
        const path = name.startsWith('/') ? name : join(root, name);
        mkdirSync(dirname(path), { recursive: true });
        if (content === null) rmSync(path, { recursive: true, force: true });
        else writeFileSync(path, content);
      }
    },
    read: (name) => readFileSync(name.startsWith('/') ? name : join(root, name), 'utf8'),
    commit(files = {}, message = 'Change') {
      self.write(files);
      self.git('add', '-A');
      self.git('commit', '-q', '--allow-empty', '-m', message);
      return self.git('rev-parse', 'HEAD');
    },
    exec: (file, args, options = {}) =>
      execa(file, args, {
        cwd: root,
        reject: false,
        extendEnv: false,
        input: '',
        ...options,
        env: { ...env, ...options.env },
      }),
    cli: (args = [], options = {}) => self.exec(process.execPath, [bin, ...args], options),
    /** The JSON result, with the exit code added as `code`. */
    async json(args, options) {
      const { stdout, stderr, exitCode } = await self.cli([args[0], '--json', ...args.slice(1)], options);
      if (!stdout.startsWith('{')) throw new Error(`No JSON (exit ${exitCode}): ${stdout}${stderr}`);
      return { ...JSON.parse(stdout), code: exitCode };
    },
    review: (...args) => self.json(['review', ...args]),
    status: (...args) => self.json(['status', ...args]),
    logFiles: () => filesUnder(join(state, 'projects')).filter((path) => path.endsWith('.jsonl')),
    logText: () =>
      self
        .logFiles()
        .map((path) => readFileSync(path, 'utf8'))
        .join(''),
    records: () =>
      (self.logText().match(/.+/g) ?? [])
        .map((line) => JSON.parse(line))
        .sort((a, b) => a.timestamp.localeCompare(b.timestamp)),
  };
  return self;
}

/** Whether Codex's sandbox starts here. It asks Codex alone, so that a fault of ours cannot switch tests off. */
export async function hasSandbox(world) {
  return (await world.exec(world.env.CODEX_REVIEW_CODEX, ['sandbox', '--', 'git', '--version'])).exitCode === 0;
}

export function filesUnder(folder) {
  if (!existsSync(folder)) return [];
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) =>
    entry.isDirectory() ? filesUnder(join(folder, entry.name)) : [join(folder, entry.name)],
  );
}

/** The command lines of the live processes that carry this world's Codex home. Linux only. */
export function processesOf({ env }) {
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      try {
        const isOurs = readFileSync(`/proc/${pid}/environ`, 'utf8').includes(`CODEX_HOME=${env.CODEX_HOME}\0`);
        return isOurs
          ? [{ pid: Number(pid), command: readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ') }]
          : [];
      } catch {
        return [];
      }
    });
}

/** Source-like text of about this many bytes, different for each seed. */
export function filler(bytes, seed = 0) {
  let text = '';
  for (let line = 0; text.length < bytes; line++)
    text += `export const value${seed}_${line} = compute(${(line * 7919 + seed) % 10007}, 'item-${line}');\n`;
  return text;
}

function codexConfig({ top, tables, retries, url }) {
  return `${top}
model_provider = "test"
check_for_update_on_startup = false
chatgpt_base_url = "${url}/backend/"
[analytics]
enabled = false
[features]
plugins = false
apps = false
[model_providers.test]
name = "test"
base_url = "${url}/v1"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = ${retries}
${tables}
`;
}
