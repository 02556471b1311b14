import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { commandsIn, parseCommand } from '../support/commands.js';
import { setUp } from '../support/setup.js';
import { filesUnder } from '../support/world.js';

test('the installed skill follows the format, and every command on its pages parses', async () => {
  const world = await setUp();
  await world.cli(['install', 'skill']);
  for (const host of ['.claude', '.agents']) {
    const folder = join(world.home, host, 'skills/codex-review');
    const page = world.read(join(folder, 'SKILL.md'));
    const [before, front, body] = page.split(/^---\n/m);
    const fields = parse(front);
    expect([before, fields.name, front.includes('---')]).toEqual(['', 'codex-review', false]);
    expect(['name', 'description', 'license', 'compatibility', 'metadata', 'allowed-tools']).toEqual(
      expect.arrayContaining(Object.keys(fields)),
    );
    expect([
      fields.description.length <= 1024,
      fields.compatibility.length <= 500,
      body.split('\n').length < 500,
    ]).toEqual([true, true, true]);

    const { sections } = JSON.parse(world.read(join(folder, 'sections/manifest.json')));
    const links = [...body.matchAll(/\]\((.+?)\)/g)].map((match) => match[1]);
    expect(links).toEqual(sections.map(({ file }) => `sections/${file}`));
    const text = [body, ...links.map((link) => world.read(join(folder, link)))].join('\n');
    // Claude Code would substitute these.
    expect(text).not.toMatch(/\$(\d|ARGUMENTS)/);
    expect(commandsIn(text).length).toBeGreaterThan(12);
    for (const command of commandsIn(text)) expect(() => parseCommand(command), command).not.toThrow();
  }
});

test('installing twice changes nothing, and uninstalling keeps what is not ours', async () => {
  const world = await setUp();
  await world.cli(['install', 'skill', '--project'], { cwd: world.root });
  expect((await world.cli(['install', 'skill', '--project'])).stdout).toBe('The skill is already installed.');
  world.write({ '.claude/skills/codex-review/notes.md': 'Mine' });
  await world.cli(['uninstall', 'skill', '--project']);
  expect(filesUnder(join(world.root, '.claude')).map((path) => relative(world.root, path))).toEqual([
    '.claude/skills/codex-review/notes.md',
  ]);
  expect([
    existsSync(join(world.root, '.agents/skills/codex-review')),
    existsSync(join(world.home, '.claude')),
  ]).toEqual([false, false]);
});

test("another's skill of the same name is neither overwritten nor removed", async () => {
  const world = await setUp();
  const theirs = join(world.home, '.agents/skills/codex-review/SKILL.md');
  world.write({ [theirs]: 'Theirs' });
  expect([
    (await world.cli(['install', 'skill'])).exitCode,
    (await world.cli(['uninstall', 'skill'])).exitCode,
  ]).toEqual([2, 0]);
  expect([world.read(theirs), existsSync(join(world.home, '.claude'))]).toEqual(['Theirs', false]);
});
