import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { setUp } from '../support/setup.js';

test('a write that runs out of space fails, and leaves the old file whole', async () => {
  const world = await setUp();
  world.write({ 'a.js': 'precious\n' });
  const before = readdirSync(world.root);
  const module = new URL('../../lib/util/replace-file.ts', import.meta.url).href;
  const script = `import { replaceFile } from '${module}'; replaceFile('a.js', 'x'.repeat(20_000));`;
  const command = 'ulimit -f 4; exec "$0" --input-type=module -e "$1"';
  const { stderr } = await world.exec('sh', ['-c', command, process.execPath, script]);
  expect(stderr).toContain('EFBIG');
  expect([world.read('a.js'), readdirSync(world.root)]).toEqual(['precious\n', before]);
});
