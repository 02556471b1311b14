import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';

// Codex runs in a process group of its own, so nothing ends it when we are killed outright. This second
// process does: its stdin closes however we end, and it then kills each group that is still listed.
const script = `
const groups = new Set();
require('node:readline').createInterface({ input: process.stdin })
  .on('line', (line) => (line[0] === '+' ? groups.add(line.slice(1)) : groups.delete(line.slice(1))))
  .on('close', () => {
    for (const pid of groups) {
      if (process.platform === 'win32') require('node:child_process').spawnSync(process.env.SystemRoot + '/System32/taskkill.exe', ['/pid', pid, '/t', '/f']);
      else try { process.kill(-pid, 'SIGKILL'); } catch {}
    }
  });`;

let watchdog: Socket | undefined;

/** Starts the watchdog if none runs. Call it before the process to watch exists. */
export function startWatchdog(): Socket {
  if (watchdog?.writable) return watchdog;
  // An empty environment keeps NODE_OPTIONS and extra certificates from slowing its start.
  const env = process.platform === 'win32' ? process.env : { LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH };
  const child = spawn(process.execPath, ['-e', script], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
    env,
    windowsHide: true,
  });
  // Without it the run still has its deadline, so its failure does not fail the run.
  child.on('error', () => {}).unref();
  watchdog = (child.stdin as Socket).on('error', () => {}).unref();
  return watchdog;
}

/** Returns the function that takes the process off the list again. */
export function watch(pid: number): () => void {
  const pipe = startWatchdog();
  pipe.write(`+${pid}\n`);
  return () => pipe.write(`-${pid}\n`);
}
