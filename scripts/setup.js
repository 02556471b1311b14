// node scripts/setup.js [--types | --no-build] [FOLDER...]
// Installs the build's packages and those of each folder, then builds. --types adds the type declarations.
import { parseArgs } from 'node:util';
import { install, root } from './install.js';

const { values, positionals: folders } = parseArgs({
  options: { types: { type: 'boolean' }, 'no-build': { type: 'boolean' } },
  allowPositionals: true,
});

install(folders);
if (!values['no-build']) {
  // The build imports esbuild, which may not have existed until now.
  const { build } = await import('./build.js');
  await build({ root, types: values.types });
}
