import { resolve } from 'node:path';
import * as z from 'zod';
import { consult } from '../commands/consult.js';
import { findings } from '../commands/findings.js';
import { fix } from '../commands/fix.js';
import { challenge, review } from '../commands/review.js';
import { status } from '../commands/status.js';
import { line } from '../report/escape.js';
import { renderText } from '../report/text.js';
import { byUrgency } from '../schema/finding.js';
import {
  type Caller,
  challengeOptions,
  consultOptions,
  findingsOptions,
  fixOptions,
  flagName,
  reviewOptions,
  statusOptions,
} from '../schema/options.js';
import type { Result } from '../schema/result.js';
import { McpServer, serveStdio } from './mcp-sdk.js';

interface Tool {
  description: string;
  options: z.ZodObject;
  run: (input: Caller) => Promise<Result>;
}

const tools: Record<string, Tool> = {
  review: {
    description:
      'Has Codex review the change, and applies a fail-closed gate. Only the verdict "pass" is a PASS. Takes minutes; content that was already reviewed is free.',
    options: reviewOptions.omit({ publish: true, pr: true, check: true }),
    run: review,
  },
  fix: {
    description:
      'Has Codex write a patch for the blocking findings, and reviews that patch. Edits files only with apply, and only if the patch passed. Takes minutes.',
    options: fixOptions.omit({ output: true }),
    run: fix,
  },
  challenge: {
    description:
      'Has Codex look for the ways in which the change fails in production. Advisory, unless gate is set. Takes minutes. Arguments as for review.',
    options: challengeOptions,
    run: challenge,
  },
  consult: {
    description: 'Asks Codex a question, or has it criticise a plan. It can read the repository and change nothing.',
    options: consultOptions,
    run: consult,
  },
  status: {
    description: 'Says whether this exact content is reviewed and clear. Calls no model.',
    options: statusOptions,
    run: status,
  },
  findings: {
    description: 'Lists the open findings with their source lines. Calls no model.',
    options: findingsOptions,
    run: findings,
  },
};

// Keeps alive a client that restarts its timeout on progress.
const heartbeatMs = 10_000;

/** Serves until stdin closes or the signal aborts. Runs that are under way are then ended and logged. */
export async function serveMcp(context: Caller & { signal: AbortSignal }, version: string): Promise<void> {
  const closing = new AbortController();
  const running = new Set<Promise<Result>>();
  const handle = serveStdio(() => {
    const server = new McpServer({ name: 'codex-review', version });
    for (const [name, tool] of Object.entries(tools))
      register(server, name, tool, { ...context, signal: closing.signal }, running);
    return server;
  });
  await new Promise((ended) => {
    process.stdin.once('end', ended).once('close', ended);
    context.signal.addEventListener('abort', ended);
  });
  closing.abort();
  await Promise.all(running);
  await handle.close();
}

function register(
  server: McpServer,
  name: string,
  tool: Tool,
  context: Caller & { signal: AbortSignal },
  running: Set<Promise<Result>>,
): void {
  const keys = Object.keys(tool.options.shape);
  // The list of tools is in every agent's context, so an argument is explained only where it first stands.
  const isExplainedElsewhere = (key: string): boolean => name !== 'review' && key in reviewOptions.shape;
  const declare = (key: string): z.ZodType => {
    const schema = tool.options.shape[key] as z.ZodOptional<z.ZodType>;
    const bare = schema.unwrap().optional();
    return isExplainedElsewhere(key) ? bare : bare.describe(schema.description ?? '');
  };
  const flags = Object.fromEntries(keys.map((key) => [flagName(key), declare(key)]));
  const cwd = z.string().optional().describe("the folder to work in (default: the server's)");
  const inputSchema = z.preprocess(withoutBlanks, z.strictObject({ ...flags, cwd }));
  const annotations = {
    readOnlyHint: name !== 'fix',
    destructiveHint: false,
    openWorldHint: !['status', 'findings'].includes(name),
  };

  server.registerTool(name, { description: tool.description, inputSchema, annotations }, async (args, { mcpReq }) => {
    const progressToken = mcpReq._meta?.progressToken;
    let [progress, message, isOver] = [0, 'starting', false];
    const notify = (): void => {
      if (progressToken === undefined || isOver || mcpReq.signal.aborted) return;
      // A client that has gone is noticed through stdin.
      mcpReq
        .notify({ method: 'notifications/progress', params: { progressToken, progress: ++progress, message } })
        .catch(() => {});
    };
    const heartbeat = setInterval(notify, heartbeatMs);
    const given = args as Record<string, unknown>;
    const run = tool.run({
      ...Object.fromEntries(keys.map((key) => [key, given[flagName(key)]])),
      env: isFromCodex(server, mcpReq._meta) ? { ...context.env, CODEX_THREAD_ID: 'mcp' } : context.env,
      cwd: resolve(context.cwd ?? '.', args.cwd ?? '.'),
      signal: AbortSignal.any([mcpReq.signal, context.signal]),
      onProgress: ({ text }) => {
        message = line(text).slice(0, 300);
        notify();
      },
    });
    running.add(run);
    const result = await run;
    running.delete(run);
    clearInterval(heartbeat);
    isOver = true;
    const isError = result.verdict === 'error' || (result.verdict === 'unverified' && name !== 'status');
    return {
      content: [{ type: 'text', text: renderText(result, { now: Date.now(), color: false }) }],
      structuredContent: withVerdictFirst(result),
      isError,
    };
  });
}

// Many models fill in every argument, with null or "" for those that they do not mean.
function withoutBlanks(args: unknown): unknown {
  const isBlank = (value: unknown): boolean => value === null || (typeof value === 'string' && value.trim() === '');
  const given = Object.entries(args ?? {}).filter(([, value]) => !isBlank(value));
  return Object.fromEntries(
    given.map(([key, value]) => [key, Array.isArray(value) ? value.filter((item) => !isBlank(item)) : value]),
  );
}

// Codex gives an MCP server none of the variables that it sets for a command.
function isFromCodex(server: McpServer, meta: object | undefined): boolean {
  return (
    server.server.getClientVersion()?.name === 'codex-mcp-client' || Object.hasOwn(meta ?? {}, 'x-codex-turn-metadata')
  );
}

// Hosts show the model this alone, and may cut it short.
function withVerdictFirst(result: Result): Result {
  const { verdict, reason, message, recommendation, next, findings, ...rest } = result;
  return { verdict, reason, message, recommendation, next, findings: findings.toSorted(byUrgency), ...rest };
}
