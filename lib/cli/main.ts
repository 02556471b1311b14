import { constants } from 'node:os';
import { CommanderError } from 'commander';
import { json, line } from '../report/escape.js';
import { createId } from '../run/context.js';
import { explainError } from '../run/result.js';
import { Problem } from '../schema/reasons.js';
import { createResult, exitCodeOf, type Result, resultSchema, verdictOf } from '../schema/result.js';
import { commands, dispatcher } from './definitions.js';
import type { Invocation } from './invocation.js';
import { createProgram } from './program.js';

// Each command is loaded when it runs, so that `status` does not wait for the MCP server's code.
const runners: Record<string, () => Promise<{ run: (invocation: Invocation) => Promise<number> }>> = {
  review: () => import('./review.js'),
  challenge: () => import('./review.js'),
  fix: () => import('./fix.js'),
  consult: () => import('./consult.js'),
  status: () => import('./status.js'),
  findings: () => import('./findings.js'),
  log: () => import('./log.js'),
  show: () => import('./show.js'),
  dismiss: () => import('./dismiss.js'),
  compare: () => import('./compare.js'),
  wait: () => import('./background.js'),
  cancel: () => import('./background.js'),
  sync: () => import('./sync.js'),
  ci: () => import('./ci.js'),
  release: () => import('./release.js'),
  keygen: () => import('./keygen.js'),
  doctor: () => import('./doctor.js'),
  mcp: () => import('./mcp.js'),
  hook: () => import('./hook.js'),
  install: () => import('./install.js'),
  uninstall: () => import('./install.js'),
  '(worker)': () => import('./background.js'),
  [dispatcher]: () => import('./dispatch.js'),
};

/** Arguments in, exit code out. */
export async function main(argv: string[], script: string): Promise<number> {
  // A reader that has gone, as `| head` does, must not change the verdict or lose the record.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
  const interrupt = new AbortController();
  let interruptCode = 130;
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(signal, () => {
      if (interrupt.signal.aborted) return;
      interruptCode = 128 + constants.signals[signal];
      interrupt.abort(new Problem('interrupted'));
      // For whatever is not listening, such as a read from stdin.
      setTimeout(() => process.exit(interruptCode), 10_000).unref();
    });
  }

  const context = { cwd: process.cwd(), env: process.env, signal: interrupt.signal };
  const code = await runCommand(argv, { context, script }).catch((error) => {
    if (error instanceof CommanderError && (error.exitCode === 0 || error.code === 'commander.help')) return 0;
    return reportFailure(argv, interrupt.signal.aborted ? interrupt.signal.reason : error);
  });
  return code === 130 ? interruptCode : code;
}

async function runCommand(argv: string[], surroundings: Pick<Invocation, 'context' | 'script'>): Promise<number> {
  if (argv[0] === '(action)')
    return runCommand((await import('./action.js')).argumentsOfAction(process.env), surroundings);
  let invocation: Invocation | undefined;
  createProgram((parsed) => {
    invocation = { ...parsed, ...surroundings };
  }).parse(argv, { from: 'user' });
  const load = invocation && runners[invocation.name];
  if (!invocation || !load) throw new Problem('usage');
  return (await load()).run(invocation);
}

// The command line may not have parsed, so it is searched as text.
function reportFailure(argv: string[], error: unknown): number {
  const helpTopic = Object.hasOwn(commands, argv[0] ?? '') ? `${argv[0]} ` : '';
  const problem =
    error instanceof CommanderError
      ? new Problem(
          'usage',
          error.message.replace(/^error: /, '').replace(/\n\((.*)\)/, '. $1'),
          `See \`codex-review ${helpTopic}--help\`.`,
        )
      : explainError(error, { env: process.env, cwd: '.' });
  const mode: Result['mode'] = resultSchema.unwrap().shape.mode.catch('review').parse(argv[0]);
  const result = createResult({ id: createId(), mode, ...verdictOf(problem) });
  const flags = argv.slice(0, argv.includes('--') ? argv.indexOf('--') : undefined);
  const wantsJson = flags.some(
    (arg, index) => ['--json', '--format=json'].includes(arg) || (arg === '--format' && flags[index + 1] === 'json'),
  );
  if (wantsJson) process.stdout.write(json(result));
  else process.stderr.write(`codex-review: ${line(result.message)}\n`);
  return exitCodeOf(result);
}
