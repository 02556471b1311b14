import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';

/** Writes the library's type declarations to dist/types. They compile with no other package installed. */
export function buildTypes(root) {
  const output = join(root, 'dist/types');
  rmSync(output, { recursive: true, force: true });
  const flags = ['--noEmit', 'false', '--declaration', '--emitDeclarationOnly', '--outDir', output];
  execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', ...flags], {
    cwd: root,
    stdio: ['ignore', 2, 2],
  });

  // Our types are inferred from zod schemas. Zod's declarations take under 1 MB, and the whole package takes 8 MB.
  const zodCopy = join(output, 'zod');
  redirectZodImports(output, join(zodCopy, 'index.js'));
  copyZodDeclarations(join(root, 'node_modules/zod'), zodCopy);
}

function redirectZodImports(folder, target) {
  for (const name of declarationsIn(folder)) {
    const path = join(folder, name);
    const specifier = `./${relative(dirname(path), target).replaceAll(sep, '/')}`;
    // tsc writes `from 'zod'` where the source has it, and `import("zod")` for a type that it inferred.
    const text = readFileSync(path, 'utf8').replace(/(?<=from |import\()['"]zod['"]/g, `'${specifier}'`);
    writeFileSync(path, text);
  }
}

function copyZodDeclarations(source, destination) {
  for (const name of declarationsIn(source)) {
    const isPartOfMainExport = name === 'index.d.ts' || name.startsWith(`v4${sep}`);
    if (isPartOfMainExport) cpSync(join(source, name), join(destination, name));
  }
}

function declarationsIn(folder) {
  return readdirSync(folder, { recursive: true }).filter((name) => name.endsWith('.d.ts'));
}
