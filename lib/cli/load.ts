import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Script } from 'node:vm';
import { crc32 } from 'node:zlib';
import { stateHome } from '../util/files.js';
import { openSealed, seal } from '../util/sealed.js';
import type * as Cli from './main.js';

/**
 * Loads the bundled CLI with V8's compiled code from an earlier run, which halves the time of a command that calls
 * no model. Node's own compile cache saves less: `status` takes about a fifth longer with it.
 */
export function loadCli(folder: string, command = ''): typeof Cli {
  const filename = join(folder, 'cli.cjs');
  const source = readFileSync(filename);
  // V8 checks only the length of the source, so the name must tell builds apart.
  const build = `${process.version}-${process.arch}-${crc32(source)}`;
  const home = stateHome(process.env, '.');
  const cacheFile = join(home, 'compiled', `${build}-${/^(review|status|hook)$/.test(command) ? command : 'other'}`);

  const cachedData = quietly(() => openSealed(readFileSync(cacheFile))) ?? undefined;
  const script = new Script(`(function (module, exports, require, __filename) {${source}\n})`, {
    filename,
    cachedData,
  });
  if (cachedData === undefined || script.cachedDataRejected) {
    // At the end, when it holds every function that the command needed.
    process.once('exit', () => existsSync(home) && quietly(() => save(cacheFile, script.createCachedData())));
  }
  const loaded = { exports: {} };
  script.runInThisContext()(loaded, loaded.exports, require, filename);
  return loaded.exports as typeof Cli;
}

function save(file: string, data: Buffer): void {
  const folder = dirname(file);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const names = readdirSync(folder);
  if (names.length >= 16) for (const name of names) rmSync(join(folder, name));
  writeFileSync(file, seal(data), { mode: 0o600 });
}

// Without the cache, a command is only slower.
function quietly<Value>(work: () => Value): Value | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
