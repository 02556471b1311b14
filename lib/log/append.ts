import { closeSync, fstatSync, fsyncSync, openSync, readSync, writeFileSync } from 'node:fs';
import { withLock } from '../state/lock.js';

const lockPatienceMs = 30_000;

/** Returns once the lines are on disk. */
export async function appendLines(file: string, lines: string): Promise<void> {
  await withLock(file, { signal: AbortSignal.timeout(lockPatienceMs) }, () => {
    const descriptor = openSync(file, 'a+', 0o600);
    try {
      const { size } = fstatSync(descriptor);
      const last = Buffer.from('\n');
      if (size > 0) readSync(descriptor, last, 0, 1, size - 1);
      // A torn line must not swallow this one.
      writeFileSync(descriptor, (last[0] === 0x0a ? '' : '\n') + lines);
      fsyncSync(descriptor);
    } finally {
      closeSync(descriptor);
    }
  });
}

export function toLines(records: object[]): string {
  return records.map((record) => `${JSON.stringify(record)}\n`).join('');
}
