import { writeFileSync } from 'node:fs';
import type { Caller } from '../schema/options.js';
import { noteReport } from '../state/reports.js';
import { stateHome } from '../util/files.js';

/** Writes the file that `--output` names, in a way that keeps it out of later changes. */
export function saveReport(file: string, text: string, { env = process.env, cwd = '.' }: Caller): void {
  writeFileSync(file, text);
  try {
    noteReport(stateHome(env, cwd), file, text);
  } catch {
    // The report may be a pipe, or be about the very fact that the state folder cannot be written.
  }
}
