// The real Claude Code, against a scripted model on loopback.
import { createServer } from 'node:http';
import { PassThrough } from 'node:stream';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';

/** Runs one prompt. Each step gets the request and returns a tool call, `{ name, input }`. After the last, the model stops. */
export async function runClaude(world, steps, ...flags) {
  const { env, requests } = await startClaudeModel(steps);
  const { stdout } = await claude(world, ['-p', 'Go on', '--output-format', 'json', ...flags], env);
  return { ...JSON.parse(stdout), requests, heard: JSON.stringify(requests.at(-1).messages) };
}

/** The same in a session that stays open, as it must for a background task, until the model has heard these words. */
export async function runClaudeUntil(world, steps, words, ...flags) {
  const { env, requests } = await startClaudeModel(steps);
  const input = new PassThrough();
  input.write(`${JSON.stringify({ type: 'user', message: { role: 'user', content: 'Go on' } })}\n`);
  const streams = ['--input-format', 'stream-json', '--output-format', 'stream-json', '--verbose'];
  const session = claude(world, ['-p', ...streams, ...flags], env, input);
  const heard = () => JSON.stringify(requests.at(-1)?.messages ?? []);
  try {
    await expect.poll(heard, { timeout: 60_000 }).toContain(words);
  } finally {
    input.end();
    await session;
  }
  return { heard: heard() };
}

async function startClaudeModel(steps) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const body = await json(incoming).catch(() => ({}));
    if (!body.stream) return response.writeHead(404).end();
    const call = body.tools?.length > 0 ? steps[requests.push(body) - 1]?.(body) : undefined;
    const usage = { input_tokens: 1, output_tokens: 1 };
    const [block, delta] = call
      ? [
          { type: 'tool_use', id: `t${requests.length}`, name: call.name, input: {} },
          { type: 'input_json_delta', partial_json: JSON.stringify(call.input) },
        ]
      : [
          { type: 'text', text: '' },
          { type: 'text_delta', text: 'Done.' },
        ];
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of [
      {
        type: 'message_start',
        message: {
          id: `m${requests.length}`,
          type: 'message',
          role: 'assistant',
          model: body.model,
          content: [],
          usage,
        },
      },
      { type: 'content_block_start', index: 0, content_block: block },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason: call ? 'tool_use' : 'end_turn' }, usage },
      { type: 'message_stop' },
    ])
      response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    response.end();
  });
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
  onTestFinished(() => void server.close());
  return { env: { ANTHROPIC_BASE_URL: `http://127.0.0.1:${server.address().port}` }, requests };
}

export function claude(world, args, env = {}, input = '') {
  const offline = {
    ANTHROPIC_BASE_URL: world.model.url,
    ANTHROPIC_API_KEY: 'dummy',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  };
  return world.exec('claude', args, { env: { ...offline, ...env }, input });
}
