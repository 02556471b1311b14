import { type ChildProcessWithoutNullStreams, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { spawn } from 'cross-spawn';
import type { Environment } from '../schema/options.js';
import { withDeadline } from '../util/deadline.js';
import { messageOf } from '../util/words.js';
import { startWatchdog, watch } from './watchdog.js';

export interface Launch {
  file: string;
  root: string;
  env: Environment;
  /** The profile of Codex's config that the user chose. */
  profile?: string;
}

interface Ending {
  /** Null when it was killed or never started. */
  exitCode: number | null;
  stderr: string;
}

interface ProcessOptions {
  input?: string | Readable;
  signal: AbortSignal;
  onLine: (line: string) => void;
  /** Kills the process if ours is killed. That takes a start of Node, which a command that soon ends can do without. */
  isWatched?: boolean;
}

/** Long enough for a first start under a virus scanner. */
export const probeSeconds = 30;
const killAfterMs = 1500;
const taskkillMs = 3000;
// 8,191 characters, less room for what the launcher adds.
const cmdLineLimit = 7900;
const drainMs = 1000;
const stderrKept = 64 * 1024;

/** Runs Codex to its end. An abort ends its descendants too, with TERM and then KILL. */
export async function runProcess(
  launch: Launch,
  args: string[],
  { input = '', signal, onLine, isWatched }: ProcessOptions,
): Promise<Ending> {
  if (signal.aborted) return { exitCode: null, stderr: '' };
  if (isWatched) startWatchdog();
  // On Windows, cross-spawn quotes the arguments for a .cmd launcher. Elsewhere it is Node's own spawn.
  const child = spawn(launch.file, args, {
    cwd: launch.root,
    env: launch.env,
    detached: process.platform !== 'win32',
    windowsHide: true,
  }) as ChildProcessWithoutNullStreams;
  const { pid } = child;
  if (pid === undefined) return { exitCode: null, stderr: messageOf((await once(child, 'error'))[0]) };

  const unwatch = isWatched ? watch(pid) : undefined;
  let stderr = '';
  let timer: NodeJS.Timeout | undefined;
  const stop = (): void => {
    signalTree(pid, 'SIGTERM');
    timer = setTimeout(() => {
      signalTree(pid, 'SIGKILL');
      // `taskkill` can be missing or forbidden. Killing our own child needs no other program, and ends the run.
      child.kill('SIGKILL');
    }, killAfterMs);
  };
  signal.addEventListener('abort', stop, { once: true });
  // If Codex ends before it has read its input, or cannot be killed, its exit says so.
  for (const emitter of [child, child.stdin]) emitter.on('error', () => {});
  if (typeof input === 'string') child.stdin.end(input);
  else input.pipe(child.stdin);
  readLines(child.stdout, onLine);
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    stderr = (stderr + text).slice(-stderrKept);
  });
  child.once('exit', () => {
    signal.removeEventListener('abort', stop);
    clearTimeout(timer);
    if (process.platform !== 'win32') signalTree(pid, 'SIGKILL');
    // A descendant that left the group can hold the pipes open for ever.
    timer = setTimeout(() => {
      for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
    }, drainMs);
  });

  await new Promise((closed) => child.once('close', closed));
  clearTimeout(timer);
  unwatch?.();
  return { exitCode: child.exitCode, stderr };
}

/** For a command that calls no model. One that hangs is ended, and has a null exit code. */
export async function captureProcess(
  launch: Launch,
  args: string[],
  signal: AbortSignal,
): Promise<Ending & { stdout: string }> {
  const lines: string[] = [];
  const ending = await runProcess(launch, args, {
    signal: withDeadline(signal, probeSeconds),
    onLine: (line) => lines.push(line),
  });
  signal.throwIfAborted();
  return { ...ending, stdout: lines.join('\n') };
}

/** Not every command of Codex takes these. */
export function profileFlags({ profile }: Launch): string[] {
  return profile === undefined ? [] : [`--profile=${profile}`];
}

/** Whether Windows would refuse the command line. Only a launcher that runs through cmd.exe has a limit this low. */
export function isTooLongForCmd({ file }: Pick<Launch, 'file'>, args: string[]): boolean {
  if (!/\.(cmd|bat)$/i.test(file)) return false;
  let length = 0;
  for (const word of [file, ...args]) {
    // The word is quoted, and each character that is special to cmd.exe gets a "^" in front.
    const quoted = JSON.stringify(word).replaceAll('\\\\', '\\');
    length += 1 + quoted.length + (quoted.match(/[()[\]%!^"`<>&|;, *?]/g)?.length ?? 0);
  }
  return length > cmdLineLimit;
}

// `readline` also ends a line at U+2028 and U+2029, which Codex prints as they are inside an event.
function readLines(stream: Readable, onLine: (line: string) => void): void {
  let unfinished = '';
  stream.setEncoding('utf8').on('data', (text: string) => {
    const lines = text.split('\n');
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() as string;
    for (const line of lines) onLine(line.replace(/\r$/, ''));
  });
  stream.once('end', () => unfinished !== '' && onLine(unfinished));
}

function signalTree(pid: number, signal: NodeJS.Signals): void {
  if (process.platform === 'win32') {
    const taskkill = `${process.env.SystemRoot}/System32/taskkill.exe`;
    spawnSync(taskkill, ['/pid', String(pid), '/t', '/f'], { stdio: 'ignore', windowsHide: true, timeout: taskkillMs });
    return;
  }
  try {
    process.kill(-pid, signal);
  } catch {
    // The group is gone already.
  }
}
