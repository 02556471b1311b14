import { createReadStream } from 'node:fs';
import { Problem } from '../schema/reasons.js';
import { decodeText } from './decode.js';
import { formatBytes, messageOf } from './words.js';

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
