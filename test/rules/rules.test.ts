import { expect, test } from 'vitest';
import { findReferences } from '../../lib/rules/references.js';
import { applyScope } from '../../lib/rules/scope.js';
import { sandboxTest, setUp } from '../support/setup.js';
import { filler } from '../support/world.js';

const instructions = (frontMatter, text) => `---\n${frontMatter}\n---\n${text}\n`;

test("the base's rules for the changed paths go to the reviewer, each text once, and the report names them", async () => {
  const applying = {
    'AGENTS.md': 'RULE-agents',
    'REVIEW.md': 'RULE-review',
    '.cursor/BUGBOT.md': 'RULE-bugbot',
    '.github/copilot-instructions.md': 'RULE-copilot',
    '.github/instructions/a.instructions.md': instructions('applyTo: "docs/**, **/*.{js,ts}"', 'RULE-globs'),
    '.github/instructions/b.instructions.md': `\uFEFF${instructions('applyTo: **/*.ts # bare', 'RULE-windows').replaceAll('\n', '\r\n')}`,
    '.github/instructions/deep/c.instructions.md': instructions(
      "applyTo:\n  - 'src/**'\nexcludeAgent: coding-agent",
      'RULE-list',
    ),
    'src/CLAUDE.md': 'RULE-claude',
    'src/.cursor/BUGBOT.md': 'RULE-nested',
  };
  const others = {
    'CLAUDE.md': 'RULE-shadowed',
    'src/REVIEW.md': 'RULE-review\r\n',
    'web/AGENTS.md': 'RULE-elsewhere',
    '.github/instructions/d.instructions.md': instructions('applyTo: "**/*.py"', 'RULE-python'),
    '.github/instructions/e.instructions.md': instructions(
      'applyTo: "**"\nexcludeAgent: ["code-review"]',
      'RULE-excluded',
    ),
    '.github/instructions/f.instructions.md': 'RULE-unscoped',
  };
  const world = await setUp({ files: { ...applying, ...others } });
  world.commit({ 'src/a.ts': '1\n' });
  const result = await world.review();
  expect(result.change.rules).toEqual(Object.keys(applying));
  expect(world.model.requests[0].text.match(/RULE-\w+/g)).toEqual(
    Object.values(applying).map((text) => /RULE-\w+/.exec(text)[0]),
  );
  expect((await world.cli(['show'])).stdout).toContain('Rules: AGENTS.md, REVIEW.md');

  world.commit({ 'REVIEW.md': 'RULE-own\n' });
  expect((await world.review('--full')).engine).toBe('inline');
  expect(world.model.requests.at(-1).prompt.split('DIFF_START')[0]).toMatch(/^(?!.*RULE-own).*RULE-review/s);
});

sandboxTest('25 KB of rules leave the native engine in play', async () => {
  const world = await setUp({ files: { 'AGENTS.md': `${'Keep "é" in mind.\n'.repeat(1500)}LAST-RULE` } });
  world.commit({ 'a.js': '1\n' });
  expect([(await world.review()).engine, world.model.requests[0].text.includes('LAST-RULE')]).toEqual(['native', true]);
});

const rulesSent = (world) =>
  world.model.requests
    .at(-1)
    .prompt.split('DIFF_START')[0]
    .match(/RULE-[\w-]+/g);

test("imports and links are followed in the base, and never in the change's version", async () => {
  const world = await setUp({
    diffOnly: true,
    files: {
      'AGENTS.md': '@CLAUDE.md\r\n',
      'CLAUDE.md': 'RULE-claude. Follow @docs/style.md, and never @.env or @../outside.md.',
      'docs/style.md': 'RULE-style\n@./deep/more.md\n@../AGENTS.md',
      'docs/deep/more.md': 'RULE-more',
      '.env': 'RULE-secret',
    },
  });
  world.commit({ 'a.js': '1\n', 'docs/style.md': 'RULE-own\n' });
  const { change, notes } = await world.review();
  expect(rulesSent(world)).toEqual(['RULE-claude', 'RULE-style', 'RULE-more']);
  expect(change.rules).toEqual(['AGENTS.md', 'CLAUDE.md', 'docs/style.md', 'docs/deep/more.md']);
  expect(notes).toEqual([expect.stringMatching(/^The rules in docs\/style.md differ.*--rules FILE/)]);
});

const padding = `\n${'Write plain code. '.repeat(30)}`;
test.each([
  ['See [the notes](notes.md).', ['src/notes.md']],
  [`See [the notes](notes.md).${padding}`, []],
  [`Follow [our conventions](./notes.md#naming "Naming").${padding}`, ['src/notes.md']],
  [`[guide]: /docs/style%20guide.md${padding}`, ['docs/style guide.md']],
  [`[a](<../docs/style guide.md>) and [b](mdc:CLAUDE.md)${padding}`, ['docs/style guide.md', 'CLAUDE.md']],
  ['[style](https://example.com/notes.md) and [code](a.js)', []],
  ['- **@notes.md**\n(see @../docs/style\\ guide.md)', ['src/notes.md', 'docs/style guide.md']],
  ['Use `@notes.md`, or write to me@notes.md.\n```\n@notes.md\n```', []],
  ['Ask @someone about @types/node and @~/notes.md', []],
])('the references in %j', (text, expected) => {
  const files = ['src/notes.md', 'src/a.js', 'docs/style guide.md', 'CLAUDE.md'];
  expect(findReferences('src/AGENTS.md', text, (path) => files.includes(path))).toEqual(expected);
});

test("Claude Code's and Cursor's rules apply to the paths that they name", async () => {
  const world = await setUp({
    diffOnly: true,
    files: {
      '.claude/CLAUDE.md': 'RULE-claude',
      '.claude/rules/all.md': 'RULE-unscoped',
      '.claude/rules/deep/api.md': instructions('paths:\n  - "docs/**"\n\n  - "src/api/**/*.{ts,tsx}"', 'RULE-api'),
      '.claude/rules/web.md': instructions('paths: ["web/**"]', 'RULE-web'),
      '.cursor/rules/always.mdc': instructions('description: x\nglobs:\nalwaysApply: true', 'RULE-always'),
      '.cursor/rules/manual.mdc': instructions('description: x\nglobs:\nalwaysApply: false', 'RULE-manual'),
      '.cursor/rules/ts.mdc': instructions('globs: *.py,*.ts\nalwaysApply: false', 'RULE-typescript'),
      'src/.cursor/rules/near.mdc': instructions('globs: api/**', 'RULE-nested'),
      'web/.cursor/rules/far.mdc': instructions('alwaysApply: true', 'RULE-elsewhere'),
    },
  });
  world.commit({ 'src/api/a.ts': '1\n' });
  await world.review();
  expect(rulesSent(world).join(' ').replaceAll('RULE-', '')).toBe('claude unscoped api always typescript nested');
});

test('rules that are much larger than the change are named, before and after the run', async () => {
  const world = await setUp({ diffOnly: true, files: { 'AGENTS.md': '@docs/all.md', 'docs/all.md': filler(100_000) } });
  world.commit({ 'a.js': '1\n' });
  const notes = [expect.stringMatching(/KB of rules.*shorten docs\/all.md/)];
  expect(await world.review('--dry-run')).toMatchObject({ notes });
  expect(await world.review()).toMatchObject({ code: 0, notes });
});

test("--rules adds a file to the base's rules, and only a review with that text is reused for it", async () => {
  const world = await setUp({ diffOnly: true, files: { 'REVIEW.md': 'RULE-base' } });
  world.write({ 'a.js': '1\n', '../trial.md': '\uFEFFRULE-trial\r\n', '../blank.md': '\n', '../.env': 'A=1' });
  await world.review();
  expect(await world.review('--rules', '../trial.md')).toMatchObject({
    reused: false,
    change: { rules: ['REVIEW.md', 'trial.md'] },
  });
  expect(rulesSent(world)).toEqual(['RULE-base', 'RULE-trial']);
  expect(await world.review('--rules', '../trial.md')).toMatchObject({ reused: true });
  world.write({ '../trial.md': 'RULE-edited' });
  expect(await world.review('--rules', '../trial.md')).toMatchObject({ reused: false });

  for (const name of ['../blank.md', '../.env', '../missing.md', '.'])
    expect(await world.review('--rules', name)).toMatchObject({ code: 2, reason: 'usage' });
  expect(world.model.calls).toBe(3);
});

test.each([
  ['paths: [src/**, "!src/gen/**"]', ['src/a.ts']],
  ['paths: "!docs/**"', ['src/a.ts', 'src/gen/a.ts']],
  ['paths:\n  - docs/\n# and the generated code\n  - ./src/gen/*', ['docs/a.md', 'src/gen/a.ts']],
  ['paths: ./', ['docs/a.md', 'src/a.ts', 'src/gen/a.ts']],
])('the front matter %j', (frontMatter, expected) => {
  const file = { path: '.claude/rules/a.md', folder: '.', scope: 'claude' };
  const applies = (path) => applyScope(file, instructions(frontMatter, 'Rule'), [path]) === 'Rule';
  expect(['docs/a.md', 'src/a.ts', 'src/gen/a.ts'].filter(applies)).toEqual(expected);
});
