// The real Claude Code, against a scripted model on loopback.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** Runs one prompt. Each step gets the request and returns a tool call, `{ name, input }`. After the last, the model stops. */
export async function runClaude(world, steps, ...flags) {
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
  const env = { ANTHROPIC_BASE_URL: `http://127.0.0.1:${server.address().port}` };
  const { stdout } = await claude(world, ['-p', 'Go on', '--output-format', 'json', ...flags], env);
  return { ...JSON.parse(stdout), requests, heard: JSON.stringify(requests.at(-1).messages) };
}

export function claude(world, args, env = {}) {
  const offline = {
    ANTHROPIC_BASE_URL: world.model.url,
    ANTHROPIC_API_KEY: 'dummy',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  };
  return world.exec('claude', args, { env: { ...offline, ...env } });
}
