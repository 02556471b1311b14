import { crc32 } from 'node:zlib';

// Caches are written in place. A CRC in front turns a torn, mixed or damaged one into a miss.

export function seal(body: Buffer, format = 0): Buffer {
  const check = Buffer.alloc(4);
  check.writeUInt32LE(crc32(body, format));
  return Buffer.concat([check, body]);
}

export function openSealed(bytes: Buffer | null, format = 0): Buffer | null {
  if (bytes === null || bytes.length <= 4) return null;
  return bytes.readUInt32LE() === crc32(bytes.subarray(4), format) ? bytes.subarray(4) : null;
}
