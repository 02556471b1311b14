import { runConsult } from '../consult/run.js';
import { splitInput } from '../run/context.js';
import { runCommand } from '../run/result.js';
import { type Caller, type ConsultOptions, consultOptions, parseOptions } from '../schema/options.js';
import type { Result } from '../schema/result.js';

/** Asks Codex anything, under the same isolation as a review. Works outside a repository too. */
export function consult(input: ConsultOptions & Caller = {}): Promise<Result> {
  const [given, caller] = splitInput(input);
  return runCommand('consult', caller, async (context) => runConsult(context, parseOptions(consultOptions, given)));
}
