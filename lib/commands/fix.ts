import { runFix } from '../fix/run.js';
import { splitInput } from '../run/context.js';
import { runCommand } from '../run/result.js';
import { type Caller, type FixOptions, fixOptions, parseOptions } from '../schema/options.js';
import type { Result } from '../schema/result.js';

/** Asks Codex for a patch that fixes the findings, and has it reviewed. Only `apply` touches the checkout. */
export function fix(input: FixOptions & Caller = {}): Promise<Result> {
  const [given, caller] = splitInput(input);
  return runCommand('fix', caller, async (context) => runFix(context, parseOptions(fixOptions, given)));
}
