import * as z from 'zod';
import type { Progress } from '../schema/options.js';
import type { Tokens } from '../schema/result.js';
import { parseJson } from '../util/json.js';

export const tokensSchema = z.object({
  input_tokens: z.int().min(0),
  cached_input_tokens: z.int().min(0).catch(0),
  cache_write_input_tokens: z.int().min(0).catch(0),
  output_tokens: z.int().min(0),
});

const eventSchema = z.object({
  type: z.string(),
  thread_id: z.string().optional(),
  message: z.string().optional(),
  error: z.object({ message: z.string() }).optional().catch(undefined),
  usage: tokensSchema.optional().catch(undefined),
  item: z
    .object({
      type: z.string(),
      text: z.string().optional(),
      message: z.string().optional(),
      command: z.string().optional(),
      aggregated_output: z.string().optional(),
    })
    .optional(),
});

/** What the events of `codex exec --json` have said so far. */
export interface Transcript {
  threadId: string | null;
  /** The last message, and only if no command came after it. */
  message: string;
  outputs: string[];
  completed: boolean;
  failure: string | null;
  tokens: Tokens | null;
  /** The model that answered, where the provider put another in place of the one that was asked for. */
  reroutedTo: string | null;
  compacted: boolean;
  /** Lines that should have been events and were not. Any of them could have been the answer. */
  unreadable: number;
}

export function createTranscript(): Transcript {
  return {
    threadId: null,
    message: '',
    outputs: [],
    completed: false,
    failure: null,
    tokens: null,
    reroutedTo: null,
    compacted: false,
    unreadable: 0,
  };
}

/** Adds one line of stdout to the transcript, and returns what a waiting user should be told of it. */
export function readEvent(transcript: Transcript, line: string): Progress | null {
  const event = eventSchema.safeParse(parseJson(line)).data;
  if (!event) {
    // A wrapper script's chatter is not an event.
    if (line.trimStart().startsWith('{')) transcript.unreadable++;
    return null;
  }
  const { type, item } = event;
  if (type === 'thread.started') transcript.threadId = event.thread_id ?? null;
  if (type === 'turn.started') transcript.completed = false;
  if (type === 'turn.failed') transcript.failure ??= event.error?.message ?? 'The turn failed.';
  if (type === 'turn.completed') Object.assign(transcript, { completed: true, tokens: event.usage ?? null });
  if (type === 'error') return { kind: 'warning', text: event.message ?? 'Codex reported an error' };

  if (item?.type === 'command_execution') {
    if (type === 'item.completed') transcript.outputs.push(item.aggregated_output ?? '');
    if (type !== 'item.started') return null;
    transcript.message = '';
    return { kind: 'activity', text: `running ${item.command}` };
  }
  if (type !== 'item.completed') return null;
  if (item?.type === 'agent_message') transcript.message = item.text ?? '';
  if (item?.type === 'error') {
    transcript.reroutedTo = /^model rerouted: \S+ -> (\S+)/.exec(item.message ?? '')?.[1] ?? transcript.reroutedTo;
    transcript.compacted ||= /\bcompactions?\b/.test(item.message ?? '');
  }
  if (item?.type === 'reasoning') return { kind: 'activity', text: `thinking: ${item.text}` };
  return item?.type === 'web_search' ? { kind: 'activity', text: 'searching the web' } : null;
}
