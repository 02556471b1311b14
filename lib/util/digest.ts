import { hash } from 'node:crypto';

/** A 128-bit name for any JSON value. */
export function digest(value: unknown): string {
  return hash('sha256', JSON.stringify(value)).slice(0, 32);
}
