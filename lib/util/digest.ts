import { createHash } from 'node:crypto';

/** A 128-bit name for any JSON value. */
export function digest(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 32);
}
