import { isUtf8 } from 'node:buffer';
import { spawn } from 'node:child_process';
import type { Environment } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { findProgram } from '../util/programs.js';

/** Where, and with which environment, git runs. */
export interface GitPlace {
  root: string;
  env: Environment;
  signal?: AbortSignal;
  /** Git settings that override the user's. */
  config?: Record<string, string>;
  /** In a partial clone, fetches those of the blobs that it lacks. */
  prefetch?: (blobs: string[]) => Promise<void>;
}

interface GitOptions {
  input?: string | Buffer;
  env?: Environment;
  maxBytes?: number;
}

interface GitOutcome {
  ok: boolean;
  overflowed: boolean;
  stdout: Buffer;
  stderr: string;
}

// Settings that could hide an edit, change the shape of a diff, run a hook or write inside .git.
const pins = [
  'core.fsmonitor=false',
  'core.untrackedCache=false',
  'core.ignoreStat=false',
  'core.trustctime=true',
  'core.checkStat=default',
  'core.splitIndex=false',
  'core.safecrlf=false',
  'core.quotePath=false',
  'core.useReplaceRefs=false',
  'index.sparse=false',
  'diff.suppressBlankEmpty=false',
  'gc.auto=0',
  'maintenance.auto=false',
].flatMap((pin) => ['-c', pin]);

// Git writes only into the state folder for us. A line that starts with "remote:" is about the server's disk.
const fullDiskLine = /^(?!remote:).*(No space left on device|Disk quota exceeded|Out of diskspace).*/im;

/** For commands that write an index or push: there is no folder of hooks at this path. */
export const withoutHooks: string[] = ['-c', 'core.hooksPath=/dev/null'];

/** A fetch that brings only what it is asked for, and runs no hook. */
export const bareFetch: string[] = [
  ...withoutHooks,
  'fetch',
  '--quiet',
  '--no-tags',
  '--no-write-fetch-head',
  '--no-recurse-submodules',
];

export async function git(place: GitPlace, args: string[], options: GitOptions = {}): Promise<Buffer> {
  const outcome = await tryGit(place, args, options);
  if (!outcome.ok) throw gitFailure(args, outcome.stderr);
  return outcome.stdout;
}

export async function gitText(place: GitPlace, args: string[], options: GitOptions = {}): Promise<string> {
  return (await git(place, args, options)).toString().trimEnd();
}

/** For commands whose failure is an answer. */
export async function tryGit(place: GitPlace, args: string[], options: GitOptions = {}): Promise<GitOutcome> {
  const chunks: Buffer[] = [];
  let room = options.maxBytes ?? Number.POSITIVE_INFINITY;
  const { ok, stderr } = await spawnGit(place, args, options, (chunk) => {
    chunks.push(chunk);
    room -= chunk.length;
    return room >= 0;
  });
  return { ok: ok && room >= 0, overflowed: room < 0, stdout: Buffer.concat(chunks), stderr };
}

/** For output that is too large to hold. */
export async function streamGit(
  place: GitPlace,
  args: string[],
  input: string,
  onChunk: (chunk: Buffer) => void,
): Promise<void> {
  const { ok, stderr } = await spawnGit(place, args, { input }, (chunk) => {
    onChunk(chunk);
    return true;
  });
  if (!ok) throw gitFailure(args, stderr);
}

export function gitFailure(args: string[], stderr: string): Problem {
  const command = args.find((arg) => /^[a-z][a-z-]*$/.test(arg));
  return new Problem('git_failed', `git ${command} failed: ${stderr.trim()}`);
}

/** Splits `-z` output. Bytes that are not UTF-8 are spelled out, so that two names never read as one. */
export function splitFields(output: Buffer): string[] {
  const decode = (bytes: Buffer): string | undefined =>
    isUtf8(bytes) && !bytes.includes('\uFFFD') ? bytes.toString() : undefined;
  const spell = (field: string): string =>
    field.replace(/[\x80-\xff]/g, (byte) => `\uFFFD${byte.charCodeAt(0).toString(16)}`);
  const fields =
    decode(output)?.split('\0') ??
    output
      .toString('latin1')
      .split('\0')
      .map((field) => decode(Buffer.from(field, 'latin1')) ?? spell(field));
  return fields.slice(0, -1);
}

/** The bytes of a name that `splitFields` gave. */
export function pathBytes(path: string): Buffer {
  if (!path.includes('\uFFFD')) return Buffer.from(path);
  return Buffer.from(
    path.replace(/\uFFFD(..)/g, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16))),
    'latin1',
  );
}

function spawnGit(
  { root, env, signal, config = {} }: GitPlace,
  args: string[],
  options: GitOptions,
  wantsMore: (chunk: Buffer) => boolean,
): Promise<{ ok: boolean; stderr: string }> {
  signal?.throwIfAborted();
  const overrides = Object.entries(config).flatMap(([key, value]) => ['-c', `${key}=${value}`]);
  const child = spawn(
    (process.platform === 'win32' && findProgram('git.exe', env)) || 'git',
    [...pins, ...overrides, ...args],
    {
      cwd: root,
      env: { ...env, GIT_OPTIONAL_LOCKS: '0', GIT_NO_REPLACE_OBJECTS: '1', LC_ALL: 'C', ...options.env },
      stdio: [options.input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
      signal,
      windowsHide: true,
    },
  );
  // If git leaves before it has read everything, its exit code says so.
  child.stdin?.on('error', () => {}).end(options.input);
  const errors: Buffer[] = [];
  child.stderr?.on('data', (chunk) => errors.push(chunk));
  child.stdout?.on('data', (chunk) => wantsMore(chunk) || child.kill());
  return new Promise((resolve, reject) => {
    child.on('close', (code) => {
      const stderr = Buffer.concat(errors).toString();
      const fullDisk = code === 0 ? undefined : fullDiskLine.exec(stderr)?.[0];
      if (fullDisk) reject(new Problem('state_unwritable', `The disk of the state folder is full: ${fullDisk}`));
      else resolve({ ok: code === 0, stderr });
    });
    child.on('error', (error) => {
      // A filter that git started may hold the pipes open.
      for (const stream of child.stdio) stream?.destroy();
      reject(
        signal?.aborted
          ? signal.reason
          : new Problem('git_failed', `git does not start: ${error.message}`, 'Install git 2.34 or later.'),
      );
    });
  });
}
