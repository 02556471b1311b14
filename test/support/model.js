// The only fake in the tests: a model on loopback that follows a script. Codex itself is real.
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';

let serial = 0;

export const say = (content) => ({
  type: 'message',
  role: 'assistant',
  id: `m${++serial}`,
  content: [{ type: 'output_text', text: typeof content === 'string' ? content : JSON.stringify(content) }],
});

const call = (name, args) => ({
  type: 'function_call',
  name,
  call_id: `c${++serial}`,
  arguments: JSON.stringify(args),
});

export const run = (cmd, more = {}) => call('exec_command', { cmd, ...more });

/** A call of one of our file tools. */
export const useTool = (name, args, namespace = 'mcp__copy') => ({ ...call(name, args), namespace });

export const think = (text) => ({ type: 'reasoning', id: `r${++serial}`, summary: [{ type: 'summary_text', text }] });

/** A reply that never comes. */
export const stall = () => new Promise(() => {});

export const refuse = (status, error, headers) => ({ status, error, headers });

/** Sends the items, then drops the connection without completing the response. */
export const cut = (...items) => ({ items, cut: true });

/**
 * `model.script` takes a request and returns items, one of the replies above, or `{ items, usage, headers, ending }`.
 * `model.delay` returns the milliseconds that a request takes.
 */
export async function startModel(script) {
  const model = { script, delay: () => 0, requests: [], others: [] };
  // A native review takes two requests, and an inline one may take one. Each is one call.
  Object.defineProperty(model, 'calls', { get: () => new Set(model.requests.map(({ thread }) => thread)).size });
  const seen = new Map();
  const server = createServer(async (incoming, response) => {
    const raw = Buffer.concat(await incoming.toArray().catch(() => []));
    if (!incoming.url.endsWith('/responses') || !incoming.complete) {
      model.others.push(incoming.url);
      return response.writeHead(404).end();
    }
    const request = describe(raw, incoming.headers, seen);
    model.requests.push(request);
    // The script starts at once, so a test that has seen the request may rely on that.
    const [reply] = await Promise.all([model.script(request), sleep(model.delay(request))]);
    if (reply.status) {
      return response
        .writeHead(reply.status, { 'content-type': 'application/json', ...reply.headers })
        .end(JSON.stringify({ error: reply.error }));
    }
    const send = (event) => response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    response.writeHead(200, { 'content-type': 'text/event-stream', ...reply.headers });
    send({ type: 'response.created', response: { id: 'r' } });
    for (const item of reply.items ?? [reply].flat()) send({ type: 'response.output_item.done', item });
    const usage = { input_tokens: 1000, output_tokens: 50, total_tokens: 1050, ...reply.usage };
    if (!reply.cut) send(reply.ending ?? { type: 'response.completed', response: { id: 'r', usage } });
    response.end();
  });
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
  model.url = `http://127.0.0.1:${server.address().port}`;
  model.close = () => {
    server.closeAllConnections();
    server.close();
  };
  return model;
}

function describe(raw, headers, seen) {
  const text = raw.toString();
  const body = JSON.parse(text);
  const thread = headers['thread-id'];
  // A conversation sends its history again with every request. Those bytes count once.
  const newBytes = Math.max(0, raw.length - (seen.get(thread) ?? 0));
  seen.set(thread, Math.max(raw.length, seen.get(thread) ?? 0));
  const lastUser = body.input.findLastIndex((item) => item.role === 'user');
  const prompt = body.input[lastUser].content.map((part) => part.text).join('\n');
  const outputs = body.input
    .slice(lastUser)
    .filter((item) => item.type?.endsWith('_call_output'))
    .map(({ output }) => (typeof output === 'string' ? output : output.map((part) => part.text).join('\n')));
  return {
    body,
    text,
    thread,
    newBytes,
    prompt,
    outputs,
    cwd: /<cwd>(.*?)<\/cwd>/.exec(text)?.[1],
    // The command that Codex's own prompt tells its reviewer to run.
    diffCommand: prompt.includes('DIFF_START') ? undefined : /`(git diff \w+)`/.exec(prompt)?.[1],
    hasSchema: Boolean(body.text?.format?.schema),
  };
}

/** A call in the form that current models use: a script that calls the tools and prints what it wants to see. */
export const runScript = (input) => ({ type: 'custom_tool_call', name: 'exec', call_id: `c${++serial}`, input });

/** Holds every reply until this many calls are under way, so a run that makes them in turn never ends. */
export function replyTogether(model, calls, script) {
  let arrive = () => {};
  const arrived = new Promise((resolve) => {
    arrive = resolve;
  });
  model.script = async (request) => {
    if (model.calls === calls) arrive();
    await arrived;
    return script(request);
  };
}
