// The MCP server that Codex starts for a reviewer with no shell: node file-tools.cjs CONTENT_FILE STATUS_FILE
import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { Server } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import pLimit from 'p-limit';
import { openCopy } from '../git/copy.js';
import { git } from '../git/run.js';
import { fileToolStatus as status } from '../schema/file-tool-status.js';
import { messageOf, shorten } from '../util/words.js';
import type { Call, Content, Reply } from './contract.js';
import { declareTools, parseCall } from './declarations.js';

const secondsPerCall = 15;
const limit = pLimit(4);

// The status file tells the review whether Codex got the tools and whether they worked. Without that, it cannot pass.
const [contentFile = '', statusFile = ''] = process.argv.slice(2);
const content: Content = JSON.parse(readFileSync(contentFile, 'utf8'));
const report = (line: string): void => appendFileSync(statusFile, `${line}\n`);

serveStdio(() => {
  const server = new Server({ name: 'copy', version: '1' }, { capabilities: { tools: {} } });
  server.setRequestHandler('tools/list', async () => {
    const { head } = content.commits;
    if (head !== undefined) await git(openCopy(content.copy, process.env), ['cat-file', '-e', head]);
    report(status.listed);
    return { tools: declareTools() };
  });
  server.setRequestHandler('tools/call', async ({ params }) => {
    const call = parseCall(params.name, params.arguments ?? {});
    const { text, isError } = typeof call === 'string' ? { text: call, isError: true } : await limit(runInWorker, call);
    return { content: [{ type: 'text', text }], isError };
  });
  return server;
});

function runInWorker(call: Call): Promise<Reply> {
  const worker = new Worker(join(__dirname, 'file-tools-worker.cjs'), { workerData: { content, call } });
  return new Promise((resolve) => {
    const finish = (reply: Reply): void => {
      clearTimeout(timer);
      worker.terminate();
      resolve(reply);
    };
    const tooSlow = `The call was stopped after ${secondsPerCall} s. Use a simpler pattern or narrower globs.`;
    const timer = setTimeout(() => {
      report(`${status.failed}a call took more than ${secondsPerCall} s`);
      finish({ text: tooSlow, isError: true });
    }, secondsPerCall * 1000);
    worker.once('message', (reply: Reply) => {
      if (!reply.isError) report(status.answered);
      finish(reply);
    });
    worker.once('error', (error) => {
      const cause = shorten(messageOf(error).replace(/\s+/g, ' '), 200);
      report(status.failed + cause);
      finish({ text: `The call failed: ${cause}`, isError: true });
    });
  });
}
