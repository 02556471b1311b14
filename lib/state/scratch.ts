import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { privateFolder } from './project.js';

/** A new temporary folder. It is inside the state folder, because the reviewer cannot read that. */
export function createScratch(home: string): string {
  return mkdtempSync(join(privateFolder(join(home, 'tmp')), 'codex-review-'));
}

export function removeScratch(scratch: string): void {
  rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
}

/** Runs `work` with a temporary folder, and then removes it. */
export async function withScratch<Value>(home: string, work: (scratch: string) => Promise<Value>): Promise<Value> {
  const scratch = createScratch(home);
  try {
    return await work(scratch);
  } finally {
    removeScratch(scratch);
  }
}
