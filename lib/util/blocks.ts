import { closeSync, openSync, readSync } from 'node:fs';

/** A file from `start` on, in blocks of whole lines. A block is valid only until the next is taken. */
export function* readBlocks(file: string, start: number): Generator<Buffer> {
  const descriptor = openSync(file, 'r');
  try {
    let buffer = Buffer.allocUnsafe(256 * 1024);
    for (let position = start; ;) {
      const read = readSync(descriptor, buffer, 0, buffer.length, position);
      if (read === 0) return;
      const end = read < buffer.length ? read : buffer.lastIndexOf('\n') + 1;
      if (end === 0) buffer = Buffer.allocUnsafe(2 * buffer.length);
      else yield buffer.subarray(0, end);
      position += end;
      if (read < buffer.length && end > 0) return;
    }
  } finally {
    closeSync(descriptor);
  }
}

/** Each line of a block with its place, where the block begins at `start`. */
export function* splitLines(bytes: Buffer, start = 0): Generator<{ offset: number; length: number; text: string }> {
  for (let offset = 0; offset < bytes.length;) {
    const newline = bytes.indexOf('\n', offset);
    const end = newline < 0 ? bytes.length : newline;
    yield { offset: start + offset, length: end - offset, text: bytes.toString('utf8', offset, end) };
    offset = end + 1;
  }
}
