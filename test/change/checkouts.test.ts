// The content that is judged is the content that the user stands in, or the call is refused with its cause.
import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { leaveOutData } from '../../lib/change/embedded.js';
import { diffIn } from '../support/reviewer.js';
import { setUp } from '../support/setup.js';
import { bin, checkoutAt, filler } from '../support/world.js';

const canMount = spawnSync('unshare', ['-rm', 'true']).status === 0;
const omitted = ({ change }) => change.omitted.map(({ path, reason }) => `${path} ${reason}`);

test.runIf(canMount)('/dev/null bound over a file, tracked or not, is no part of the change', async () => {
  const world = await setUp({ files: { 'app.js': '', '.bashrc': 'tracked\n' } });
  world.commit({ 'a.js': 'BUG_a\n' });
  world.write({ '.zshrc': '', '.gitmodules': '' });
  const script = 'for f in .zshrc .bashrc .gitmodules; do mount --bind /dev/null $f; done; exec "$@"';
  for (const args of [['review', '--diff-only'], ['status'], ['status', '--head', 'HEAD']]) {
    const { stdout } = await world.exec('unshare', [
      '-rm',
      'sh',
      '-ec',
      script,
      '-',
      process.execPath,
      bin,
      ...args,
      '--json',
    ]);
    expect(JSON.parse(stdout)).toMatchObject({ verdict: 'fail', change: { files: 1 } });
  }
});

test('a pipe in place of a file is no part of the change', async () => {
  const world = await setUp({ diffOnly: true });
  world.write({ 'a.js': 'fine\n', 'app.js': null });
  await world.exec('mkfifo', ['app.js', 'new.pipe']);
  expect(await world.review()).toMatchObject({ code: 0, change: { files: 1 } });
});

test.each(['../beside', 'inside'])('a worktree at %s is never judged by the files of another', async (folder) => {
  const world = await setUp({ diffOnly: true, files: { 'app.js': '', '.gitignore': 'inside\n' } });
  world.commit({ 'a.js': 'fine\n' });
  world.git('worktree', 'add', '-q', '-b', 'other', folder);
  world.git('config', 'extensions.worktreeConfig', 'true');
  world.git('config', 'core.worktree', world.root);
  const other = checkoutAt(`${world.root}/${folder}`, world.env);
  other.write({ 'a.js': 'BUG_here\n' });
  expect(await other.review()).toMatchObject({ code: 2, message: expect.stringContaining('core.worktree') });
  expect((await world.review()).code).toBe(0);
});

test('a conflict or a rebase under way is refused, unless a commit is named', async () => {
  const world = await setUp({ diffOnly: true });
  world.commit({ 'app.js': 'mine\n' });
  world.commit({ 'later.js': 'BUG_later\n' });
  world.git('checkout', '-q', 'main');
  world.commit({ 'app.js': 'theirs\n' });
  world.git('checkout', '-q', 'feature');
  const refused = (words) => ({ code: 2, message: expect.stringContaining(words) });
  await world.exec('git', ['merge', 'main']);
  expect(await world.status()).toMatchObject(refused('conflicts in app.js'));
  world.git('merge', '--abort');
  await world.exec('git', ['rebase', 'main']);
  world.write({ 'app.js': 'both\n' });
  world.git('add', '-A');
  expect([await world.review(), await world.review('--staged')]).toMatchObject([refused('rebase'), refused('rebase')]);
  expect([(await world.review('--head', 'feature')).code, (await world.json(['consult', 'How?'])).code]).toEqual([
    1, 0,
  ]);
});

test('1,100 files that were renamed and edited are shown as renames', async () => {
  const numbers = [...Array(1100).keys()];
  const world = await setUp({
    diffOnly: true,
    files: Object.fromEntries(numbers.map((n) => [`m${n}.js`, filler(2000, n)])),
  });
  world.commit(
    Object.fromEntries(
      numbers.flatMap((n) => [
        [`m${n}.js`, null],
        [`m${n}.mjs`, `${filler(2000, n)}end();\n`],
      ]),
    ),
  );
  const { preview } = await world.review('--dry-run');
  expect(preview.parts.flatMap(({ prompt }) => prompt.match(/^rename from /gm) ?? [])).toHaveLength(1100);
});

test("a notebook's plots are left out, and the report says so", async () => {
  const notebook = (code, plots) => {
    const outputs = Array.from({ length: plots }, () => ({
      data: { 'image/png': randomBytes(1e6).toString('base64') },
    }));
    return JSON.stringify({ cells: [{ source: [code], outputs }] }, null, 1);
  };
  const world = await setUp({ diffOnly: true, files: { 'a.ipynb': notebook('plot()', 1) } });
  world.write({ 'a.ipynb': notebook('plot(BUG_axis)', 5) });
  const result = await world.review();
  expect([result.code, omitted(result)]).toEqual([1, ['a.ipynb embedded_data']]);
  expect(diffIn(world.model.requests.at(-1)).length).toBeLessThan(3000);
});

test('only media is left out, and the lines keep their numbers', () => {
  const data = 'QUJD'.repeat(400);
  const kept = [
    `eval(atob("${data}"))`,
    `url(data:image/svg+xml;base64,${data})`,
    `"source": "\\"image/png\\": \\"${data}\\""`,
  ];
  for (const text of kept) expect(leaveOutData('a.ipynb', text).text).toBe(text);
  expect(leaveOutData('a.css', `url(data:font/woff2;base64,${data});`).text).toMatch(
    /,\[embedded data \w+ left out\]\);$/,
  );
  expect(leaveOutData('a.ipynb', `"image/svg+xml": [\n"<a b=\\"]\\">",\n"${data}"\n],\n"x"`).text).toMatch(
    /out\]"\n\n\n,\n"x"$/,
  );
});

test("the base's attributes mark a file as generated, and a change cannot mark its own", async () => {
  const world = await setUp({
    diffOnly: true,
    files: {
      '.gitattributes': '\uFEFF*.pb.js linguist-generated\r\n*.json linguist-generated=true\r\n',
      'hand/.gitattributes': '* -linguist-generated\n',
    },
  });
  world.commit({ 'api/a.pb.js': 'BUG_generated\n', 'hand/b.pb.js': 'fine\n', 'package-lock.json': '{}\n' });
  expect([omitted(await world.review()), (await world.status()).code]).toEqual([['api/a.pb.js generated'], 0]);
  world.commit({ 'own/.gitattributes': '*.js linguist-generated\n' });
  await world.review();
  world.commit({ 'own/c.js': 'BUG_hidden\n' });
  await world.review('--commit', 'HEAD');
  expect([(await world.status()).code, (await world.review()).code]).toEqual([3, 1]);
});

test('--exclude counts only for a status that excludes the same', async () => {
  const world = await setUp({ diffOnly: true });
  world.write({ 'dist/a.js': 'BUG_built\n', 'a.snap': 'BUG_snap\n', 'keep.snap': 'fine\n' });
  const flags = ['dist/', '*.snap', '!keep.snap'].flatMap((glob) => ['--exclude', glob]);
  expect((await world.status(...flags)).gaps[0].command).toContain("--exclude '!keep.snap'");
  expect(omitted(await world.review(...flags))).toEqual(['a.snap excluded', 'dist/a.js excluded']);
  expect([(await world.status(...flags)).code, (await world.status()).code]).toEqual([0, 3]);
});

test('--head HEAD names the commit, and says that edits were left out', async () => {
  const world = await setUp({ diffOnly: true });
  const commit = world.commit({ 'a.js': 'fine\n' });
  expect((await world.review('--head', 'HEAD')).notes).toEqual([]);
  world.write({ 'b.js': 'BUG_P0\n' });
  expect((await world.cli(['review', '--head', 'HEAD'])).stdout).toMatch(
    new RegExp(`^Base: .* of commit ${commit.slice(0, 7)}.*^Note: Uncommitted edits were left out`, 'ms'),
  );
});

test.each(['.jj', '.hg'])(
  'a %s workspace inside a checkout is refused, and not taken for that checkout',
  async (marker) => {
    const world = await setUp({ diffOnly: true, files: { '.gitignore': 'workspaces\n' } });
    world.commit({ 'outer.js': 'fine\n' });
    world.write({
      [`workspaces/a/${marker}/repo`]: '',
      'workspaces/a/src/inner.js': 'BUG_inner\n',
      [`${marker}/.gitignore`]: '*',
    });
    const cwd = `${world.root}/workspaces/a/src`;
    expect(await world.json(['review'], { cwd })).toMatchObject({ code: 2, message: expect.stringContaining(marker) });
    // A workspace that shares its folder with git is fine.
    expect(await world.review()).toMatchObject({ code: 0 });
  },
);
