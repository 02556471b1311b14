import { createReadStream } from 'node:fs';
import { Problem, type Reason } from './reasons.js';
import { formatBytes, messageOf } from './words.js';

/** A file that a user wrote: UTF-8, with or without a BOM, with any line ends. */
export function decodeText(bytes: Uint8Array, name: string, reason: Reason): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes).replace(/\r\n?/g, '\n');
  } catch {
    throw new Problem(reason, `${name} is not UTF-8 text.`, 'Save it with the UTF-8 encoding.');
  }
}

/** Reads a file or a stream that a user named, and stops at the limit. */
export async function readText(source: string | AsyncIterable<Buffer>, limit: number): Promise<string> {
  const name = typeof source === 'string' ? source : 'Standard input';
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of typeof source === 'string' ? createReadStream(source) : source) {
      size += chunk.length;
      if (size > limit) break;
      chunks.push(chunk);
    }
  } catch (error) {
    throw new Problem('usage', `${name} cannot be read: ${messageOf(error)}`, 'Check the path.');
  }
  if (size > limit) throw new Problem('usage', `${name} is larger than ${formatBytes(limit)}.`, 'Shorten it.');
  return decodeText(Buffer.concat(chunks), name, 'usage');
}
