import { Problem, type Reason } from '../schema/reasons.js';

/** A file that a user wrote: UTF-8, with or without a BOM, with any line ends. */
export function decodeText(bytes: Uint8Array, name: string, reason: Reason): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes).replace(/\r\n?/g, '\n');
  } catch {
    throw new Problem(reason, `${name} is not UTF-8 text.`, 'Save it with the UTF-8 encoding.');
  }
}
