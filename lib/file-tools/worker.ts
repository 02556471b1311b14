// Answers one call in a thread of its own, which the server can end if a pattern would run for ever.
import { parentPort, workerData } from 'node:worker_threads';
import { runTool } from './tools.js';

runTool(workerData.content, workerData.call).then((reply) => parentPort?.postMessage(reply));
