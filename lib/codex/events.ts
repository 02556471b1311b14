import { split } from 'shlex';
import * as z from 'zod';
import type { Progress } from '../schema/options.js';
import type { Tokens } from '../schema/result.js';
import { parseJson } from '../util/json.js';
import { isPolicyMessage } from './policy.js';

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
      server: z.string().optional(),
      tool: z.string().optional(),
      arguments: z.unknown().optional(),
      error: z.object({ message: z.string() }).optional().catch(undefined),
    })
    .optional(),
});

/** What the events of `codex exec --json` have said so far. */
export interface Transcript {
  threadId: string | null;
  /** The last message, and only if no tool call came after it. */
  message: string;
  outputs: string[];
  hasRunCommand: boolean;
  /** The MCP servers whose tools were called. */
  serversCalled: Set<string>;
  /** Codex's errors for the calls that did not reach an MCP tool. */
  toolFailures: string[];
  /** Codex's messages about settings that an administrator's policy replaced. */
  policyMessages: string[];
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
    hasRunCommand: false,
    serversCalled: new Set(),
    toolFailures: [],
    policyMessages: [],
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
  const warning = item?.type === 'error' ? item.message : event.message;
  if (warning !== undefined && isPolicyMessage(warning)) transcript.policyMessages.push(warning);
  if (type === 'error') return { kind: 'warning', text: event.message ?? 'Codex reported an error' };

  if (item?.type === 'mcp_tool_call') {
    transcript.message = '';
    // Codex itself offers the tools for MCP resources. Listing them reads nothing, and our server has none.
    if (item.tool?.startsWith('list_mcp_resource')) return null;
    transcript.serversCalled.add(item.server ?? '');
    if (item.tool === 'read_mcp_resource') return null;
    // Codex rejects arguments that are no object. That is the model's mistake, and says nothing about the tools.
    const isWellFormed =
      typeof item.arguments === 'object' && item.arguments !== null && !Array.isArray(item.arguments);
    if (item.error && isWellFormed) transcript.toolFailures.push(item.error.message);
    return type === 'item.started' ? { kind: 'activity', text: describeToolCall(item.tool, item.arguments) } : null;
  }
  if (item?.type === 'command_execution') {
    transcript.hasRunCommand = true;
    if (type === 'item.completed') transcript.outputs.push(item.aggregated_output ?? '');
    if (type !== 'item.started') return null;
    transcript.message = '';
    return { kind: 'activity', text: `running ${withoutShell(item.command ?? '')}` };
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

// Codex reports a command as: /bin/bash -lc 'git diff base'
function withoutShell(command: string): string {
  const script = /^(?:"[^"]+"|\S+) (?:-l?c|(?:-NoProfile )?-Command) (.+)/s.exec(command)?.[1];
  try {
    return script === undefined ? command : split(script).join(' ');
  } catch {
    // A quote is not closed.
    return command;
  }
}

function describeToolCall(tool: string | undefined, args: unknown): string {
  const { path, pattern } = Object(args);
  if (tool === 'read_file' && typeof path === 'string') return `reading ${path}`;
  return tool === 'search' && typeof pattern === 'string' ? `searching for ${pattern}` : `calling ${tool}`;
}
