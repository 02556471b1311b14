import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { parseConfig } from '../lib/config/config.js';
import { keys, signers } from './support/ci.js';
import { commandsIn, wordsOf } from './support/commands.js';
import { toolPath } from './support/full-suite.js';
import { testWith } from './support/programs.js';
import { putOnPath, setUp } from './support/setup.js';
import { projectRoot } from './support/world.js';

const pages = [
  'README.md',
  'CONTRIBUTING.md',
  ...readdirSync(join(projectRoot, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
const read = (page) => readFileSync(join(projectRoot, page), 'utf8');
const blockOf = (page, start) => new RegExp(`^\`\`\`\\w+\\n(${start}.*?)^\`\`\``, 'ms').exec(read(page))[1];

async function project() {
  const world = await setUp({
    files: {
      'app.js': 'one\n',
      'plan.md': 'Edit app.js\n',
      'findings.json': '[]',
      'REVIEW.md': 'Be strict.\n',
      '.codex-review.toml': signers,
    },
  });
  world.env.CODEX_REVIEW_SIGNING_KEY = keys.private_key;
  putOnPath(world);
  world.addRemote();
  world.git('tag', 'v1.2.0');
  world.commit({ 'new.js': 'const value = BUG_minor_P2;\n' });
  world.git('tag', 'v1.3.0');
  return world;
}

test.each(pages.filter((page) => commandsIn(read(page)).length > 0))(
  'every command in %s runs',
  { tags: ['slow'] },
  async (page) => {
    const world = await project();
    const { findings } = await world.review();
    for (const command of commandsIn(read(page))) {
      const { exitCode, stderr } = await world.cli(wordsOf(command.replace('f0123456789', findings[0].id)));
      expect([command, exitCode], stderr).toEqual([command, /--dry-run|--background/.test(command) ? 4 : 0]);
    }
  },
);

test('every link leads to a file and a heading', () => {
  for (const page of pages) {
    for (const [, path, anchor] of read(page).matchAll(/\]\((?!https:)([^)#]*)(?:#([^)]+))?\)/g)) {
      const target = path ? join(dirname(page), path) : page;
      expect(existsSync(join(projectRoot, target)), `${page}: ${path}`).toBe(true);
      const headings =
        anchor &&
        read(target)
          .match(/(?<=^#+ ).*/gm)
          .map((heading) =>
            heading
              .toLowerCase()
              .replace(/[^\w -]/g, '')
              .replaceAll(' ', '-'),
          );
      if (anchor) expect(headings, page).toContain(anchor);
    }
  }
});

test('the release script refuses, then lists the chain', { tags: ['slow'] }, async () => {
  const world = await project();
  world.write({ '../release.mjs': blockOf('docs/output.md', '// release.mjs') });
  const release = () => world.exec(toolPath('zx'), ['../release.mjs']);
  expect(await release()).toMatchObject({ exitCode: 3, stderr: expect.stringContaining('new.js') });
  const { id } = await world.review();
  expect(await release()).toMatchObject({ exitCode: 0, stdout: expect.stringContaining(id) });
});

testWith('jq')('the jq line lists the gated runs', { tags: ['slow'] }, async () => {
  const world = await project();
  const { change } = await world.review();
  await world.json(['consult', 'Hello']);
  world.write({ [world.logFiles()[0]]: `torn\n${world.logText()}` });
  expect((await world.exec('sh', ['-c', blockOf('docs/output.md', 'jq ')])).stdout).toMatch(
    new RegExp(`^\\S+Z\tpass\t1\t${change.tree}$`),
  );
});

test('the library example and the config example work', { tags: ['slow'] }, async () => {
  const world = await project();
  world.write({ '../review.mjs': blockOf('docs/output.md', '// review.mjs') });
  mkdirSync(join(world.dir, 'node_modules'));
  symlinkSync(projectRoot, join(world.dir, 'node_modules/codex-review'));
  expect(await world.exec(process.execPath, ['../review.mjs'])).toMatchObject({
    exitCode: 1,
    stdout: 'P2 new.js:1 BUG_minor_P2',
  });
  expect(parseConfig(Buffer.from(blockOf('docs/config.md', 'fail_on')), 'example').exclude).toEqual([
    'dist/',
    '*.snap',
  ]);
});
