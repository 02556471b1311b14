import { resolve } from 'node:path';
import { line } from '../report/escape.js';
import { isInconclusive } from '../report/summary.js';
import { checkOutput, saveReport } from '../run/report-file.js';
import type { Caller } from '../schema/options.js';
import { Problem } from '../schema/reasons.js';
import { exitCodeOf, type Result } from '../schema/result.js';
import { messageOf } from '../util/words.js';
import type { Invocation } from './invocation.js';
import { startProgress } from './progress.js';

import { render } from './render.js';

/** Runs a mode with progress on stderr, delivers its report, and returns the exit code. */
export async function present(invocation: Invocation, produce: (context: Caller) => Promise<Result>): Promise<number> {
  const { flags, context, name } = invocation;
  if (flags.json && flags.format && flags.format !== 'json' && !flags.output)
    throw new Problem(
      'usage',
      `--json and --format ${flags.format} both want stdout.`,
      'Add --output FILE, or drop one.',
    );
  const file = flags.output === undefined ? undefined : checkOutput(resolve(context.cwd, flags.output));
  const progress = flags.quiet ? null : await startProgress(name === 'consult');
  const result = await produce({ ...context, onProgress: progress?.show }).finally(progress?.stop);

  const format = flags.format ?? (flags.json ? 'json' : 'text');
  const onScreen = file === undefined ? format : flags.json ? 'json' : 'text';
  try {
    const isError = result.verdict === 'error' && onScreen === 'text';
    const stream = isError ? process.stderr : process.stdout;
    const [shown, saved] = [
      await render(result, onScreen, invocation, stream),
      file && (await render(result, format, invocation)),
    ];
    if (isInconclusive(result) && !['text', 'json', 'github'].includes(onScreen))
      process.stderr.write(`codex-review: ${line(result.message)}\n`);
    for (const warning of result.publication?.warnings ?? [])
      process.stderr.write(`codex-review: warning: ${line(warning)}\n`);
    await write(stream, shown);
    if (file && saved) saveReport(file, saved, context);
    return exitCodeOf(result);
  } catch (error) {
    process.stderr.write(
      `codex-review: the report could not be written: ${line(messageOf(error))}. Try \`codex-review show ${result.id}\`.\n`,
    );
    return exitCodeOf(result) || 3;
  }
}

export function print(text: string): Promise<void> {
  return write(process.stdout, text);
}

// A reader that left chose to. A full disk did not.
function write(stream: NodeJS.WriteStream, text: string): Promise<void> {
  return new Promise((written, failed) => {
    stream.write(text, (error?: NodeJS.ErrnoException | null) =>
      error && !['EPIPE', 'EOF', 'ECONNRESET'].includes(error.code ?? '') ? failed(error) : written(),
    );
  });
}
