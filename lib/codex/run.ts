import type { Answer } from '../schema/answer.js';
import type { Progress } from '../schema/options.js';
import { Problem, toProblem } from '../schema/reasons.js';
import type { Tokens } from '../schema/result.js';
import { emptyAnswer, parseAnswer, parseNativeAnswer } from './answers.js';
import { buildCommand, type CommandOptions, type Task } from './command.js';
import { createTranscript, readEvent, type Transcript } from './events.js';
import { addContext } from './failure-context.js';
import { classifyFailure, lastErrorLines } from './failures.js';
import { findBreach, findReadFailure } from './guards.js';
import { captureProcess, isTooLongForCmd, type Launch, runProcess } from './process.js';
import { type Rollout, readRollout } from './rollout.js';
import { codexHome } from './settings.js';

export interface Call extends CommandOptions {
  signal: AbortSignal;
  onProgress: (progress: Progress) => void;
}

export interface Run {
  /** Null only if Codex completed its turn and exited 0. */
  failure: Problem | null;
  message: string;
  /** The message, read as a review. */
  answer: Answer;
  /** What the model received from its commands. */
  outputs: string[];
  compacted: boolean;
  threadId: string | null;
  model: string | null;
  tokens: Tokens | null;
  /** The pins that an administrator's policy overrode, and what Codex said about that. */
  overridden: string[];
  policyMessages: string[];
}

const networkPatienceMs = 25_000;
// Codex cuts a longer tool output before the model sees it, but not in its events.
const uncutOutput = 40_000;

export async function runCodex(task: Task, call: Call): Promise<Run> {
  const transcript = createTranscript();
  const command = buildCommand(task, call);
  const stop = new AbortController();
  const signal = AbortSignal.any([call.signal, stop.signal]);
  if (isTooLongForCmd(call.codex, command.args)) stop.abort(commandLineTooLong(call));
  let patience: NodeJS.Timeout | undefined;
  const onLine = (line: string): void => {
    const progress = readEvent(transcript, line);
    const breach = findBreach(transcript, call.codex);
    if (breach) stop.abort(breach);
    if (progress) call.onProgress(progress);
    if (progress?.kind !== 'warning') {
      clearTimeout(patience);
      patience = undefined;
    } else if (/waiting for network/i.test(progress.text)) {
      // Codex would go on reconnecting until the deadline.
      patience ??= setTimeout(() => stop.abort(classifyFailure(progress.text)), networkPatienceMs);
    }
  };
  const { exitCode, stderr } = await runProcess(call.codex, command.args, {
    input: command.input,
    signal,
    onLine,
    isWatched: true,
  });
  clearTimeout(patience);

  const { threadId } = transcript;
  const rollout = threadId ? readRollout(codexHome(call.codex.env), threadId, task.kind === 'native') : {};
  const outputs = rollout.outputs ?? transcript.outputs.filter((output) => Buffer.byteLength(output) <= uncutOutput);
  const tokens = task.kind === 'native' ? rollout.tokens : (transcript.tokens ?? rollout.tokens);
  const failure = signal.aborted
    ? toProblem(signal.reason)
    : (failureOf(transcript, exitCode, stderr) ?? findReadFailure(transcript, command, rollout));
  return {
    failure: failure && addContext(failure, call.codex.env, rollout),
    message: rollout.endedOnTool ? '' : transcript.message,
    answer: answerOf(task, transcript, rollout),
    outputs,
    threadId,
    compacted: transcript.compacted || rollout.compacted === true,
    model: transcript.reroutedTo ?? rollout.model ?? call.model ?? null,
    tokens: tokens && tokens.input_tokens + tokens.output_tokens > 0 ? tokens : null,
    overridden: command.overridden,
    policyMessages: transcript.policyMessages,
  };
}

function commandLineTooLong({ codex }: Call): Problem {
  // A shell needs far more settings than the file tools, so the run can still continue with those.
  return new Problem(
    codex.sandbox.hasShell ? 'sandbox_unavailable' : 'codex_setup',
    `${codex.file} runs through cmd.exe, and our settings for Codex exceed its limit of 8,191 characters.`,
    'Set CODEX_REVIEW_CODEX to codex.exe.',
  );
}

function answerOf(task: Task, { message }: Transcript, rollout: Rollout): Answer {
  if (rollout.endedOnTool || task.kind === 'conversation' || task.kind === 'edits') return emptyAnswer;
  if (task.kind === 'inline') return parseAnswer(message, 'inline');
  // Codex takes any JSON in the message for the verdict, a draft in a <think> block too.
  return rollout.message === undefined
    ? parseNativeAnswer(rollout.verdict, message)
    : parseAnswer(rollout.message, 'native');
}

/** The one rule for a finished run: it said that it completed, said nothing else, and exited 0. */
export function failureOf(transcript: Transcript, exitCode: number | null, stderr: string): Problem | null {
  if (transcript.failure !== null) return classifyFailure(transcript.failure);
  if (exitCode !== 0)
    return classifyFailure(
      lastErrorLines(stderr) || `It ended with ${exitCode === null ? 'a signal' : `exit code ${exitCode}`}.`,
    );
  if (!transcript.completed) return new Problem('codex_failed', 'Codex ended without completing its turn.');
  if (transcript.unreadable > 0) return new Problem('codex_failed', 'Codex printed events that cannot be read.');
  return null;
}

export async function readLogin(codex: Launch, signal: AbortSignal): Promise<{ loggedIn: boolean; said: string }> {
  const { exitCode, stdout, stderr } = await captureProcess(codex, ['login', 'status'], signal);
  // What follows the dash is a part of the key.
  return { loggedIn: exitCode === 0, said: (stdout || lastErrorLines(stderr)).replace(/ - .*/s, '') };
}
