import { addAbortSignal } from 'node:stream';
import { readText } from '../util/text-file.js';
import type { Invocation } from './invocation.js';

export function readStdin({ context }: Invocation, limit: number = 16 * 1024 ** 2): Promise<string> {
  return readText(addAbortSignal(context.signal, process.stdin), limit);
}
