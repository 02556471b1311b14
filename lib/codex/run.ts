import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { type Answer, inlineAnswerSchema } from '../schema/answer.js';
import type { Progress } from '../schema/options.js';
import { Problem, toProblem } from '../schema/reasons.js';
import type { Tokens } from '../schema/result.js';
import { emptyAnswer, parseAnswer, parseNativeAnswer } from './answers.js';
import type { Codex } from './binary.js';
import { createTranscript, readEvent, type Transcript } from './events.js';
import { classifyFailure, isSandboxFailure, lastWords } from './failures.js';
import { isolationFlags, tuningFlags } from './isolation.js';
import { captureProcess, type Launch, runProcess } from './process.js';
import { type Rollout, readRollout } from './rollout.js';
import { sandboxUnavailable } from './sandbox.js';
import { allowsWebSearch, codexHome, readCodexSettings } from './settings.js';

export type Task =
  | { kind: 'native'; guidance: string }
  | { kind: 'inline'; instructions: string; prompt: () => string }
  | { kind: 'conversation'; instructions: string; prompt: string; resume?: string };

export interface Call {
  codex: Codex;
  model?: string;
  effort: string;
  scratch: string;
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
}

const networkPatienceMs = 25_000;
// Codex cuts a longer tool output before the model sees it, but not in its events.
const uncutOutput = 40_000;

export async function runCodex(task: Task, call: Call): Promise<Run> {
  const transcript = createTranscript();
  const offline = new AbortController();
  const signal = AbortSignal.any([call.signal, offline.signal]);
  let patience: NodeJS.Timeout | undefined;
  const onLine = (line: string): void => {
    const progress = readEvent(transcript, line);
    if (progress) call.onProgress(progress);
    if (progress?.kind !== 'warning') {
      clearTimeout(patience);
      patience = undefined;
    } else if (/waiting for network/i.test(progress.text)) {
      // Codex would go on reconnecting until the deadline.
      patience ??= setTimeout(() => offline.abort(classifyFailure(progress.text)), networkPatienceMs);
    }
  };
  const input = task.kind === 'native' ? '' : task.kind === 'inline' ? task.prompt() : task.prompt;
  const { exitCode, stderr } = await runProcess(call.codex, argumentsFor(task, call), { input, signal, onLine });
  clearTimeout(patience);

  const { threadId } = transcript;
  const rollout = threadId ? readRollout(codexHome(call.codex.env), threadId, task.kind === 'native') : {};
  const outputs = rollout.outputs ?? transcript.outputs.filter((output) => Buffer.byteLength(output) <= uncutOutput);
  const tokens = task.kind === 'native' ? rollout.tokens : (transcript.tokens ?? rollout.tokens);
  return {
    failure: signal.aborted
      ? toProblem(signal.reason)
      : (failureOf(transcript, exitCode, stderr) ?? findBlindness(transcript)),
    message: rollout.endedOnTool ? '' : transcript.message,
    answer: answerOf(task, transcript, rollout),
    outputs,
    threadId,
    compacted: transcript.compacted || rollout.compacted === true,
    model: transcript.reroutedTo ?? rollout.model ?? call.model ?? null,
    tokens: tokens && tokens.input_tokens + tokens.output_tokens > 0 ? tokens : null,
  };
}

// The sandbox was proven before the run, and can still break for Codex's own commands.
function findBlindness({ outputs }: Transcript): Problem | null {
  return outputs[0] !== undefined && outputs.every(isSandboxFailure) ? sandboxUnavailable(outputs[0]) : null;
}

function answerOf(task: Task, { message }: Transcript, rollout: Rollout): Answer {
  if (rollout.endedOnTool || task.kind === 'conversation') return emptyAnswer;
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
      lastWords(stderr) || `It ended with ${exitCode === null ? 'a signal' : `exit code ${exitCode}`}.`,
    );
  if (!transcript.completed) return new Problem('codex_failed', 'Codex ended without completing its turn.');
  if (transcript.unreadable > 0) return new Problem('codex_failed', 'Codex printed events that cannot be read.');
  return null;
}

export async function readLogin(codex: Launch, signal: AbortSignal): Promise<{ loggedIn: boolean; said: string }> {
  const { exitCode, stdout, stderr } = await captureProcess(codex, ['login', 'status'], signal);
  // What follows the dash is a part of the key.
  return { loggedIn: exitCode === 0, said: (stdout || lastWords(stderr)).replace(/ - .*/s, '') };
}

function argumentsFor(task: Task, { codex, scratch, model, effort }: Call): string[] {
  const save = (text: string): string => {
    const path = join(scratch, randomUUID());
    writeFileSync(path, text);
    return path;
  };
  const common = ['exec', '--json', '--ignore-rules', '--skip-git-repo-check', ...isolationFlags(codex)];
  const tuning = { model, effort, searchesWeb: task.kind === 'conversation' && allowsWebSearch(codex.env) };
  if (task.kind === 'native') {
    // The flag takes the place of the user's own instructions, so it repeats them.
    const guidance =
      task.guidance &&
      [readCodexSettings(codex.env).developer_instructions, task.guidance].filter(Boolean).join('\n\n');
    return [...common, ...tuningFlags({ ...tuning, guidance }), 'review', '--base', 'base'];
  }

  const tuned = [...common, ...tuningFlags({ ...tuning, instructionsFile: save(task.instructions) })];
  if (task.kind === 'inline') return [...tuned, '--output-schema', save(outputSchema()), '-'];
  return [...tuned, ...(task.resume ? ['resume', task.resume] : []), '-'];
}

// Strict mode takes only a subset of JSON Schema, and zod's bounds on integers are noise to the model.
function outputSchema(): string {
  const dropped = ['$schema', 'minimum', 'maximum'];
  return JSON.stringify(z.toJSONSchema(inlineAnswerSchema), (key, value) =>
    dropped.includes(key) ? undefined : value,
  );
}
