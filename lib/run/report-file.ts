import { accessSync, chmodSync, constants, existsSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Caller } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { noteReport } from '../state/reports.js';
import { stateHome } from '../util/files.js';
import { messageOf } from '../util/words.js';

/** Writes the file that `--output` names, in a way that keeps it out of later changes. */
export function saveReport(
  file: string,
  text: string | Buffer,
  { env = process.env, cwd = '.' }: Caller,
  mode?: number,
): void {
  // The mode that a write is given applies only to a new file.
  if (mode !== undefined && statSync(file, { throwIfNoEntry: false })?.isFile()) chmodSync(file, mode);
  writeFileSync(file, text, { mode });
  try {
    noteReport(stateHome(env, cwd), file, text);
  } catch {
    // The report may be a pipe, or be about the very fact that the state folder cannot be written.
  }
}

/** Throws now what the write would throw after the model was paid for. */
export function checkOutput(file: string): string {
  try {
    if (existsSync(file) && statSync(file).isDirectory()) throw new Error('it is a folder');
    accessSync(existsSync(file) ? file : `${dirname(file)}/`, constants.W_OK);
    return file;
  } catch (error) {
    throw new Problem(
      'usage',
      `--output ${file} cannot be written: ${messageOf(error)}`,
      'Name a file in a folder that exists.',
    );
  }
}
