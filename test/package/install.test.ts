// @module-tag slow
import { cpSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { setUp } from '../support/setup.js';
import { checkoutAt, projectRoot } from '../support/world.js';

// npm needs the developer's own settings and cache, but not what `npm test` exported about this package.
const npmEnv = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^npm_(package|lifecycle|command|config_local_prefix)|^INIT_CWD$|^NODE_ENV$/.test(name),
  ),
);
const npm = (cwd, args, options = {}) =>
  execa('npm', ['--prefer-offline', '--no-audit', '--no-fund', ...args], {
    cwd,
    extendEnv: false,
    ...options,
    env: { ...npmEnv, ...options.env },
  });

/** This project's files as a fresh clone has them: no node_modules and no dist. */
async function freshClone(world) {
  const clone = checkoutAt(join(world.dir, 'codex-review'), world.env);
  const { stdout } = await execa('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    cwd: projectRoot,
  });
  for (const name of stdout.split('\0').filter((name) => name && existsSync(join(projectRoot, name)))) {
    mkdirSync(dirname(join(clone.root, name)), { recursive: true });
    cpSync(join(projectRoot, name), join(clone.root, name));
  }
  clone.git('init', '-q');
  clone.commit();
  world.write({ 'app.js': 'const value = BUG_installed;\n' });
  return clone.root;
}

/** The folders of a clone in which npm has installed packages. */
async function installedFolders(clone) {
  const { stdout } = await execa('git', ['ls-files', '--others', '--ignored', '--exclude-standard', '--directory'], {
    cwd: clone,
  });
  return stdout.split('\n').filter((path) => path.endsWith('node_modules/'));
}

const slow = { timeout: 600_000 };

test(
  'npm start reviews the folder that it was called from, and the packed command and library work',
  slow,
  async () => {
    const world = await setUp({ firstStart: true });
    const source = await freshClone(world);
    const settingOf = async (name) => [`npm_config_${name}`, (await npm(source, ['config', 'get', name])).stdout];
    const settings = Object.fromEntries(await Promise.all(['cache', 'userconfig'].map(settingOf)));
    const env = { ...settings, ...world.env, CODEX_REVIEW_HOME: `${world.dir}/started` };
    const started = await npm(world.root, ['--silent', '--prefix', source, 'start', '--', '--json'], {
      env,
      reject: false,
    });
    expect([started.exitCode, JSON.parse(started.stdout).findings[0].title]).toEqual([1, 'BUG_installed']);
    expect(await installedFolders(source)).toEqual(['node_modules/']);

    await npm(source, ['pack', '--pack-destination', world.dir]);
    const app = join(world.dir, 'app');
    world.write({
      '../app/package.json': '{"type": "module"}',
      '../app/use.ts': `import { exitCodeOf, readLog, status, type Result } from 'codex-review';
const result: Result = await status({ failOn: 'P1' });
// @ts-expect-error
const wrong: number = result.verdict;
console.log(exitCodeOf(result), (await readLog()).length, typeof wrong);`,
    });
    await npm(app, ['install', join(world.dir, 'codex-review-0.2.0.tgz')]);
    expect((await world.exec(join(app, 'node_modules/.bin/codex-review'), [])).exitCode).toBe(1);
    await execa(join(projectRoot, 'node_modules/.bin/tsc'), ['--strict', '--module', 'nodenext', 'use.ts'], {
      cwd: app,
    });
    expect((await world.exec(process.execPath, [join(app, 'use.js')])).stdout).toBe('1 1 string');
  },
);

test('installed globally from a git URL, the command takes at most 12 MB and reviews a change', slow, async () => {
  const world = await setUp({ firstStart: true });
  const prefix = join(world.dir, 'global');
  await npm(world.dir, [
    'install',
    '--global',
    '--install-links',
    '--prefix',
    prefix,
    `git+file://${await freshClone(world)}`,
  ]);
  expect(await world.exec(join(prefix, 'bin/codex-review'), [])).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('BUG_installed'),
  });
  const { stdout: usage } = await execa('du', ['-sk', prefix]);
  const installedBytes = Number.parseInt(usage, 10) * 1024;
  expect(installedBytes).toBeLessThanOrEqual(12_000_000);
});

test("the action's build step installs no test tool, and its command reviews a change", slow, async () => {
  const world = await setUp({ firstStart: true });
  const source = await freshClone(world);
  const { steps } = parse(readFileSync(join(source, 'action.yml'), 'utf8')).runs;
  const { run } = steps.find(({ name }) => name === 'Build codex-review');
  const env = { ...npmEnv, npm_config_prefer_offline: 'true' };
  await execa('bash', ['-ec', run], { cwd: source, env, extendEnv: false });
  expect(await installedFolders(source)).toEqual(['node_modules/']);
  expect(await world.exec(process.execPath, [join(source, 'dist/codex-review.cjs')])).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('BUG_installed'),
  });
});

test('the demo runs, and says that its model is scripted', async () => {
  const { stdout } = await execa(process.execPath, ['scripts/demo.js'], { cwd: projectRoot });
  expect(stdout).toMatch(/model is scripted.*GATE: FAIL.*GATE: PASS.*GATE: PASS/s);
});
