import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as esbuild from 'esbuild';
import { buildTypes } from './types.js';

export const bundling = {
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node26',
  mainFields: ['module', 'main'],
  loader: { '.md': 'text', '.css': 'text', '.sh': 'text' },
  // We find the file tools' server from it, and write-file-atomic hashes it into the names of temporary files.
  define: { __filename: 'import.meta.url' },
  // Bundled CommonJS packages call require() for Node's own modules.
  banner: {
    js: "import{createRequire as createBundleRequire}from'node:module';const require=createBundleRequire(import.meta.url);",
  },
};

// Every command reads the whole of its bundle, and few need the forges' clients or the MCP SDK.
const keepLibrariesApart = {
  name: 'libraries',
  setup: (build) =>
    build.onResolve({ filter: /^\.\/(clients|mcp-sdk)\.js$/ }, ({ path }) => ({
      path: path.replace(/js$/, 'cjs'),
      external: true,
    })),
};

export async function build({ root, types }) {
  rmSync(join(root, 'dist/chunks'), { recursive: true, force: true });
  const shared = { ...bundling, absWorkingDir: root, outdir: 'dist', minify: true, metafile: true };
  const [{ metafile }] = await Promise.all([
    // CommonJS, because only a script can be loaded with its compiled code. Each command still starts on demand.
    esbuild.build({
      ...shared,
      entryPoints: {
        'codex-review': 'bin/codex-review.ts',
        cli: 'lib/cli/main.ts',
        clients: 'lib/forges/clients.ts',
        'mcp-sdk': 'lib/hosts/mcp-sdk.ts',
        'file-tools': 'lib/file-tools/server.ts',
        'file-tools-worker': 'lib/file-tools/worker.ts',
      },
      plugins: [keepLibrariesApart],
      format: 'cjs',
      outExtension: { '.js': '.cjs' },
      supported: { 'dynamic-import': false },
      define: {},
      banner: {},
    }),
    esbuild.build({ ...shared, entryPoints: ['lib/index.ts'], splitting: true, chunkNames: 'chunks/[name]-[hash]' }),
  ]);
  writeFileSync(join(root, 'dist/THIRD-PARTY-LICENSES.txt'), collectLicenses(root, metafile));
  if (types) buildTypes(root);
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
