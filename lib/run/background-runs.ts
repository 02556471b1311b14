// A background run is one detached process. Each of its files is written once, because Windows cannot replace a file
// that a `wait` is reading:
// - ID describes the run. The process touches it for as long as it lives.
// - ID.result holds the result.
// - ID.cancel asks the process to stop. A signal would not do, because the pid may be another program's by then.
import { statSync } from 'node:fs';
import * as z from 'zod';
import { statusOptions } from '../schema/options.js';
import { type Result, resultSchema } from '../schema/result.js';
import { type JsonStore, openJsonStore } from '../state/json-store.js';
import type { Project } from '../state/project.js';
import type { Checkout } from './checkout.js';

const runSchema = z.lazy(() =>
  z.object({
    root: z.string(),
    branch: z.string().nullable(),
    startedAt: z.string(),
    /** Null if the run failed before its process started. */
    pid: z.int().nullable(),
    isFromHook: z.boolean().optional(),
    /** What it reviews, and how `status` is asked about the same. */
    subject: z
      .object({
        tree: z.string(),
        cwd: z.string(),
        options: statusOptions,
        /** It asks for more than `status` needs, such as a focus or a certain model. */
        isSpecial: z.boolean(),
      })
      .optional(),
  }),
);

export type BackgroundRun = z.infer<typeof runSchema>;

export interface RunStores {
  runs: JsonStore<BackgroundRun>;
  results: JsonStore<Result>;
}

/** A run that has not touched its file for this long is taken for dead. */
export const silentForMs = 15_000;

export function openRunStores(project: Project): RunStores {
  return { runs: openJsonStore(project, 'runs', runSchema), results: openJsonStore(project, 'runs', resultSchema) };
}

/** This checkout's runs that are under way, oldest first. */
export function listRunning({ project, root }: Pick<Checkout, 'project' | 'root'>): (BackgroundRun & { id: string })[] {
  const { runs } = openRunStores(project);
  const names = new Set(runs.names());
  const running: (BackgroundRun & { id: string })[] = [];
  for (const id of names) {
    const run = /^\w+$/.test(id) && !names.has(`${id}.result`) ? runs.read(id) : undefined;
    if (run?.root !== root || !isAlive(run.pid)) continue;
    const lastBeat = statSync(runs.path(id), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (Date.now() - lastBeat < silentForMs) running.push({ ...run, id });
  }
  return running.sort((a, b) => (a.startedAt + a.id < b.startedAt + b.id ? -1 : 1));
}

export function isAlive(pid: number | null): boolean {
  try {
    return pid !== null && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ESRCH';
  }
}
