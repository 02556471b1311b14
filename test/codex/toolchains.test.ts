import { chmodSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isTooLongForCmd } from '../../lib/codex/process.js';
import { planReadList } from '../../lib/codex/readable.js';
import { explainSandboxError } from '../../lib/codex/shell-obstacles.js';
import { isWithin } from '../../lib/util/files.js';
import { run, say } from '../support/model.js';
import { sandboxTest, setUp } from '../support/setup.js';

function install(world, path, script) {
  world.write({ [path]: `#!/bin/sh\n${script}\n` });
  chmodSync(path, 0o755);
}

sandboxTest('toolchains work in the sandbox, and their credentials stay closed', async () => {
  const world = await setUp();
  const { dir, home } = world;
  // Each stand-in reads the file that the real tool needs.
  install(world, `${dir}/brew/Cellar/jq/1/bin/brewed`, `cat ${dir}/brew/opt/jq/lib ${dir}/brew/lib/shared`);
  install(world, `${dir}/pyenv/shims/python-shim`, `cat ${dir}/pyenv/version ${dir}/pyenv/versions/3/lib`);
  install(world, `${home}/sdk/go1/bin/go`, `cat ${home}/sdk/go1/src/runtime/a.go`);
  install(world, `${home}/.cargo/bin/rust-proxy`, 'cat "$RUSTUP_HOME/update-hashes/stable"');
  install(world, `${dir}/store/profile/bin/linked`, 'echo linked');
  install(world, `${home}/rubies/3/bin/ruby`, 'echo ruby');
  world.write({
    [`${dir}/brew/Cellar/jq/1/lib`]: 'opt\n',
    [`${dir}/brew/lib/shared`]: 'lib\n',
    [`${dir}/pyenv/version`]: 'pyenv\n',
    [`${dir}/pyenv/versions/3/lib`]: 'python\n',
    [`${home}/sdk/go1/src/runtime/a.go`]: 'goroot\n',
    [`${dir}/rustup/update-hashes/stable`]: 'rustup\n',
    [`${dir}/brew/var/database`]: 'PRIVATE',
    [`${home}/.cargo/credentials.toml`]: 'PRIVATE',
  });
  for (const folder of ['brew/bin', 'brew/opt', 'home/bin']) mkdirSync(join(dir, folder));
  symlinkSync('../Cellar/jq/1/bin/brewed', `${dir}/brew/bin/brewed`);
  symlinkSync('../Cellar/jq/1', `${dir}/brew/opt/jq`);
  symlinkSync(`${dir}/store/profile`, `${home}/.nix-profile`);
  symlinkSync('3', `${home}/rubies/current`);
  symlinkSync('../rubies/current/bin/ruby', `${home}/bin/ruby`);
  const onPath = [
    'brew/bin',
    'pyenv/shims',
    'home/sdk/go1/bin',
    'home/.cargo/bin',
    'home/.nix-profile/bin',
    'home/bin',
  ];
  world.env.PATH = [...onPath.map((folder) => join(dir, folder)), world.env.PATH].join(':');
  world.env.RUSTUP_HOME = `${dir}/rustup`;

  const commands = `brewed; python-shim; go; rust-proxy; linked; ruby; echo $GIT_CONFIG_GLOBAL
cat ${dir}/brew/var/database ~/.cargo/credentials.toml 2>/dev/null`;
  world.model.script = ({ outputs }) => (outputs.length === 0 ? run(commands) : say('Done'));
  expect(await world.json(['consult', 'Why?'])).toMatchObject({ code: 0, access: 'shell' });
  const printed = world.model.requests.at(-1).outputs[0].split('Output:\n')[1];
  expect(printed.trim().split('\n').join(' ')).toBe('opt lib pyenv python goroot rustup linked ruby /dev/null');
});

test('on macOS, /usr/local must be listed, and a checkout in the temporary folder must be denied', () => {
  const surroundings = { env: { HOME: '/nowhere', PATH: '/usr/local/bin' }, root: '/nowhere', mustRead: [] };
  const listsLocal = (platform) =>
    planReadList({ ...surroundings, private: [] }, platform).readable.some((path) => isWithin('/usr/local/bin', path));
  expect({ linux: listsLocal('linux'), darwin: listsLocal('darwin') }).toEqual({ linux: false, darwin: true });
  expect(planReadList({ ...surroundings, private: ['/var/tmp'] }, 'darwin').denied).toEqual([
    expect.stringMatching(/\/var\/tmp$/),
  ]);
});

test.each([
  ['linux', 'bwrap: setting up uid map: Permission denied', /user namespaces/],
  ['linux', 'bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted', /user namespaces/],
  ['linux', "bwrap: Can't find source path /opt/x: No such file or directory", /^Correct what that message names/],
  ['linux', 'git: error while loading shared libraries: libpcre2.so', /under `read`/],
  ['darwin', 'sandbox-exec: sandbox_apply: Operation not permitted', /outside any other sandbox/],
  ['darwin', "fatal: unable to access '/opt/local/etc/gitconfig': Operation not permitted", /under `read`/],
  ['win32', 'Restricted read-only access requires the elevated Windows sandbox backend', /WSL/],
])('on %s, "%s" gets its own fix', (platform, printed, fix) => {
  expect(explainSandboxError(printed, platform)).toEqual({
    cause: expect.stringContaining(printed),
    fix: expect.stringMatching(fix),
  });
});

test("cmd.exe's limit counts the escapes, and applies only to a .cmd or .bat launcher", () => {
  const tooLong = (file, arg) => isTooLongForCmd({ file }, [arg]);
  expect(tooLong('codex.CMD', 'a'.repeat(7000))).toBe(false);
  expect(tooLong('codex.CMD', '"'.repeat(3000))).toBe(true);
  expect(tooLong('codex.exe', 'a'.repeat(20_000))).toBe(false);
});
