import { isUtf8 } from 'node:buffer';
import type { Readable } from 'node:stream';
import { execa } from 'execa';
import type { Environment } from '../core/options.js';
import { Problem } from '../core/reasons.js';

/** Where, and with which environment, git runs. */
export interface GitPlace {
  root: string;
  env: Environment;
  signal?: AbortSignal;
}

interface GitOptions {
  input?: string | Buffer;
  env?: Environment;
  maxBytes?: number;
  /** Runs under the user's own settings, to learn what git tells others. */
  unpinned?: boolean;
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

/** For commands that write an index or push: there is no folder of hooks at this path. */
export const withoutHooks: string[] = ['-c', 'core.hooksPath=/dev/null'];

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
  return finish(place, await start(place, args, options, true));
}

/** For output that is too large to hold. */
export async function streamGit(
  place: GitPlace,
  args: string[],
  input: string,
  consume: (stdout: Readable) => Promise<void>,
): Promise<void> {
  const subprocess = start(place, args, { input }, false);
  const [, ended] = await Promise.all([consume(subprocess.stdout), subprocess]);
  const outcome = finish(place, ended);
  if (!outcome.ok) throw gitFailure(args, outcome.stderr);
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

function start(place: GitPlace, args: string[], options: GitOptions, buffered: boolean) {
  return execa('git', [...(options.unpinned ? [] : pins), ...args], {
    cwd: place.root,
    env: { ...place.env, GIT_OPTIONAL_LOCKS: '0', GIT_NO_REPLACE_OBJECTS: '1', LC_ALL: 'C', ...options.env },
    extendEnv: false,
    input: options.input ?? '',
    encoding: 'buffer',
    buffer: { stdout: buffered, stderr: true },
    maxBuffer: { stdout: options.maxBytes ?? 2 ** 30 },
    stripFinalNewline: false,
    cancelSignal: place.signal,
    reject: false,
  });
}

function finish(place: GitPlace, ended: Awaited<ReturnType<typeof start>>): GitOutcome {
  place.signal?.throwIfAborted();
  if (ended.code === 'ENOENT') throw new Problem('git_failed', 'git was not found.', 'Install git 2.34 or later.');
  const bytes = (output: unknown): Buffer =>
    output instanceof Uint8Array ? Buffer.from(output.buffer, output.byteOffset, output.length) : Buffer.alloc(0);
  return {
    ok: !ended.failed,
    overflowed: ended.isMaxBuffer,
    stdout: bytes(ended.stdout),
    stderr: bytes(ended.stderr).toString() || (ended.shortMessage ?? ''),
  };
}
