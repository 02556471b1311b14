import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as esbuild from 'esbuild';

export async function build({ root, types }) {
  rmSync(join(root, 'dist/chunks'), { recursive: true, force: true });
  const { metafile } = await esbuild.build({
    absWorkingDir: root,
    entryPoints: { 'codex-review': 'bin/codex-review.ts', index: 'lib/index.ts' },
    outdir: 'dist',
    chunkNames: 'chunks/[name]-[hash]',
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20',
    mainFields: ['module', 'main'],
    minify: true,
    metafile: true,
    // write-file-atomic hashes it into the names of its temporary files.
    define: { __filename: 'import.meta.url' },
    loader: { '.md': 'text', '.css': 'text', '.html': 'text', '.sh': 'text' },
    // Bundled CommonJS packages call require() for Node's own modules.
    banner: { js: "import{createRequire as __require}from'node:module';const require=__require(import.meta.url);" },
  });
  writeFileSync(join(root, 'dist/THIRD-PARTY-LICENSES.txt'), collectLicenses(root, metafile));
  if (types) {
    const flags = ['--noEmit', 'false', '--declaration', '--emitDeclarationOnly', '--outDir', 'dist/types'];
    execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', ...flags], {
      cwd: root,
      stdio: ['ignore', 2, 2],
    });
  }
}

function collectLicenses(root, metafile) {
  const folders = Object.keys(metafile.inputs).flatMap(
    (path) => path.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? [],
  );
  return [...new Set(folders)]
    .sort()
    .map((folder) => {
      const { name, license } = JSON.parse(readFileSync(join(root, folder, 'package.json'), 'utf8'));
      const texts = readdirSync(join(root, folder))
        .filter((file) => /^licen[sc]e/i.test(file))
        .map((file) => readFileSync(join(root, folder, file), 'utf8'));
      return [`${name} (${license})`, ...texts].join('\n\n');
    })
    .join('\n\n----\n\n');
}
