import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import * as esbuild from 'esbuild';
import { bundling } from './build.js';

/** The exports of modules under lib/, for scripts that need more than the public API. */
export async function loadSource(...modules) {
  const folder = mkdtempSync(join(tmpdir(), 'codex-review-source-'));
  const outfile = join(folder, 'source.mjs');
  try {
    const contents = modules.map((name) => `export * from './${name}.ts';`).join('\n');
    await esbuild.build({
      ...bundling,
      stdin: { contents, resolveDir: fileURLToPath(new URL('../lib', import.meta.url)) },
      outfile,
    });
    return await import(pathToFileURL(outfile).href);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
