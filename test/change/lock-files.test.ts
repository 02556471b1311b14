import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { excerptNewSources, isLockFile, shortenHashes } from '../../lib/change/lock-files.js';
import { diffIn } from '../support/reviewer.js';
import { sandboxTest, setUp } from '../support/setup.js';

const integrity = (text) => `sha512-${createHash('sha512').update(text).digest('base64')}`;
const entry = (name, version, host = 'packages.example.com') => [
  `node_modules/${name}`,
  { version, resolved: `https://${host}/${name}/-/${name}-${version}.tgz`, integrity: integrity(name + version) },
];
const lock = (entries) => `${JSON.stringify({ packages: Object.fromEntries(entries) }, null, 2)}\n`;
const many = (version) => Array.from({ length: 600 }, (_, index) => entry(`pkg${index}`, version));

sandboxTest('a short diff is shown, with its hashes shortened', async () => {
  const world = await setUp({ files: { 'package-lock.json': lock(many('1.0.0')) } });
  world.write({ 'package-lock.json': lock(many('1.0.0').with(7, entry('pkg7', '1.0.1', 'evil.example.net'))) });
  expect(await world.review()).toMatchObject({ code: 0, engine: 'native', change: { omitted: [] } });
  expect(diffIn(world.model.requests.at(-1))).toMatch(
    /^\+ +"resolved": "https:\/\/evil.example.net.*\n\+ +"integrity": "sha512-.{6}~.{6}"$/m,
  );
});

test('of a long diff, each line with a new source is shown, and the report says that the rest is not', async () => {
  const world = await setUp({ diffOnly: true, files: { 'package-lock.json': lock(many('1.0.0')) } });
  world.write({ 'package-lock.json': lock(many('2.0.0').with(599, entry('pkg599', '2.0.0', 'evil.example.net'))) });
  expect(await world.review()).toMatchObject({
    change: { omitted: [{ reason: 'lock_file' }] },
    message: expect.stringContaining('but for 1 omitted'),
  });
  expect(diffIn(world.model.requests.at(-1)).match(/^\+\d.*/gm)).toEqual([
    '+3000: "resolved": "https://evil.example.net/pkg599/-/pkg599-2.0.0.tgz",',
  ]);
});

test.each([
  ['source = "git+https://github.com/serde-rs/serde#1"', 'source = "git+https://github.com/other/serde#1"'],
  ['resolved "https://example.com/a.tgz"', 'resolved "http://example.com/a.tgz"'],
  ['"url": "https://api.github.com/repos/a/b/zipball/1"', '"url": "https://api.github.com/repos/a/c/zipball/1"'],
  ['resolution: "a@npm:1.0.0"', 'resolution: "a@github:other/a"'],
  ['"version": "1.0.0"', '"version": "npm:other@1.0.0"'],
  ['"resolved": "packages/a"', '"resolved": "../outside"'],
  ['  remote: git@example.com:team/gem.git', '  remote: git@example.com:other/gem.git'],
  ['example.com/a/b v1.0.0 h1:x', 'example.com/c/b v1.0.0 h1:x'],
  ['- conda: https://conda.anaconda.org/conda-forge/a.conda', '- conda: https://conda.anaconda.org/other/a.conda'],
  ['"owner": "NixOS",', '"owner": "other",'],
])('after %s, %s is a new source, however many new packages come first', (before, after) => {
  const crowd = Array.from({ length: 1000 }, (_, index) => `https://packages.example.com/new-package-${index}/a`).join(
    '\n',
  );
  const excerpt = excerptNewSources(`https://packages.example.com/a\n${before}`, `${crowd}\n${before}\n${after}`);
  expect(excerpt.match(/^100[12]: .*/gm)).toEqual([`1002: ${after.trim()}`]);
});

test('an address that differs only after its version is shown', () => {
  const address = 'https://packages.example.com/a/-/a-1.0.0.tgz';
  const text = `${address.replace('1.0.0', '2.0.0-rc.1')}\n${address}/../../../evil/-/evil-1.0.0.tgz`;
  expect(excerptNewSources(address, text).match(/^\d+/gm)).toEqual(['2']);
});

test('hashes that differ only at their end still differ', () => {
  expect(shortenHashes(`${'a'.repeat(63)}0`)).not.toBe(shortenHashes(`${'a'.repeat(63)}1`));
});

test('a lock file that was too long, and no longer is, is shown from the base', async () => {
  const world = await setUp({ diffOnly: true, files: { 'package-lock.json': lock([]) } });
  world.commit({ 'package-lock.json': lock(many('1.0.0').slice(0, 250)), 'a.js': '1\n' });
  expect((await world.review()).change.omitted).toHaveLength(1);
  world.commit({ 'package-lock.json': lock(many('1.0.0').slice(0, 160)) });
  expect((await world.review()).change.omitted).toEqual([]);
  expect(diffIn(world.model.requests.at(-1))).toMatch(/^\+.*pkg50"/m);
});

test('a first lock file shows one line for each source', () => {
  const entries = [...many('1.0.0'), entry('odd', '1.0.0', 'evil.example.net')];
  expect(excerptNewSources('', lock(entries)).match(/^\d.*/gm)).toEqual([
    '5: "resolved": "https://packages.example.com/pkg0/-/pkg0-1.0.0.tgz", [and 599 more from this source]',
    '3005: "resolved": "https://evil.example.net/odd/-/odd-1.0.0.tgz",',
  ]);
});

test.each([
  ['pixi.lock', true],
  ['infra/.terraform.lock.hcl', true],
  ['MODULE.bazel.lock', true],
  ['go.work.sum', true],
  ['src/file-lock.js', false],
  ['locales/screen-lock.json', false],
  ['.github/workflows/triage.lock.yml', false],
])('%s is a lock file: %s', (path, expected) => {
  expect(isLockFile(path)).toBe(expected);
});

test('a short diff is shown after the long one that a review omitted is undone', async () => {
  const world = await setUp({ diffOnly: true, files: { 'package-lock.json': lock(many('1.0.0')) } });
  world.commit({ 'package-lock.json': lock(many('2.0.0')), 'a.js': '1\n' });
  await world.review();
  world.commit({ 'package-lock.json': lock(many('1.0.0').with(7, entry('pkg7', 'BUG_hidden'))) });
  expect(await world.review()).toMatchObject({ code: 1, change: { omitted: [] } });
});

test.each([
  ['go.sum', (n) => `github.com/owner${n}/module v1.0.${n} h1:x`],
  ['composer.lock', (n) => `"url": "https://github.com/owner${n}/package.git",`],
  ["Yarn's", (n) => `"pkg${n}@npm:^1.${n}.0":\n  resolution: "pkg${n}@npm:1.${n}.0"`],
])('the excerpt of a first %s lock file is short', (_, line) => {
  expect(excerptNewSources('', Array.from({ length: 2000 }, (_, n) => line(n)).join('\n')).length).toBeLessThan(300);
});
